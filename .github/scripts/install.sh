#!/usr/bin/env bash
# Install the action's own checkout of the suite, with its locked dependencies, outside the caller's workspace.
set -euo pipefail

suite=$(cd "$(dirname "$0")/../.." && pwd)
venv=$RUNNER_TEMP/job-conformance-venv
"$PYTHON" -m venv --clear "$venv" # an earlier step may have added its own packages
# pip is locked too, and goes first: an old one is slow to choose among many wheels.
for package in pip "$suite"; do
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check \
    --constraint "$suite/requirements.lock" "$package"
done
echo "program=$venv/bin/job-conformance" >> "$GITHUB_OUTPUT"
