- id: afterpass
  name: afterpass check
  description: Reports what the staged change makes worse. Needs `afterpass` on PATH.
  entry: afterpass check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
