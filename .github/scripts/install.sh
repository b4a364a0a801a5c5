#!/usr/bin/env bash
# Install the action's own checkout of the suite, with its locked dependencies, outside the caller's workspace.
set -euo pipefail

venv=$RUNNER_TEMP/job-conformance-venv
"$PYTHON" -m venv "$venv"
# pip is locked too, and goes first: an old one is slow to choose among many wheels.
for package in pip "$GITHUB_ACTION_PATH"; do
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --constraint "$GITHUB_ACTION_PATH/requirements.lock" "$package"
done
echo "program=$venv/bin/job-conformance" >> "$GITHUB_OUTPUT"
