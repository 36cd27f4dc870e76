name: Afterpass gate
description: Checks, tests and reviews a pull request, and says who has to look at it next.

inputs:
  token:
    description: Posts the comments and the status. The project's code never gets it.
    default: ${{ github.token }}
  base:
    description: The branch whose policy holds, and that the change is measured against.
    default: origin/${{ github.base_ref }}
  task:
    description: What the change was meant to do. The default is its commit messages.
    default: ""
  post:
    description: Whether to comment on the pull request and set its status.
    default: "true"
  fail-on-escalate:
    description: Whether `escalate` fails the job. If not, only the posted status stays pending.
    default: "true"
  arguments:
    description: More flags for `afterpass gate`, separated by spaces.
    default: ""

outputs:
  route:
    description: auto-merge-eligible, quick-look, return-to-author, escalate or restate-task.
    value: ${{ steps.gate.outputs.route }}
  report:
    description: The folder that holds the report in every format.
    value: ${{ runner.temp }}/afterpass-report

runs:
  using: composite
  steps:
    - name: Install Afterpass, unless it is on PATH
      shell: bash
      run: |
        command -v afterpass && exit
        cd "$GITHUB_ACTION_PATH/../.."
        cargo install --locked --path crates/afterpass --root "$RUNNER_TEMP/afterpass"
        echo "$RUNNER_TEMP/afterpass/bin" >>"$GITHUB_PATH"
    - id: gate
      shell: bash
      # Inputs travel as variables, so that no text becomes a part of the script.
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        GATE_BASE: ${{ inputs.base }}
        GATE_TASK: ${{ inputs.task }}
        GATE_POST: ${{ inputs.post }}
        GATE_FAIL_ON_ESCALATE: ${{ inputs.fail-on-escalate }}
        GATE_ARGUMENTS: ${{ inputs.arguments }}
      run: bash "$GITHUB_ACTION_PATH/gate.sh"
    - if: ${{ !cancelled() && steps.gate.outputs.route != '' }}
      uses: actions/upload-artifact@v4
      with:
        name: afterpass-report-${{ github.job }}-${{ strategy.job-index }}-${{ github.run_attempt }}
        path: ${{ runner.temp }}/afterpass-report
