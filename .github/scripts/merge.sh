#!/usr/bin/env bash
# `job-conformance merge` on the downloaded shards. It exits as one whole run would have.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
shopt -s nullglob
source "$(dirname "$0")/judge.sh"

shards=("$DOWNLOADS"/*/)
# A lone artifact is downloaded without a folder of its own.
[[ ! -f $DOWNLOADS/report.json ]] || shards=("$DOWNLOADS")
if ((${#shards[@]} == 0)); then
  echo "No shard uploaded a report as $ARTIFACT-shard-I-of-N. Read the shards' logs. Give them the input 'shard'," \
    "give them and this step the same 'artifact', and name their job under 'needs'." >&2
  exit 2
fi
judge merge --exit-code "--out=$OUT" "${shards[@]}"
