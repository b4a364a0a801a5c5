#!/usr/bin/env bash
# The action's inputs arrive in the environment, and each becomes one argument. None is ever read as shell code.
set -euo pipefail

arguments=("--operator=$OPERATOR" "--cluster=$CLUSTER" "--level=$LEVEL" "--out=$OUT")

# add PREFIX TEXT: one argument for each line of TEXT that is not blank.
add() {
  local line
  while read -r line; do
    [[ -z $line ]] || arguments+=("$1$line")
  done <<< "${2//$'\r'/}"
}
add --kubernetes= "$KUBERNETES"
add --known-failures= "$KNOWN_FAILURES"
add --set= "$VARIABLES"
add "" "$MORE_ARGUMENTS"

started=$(mktemp "$RUNNER_TEMP/job-conformance.XXXXXX")
# The output quotes the operator, whose words must not pass for commands to the runner.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
echo "::stop-commands::$token"
status=0
"$PROGRAM" run "${arguments[@]}" 2>&1 || status=$?
echo "::$token::"

# A report from an earlier step must not pass for this run's.
folder=$OUT
[[ ! $OUT/unfinished/report.json -nt $started ]] || folder=$OUT/unfinished
if [[ $folder/report.json -nt $started ]]; then
  cat -- "$folder/summary.md" >> "$GITHUB_STEP_SUMMARY"
  "$(dirname "$PROGRAM")/python" -I -c 'import json, sys; print("result=" + json.load(sys.stdin.buffer)["result"])' \
    < "$folder/report.json" >> "$GITHUB_OUTPUT"
fi
exit "$status"
