# The gate for merge requests. Give the job an image with `afterpass` and the project's toolchain.
afterpass:
  stage: test
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: "0"
  # The last push's report, by which rounds are counted.
  cache:
    key: afterpass-$CI_MERGE_REQUEST_IID
    paths: [afterpass-report/]
    when: always
  script:
    - git fetch --quiet origin "+refs/heads/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME:refs/remotes/afterpass/base"
    # The runner may leave the job's token in the remote's address, where tests could read it.
    - git remote set-url origin "$CI_PROJECT_URL"
    - afterpass gate --no-daemon --base afterpass/base --previous afterpass-report --artifacts afterpass-report
  artifacts:
    when: always
    expose_as: Afterpass report
    paths: [afterpass-report/]
    reports:
      codequality: afterpass-report/gl-code-quality.json
