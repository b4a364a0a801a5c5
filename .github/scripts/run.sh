#!/usr/bin/env bash
# `job-conformance run`, with the action's inputs.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "$(dirname "$0")/inputs.sh"
source "$(dirname "$0")/judge.sh"

arguments+=("--operator=$OPERATOR" "--cluster=$CLUSTER" "--level=$LEVEL" "--out=$OUT")
add --kubernetes= "$KUBERNETES"
add --known-failures= "$KNOWN_FAILURES"
add --own= "$OWN"
add --shard= "$SHARD"
add --set= "$VARIABLES"
add_options "$MORE_ARGUMENTS"
judge run "${arguments[@]}"
