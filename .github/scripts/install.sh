#!/usr/bin/env bash
# Install the action's own checkout of the suite, with its locked dependencies, outside the caller's workspace.
set -euo pipefail

venv=$RUNNER_TEMP/job-conformance-venv
"$PYTHON" -m venv "$venv"
"$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
  --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$GITHUB_ACTION_PATH"
echo "program=$venv/bin/job-conformance" >> "$GITHUB_OUTPUT"
