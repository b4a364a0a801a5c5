#!/usr/bin/env bash
# matrix.sh FOLDER: pack and verify each run in FOLDER/runs, and tabulate them in FOLDER.
set -euo pipefail

folder=$1
for run in "$folder"/runs/*/; do
  archive=$folder/$(basename "$run").tar.gz
  tar --create --gzip --file "$archive" --directory "$run" --exclude allure-results .
  # The archive is what gets attested, so it is what must agree with its evidence.
  "$PROGRAM" verify "$archive"
done
"$PROGRAM" matrix "$folder"/runs/*/ --out "$folder"
cat "$folder/matrix.md" >> "$GITHUB_STEP_SUMMARY"
