# shellcheck shell=bash

# judge ARGUMENT...: run a command that writes reports to $OUT, publish them as the step's, and exit.
judge() {
  local started token folder=$OUT status=0
  started=$(mktemp "$RUNNER_TEMP/job-conformance.XXXXXX")
  # The output quotes the operator, whose words must not pass for commands to the runner.
  token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
  echo "::stop-commands::$token"
  "$PROGRAM" "$@" 2>&1 || status=$?
  echo "::$token::"

  # A report from an earlier step must not pass for this run's.
  [[ ! $OUT/unfinished/report.json -nt $started ]] || folder=$OUT/unfinished
  [[ $folder/report.json -nt $started ]] || exit "$status"
  exec "$(dirname "$PROGRAM")/python" -I "$(dirname "${BASH_SOURCE[0]}")/publish.py" "$folder" "$status"
}
