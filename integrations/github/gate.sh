#!/usr/bin/env bash
# The action's step. action.yml says what each variable holds.
set -euo pipefail

report="$RUNNER_TEMP/afterpass-report"
read -ra flags <<<"${GATE_ARGUMENTS//$'\n'/ }"
flags+=("--base=$GATE_BASE" "--task=$GATE_TASK" "--artifacts=$report" --format=github --no-daemon)
if [[ $GATE_POST == true ]]; then
    flags+=(--post)
fi

status=0
afterpass gate "${flags[@]}" || status=$?
if ((status == 2)); then
    exit 2
fi

route=$(sed -n 's/^  "route": "\([a-z-]*\)",$/\1/p' "$report/report.json")
echo "route=$route" >>"$GITHUB_OUTPUT"
if [[ $route == escalate && $GATE_FAIL_ON_ESCALATE != true ]]; then
    exit 0
fi
exit "$status"
