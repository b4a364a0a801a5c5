#!/usr/bin/env bash
# Install what the caller's own cases import, beside the suite. Nothing that the suite installed may change.
# shellcheck source-path=SCRIPTDIR
set -euo pipefail
source "$(dirname "$0")/inputs.sh"

add --requirement= "$REQUIREMENTS"
arguments+=(--)
add "" "$PACKAGES"
((${#arguments[@]} > 1)) || exit 0

python=$(dirname "$PROGRAM")/python
pip=("$python" -I -m pip --disable-pip-version-check)
before=$(mktemp -d "$RUNNER_TEMP/job-conformance.XXXXXX")
"${pip[@]}" list --format=freeze > "$before/suite-versions.txt"
site=$("$python" -I -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
find "$site" "$PROGRAM" -type f ! -name '*.pyc' -exec sha256sum {} + > "$before/files"

if ! "${pip[@]}" install --constraint "$before/suite-versions.txt" "${arguments[@]}"; then
  echo "The inputs 'requirements' and 'packages' could not be installed, as pip says above. Give one file or package" \
    "a line. If a version conflicts with a constraint, the suite needs that one: loosen yours." >&2
  exit 2
fi
# A version does not tell all: a package may bring a module of the same name, or another build of the same version.
if ! sha256sum --check --quiet "$before/files" >&2; then
  echo "A package of the inputs 'requirements' and 'packages' replaced these files of the suite's installation." \
    "Leave that package out. The action brings job-conformance itself." >&2
  exit 2
fi
