#!/usr/bin/env bash
# A wheel's links lead to its tag in its repository, so it must be of this tag and this repository. And it must run.
set -euo pipefail

wheel=$(echo "$PWD"/dist/*.whl)
if ! grep -qxF "Source = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" pyproject.toml; then
    echo "pyproject.toml names another repository than $GITHUB_REPOSITORY. Correct its URLs." >&2
    exit 1
fi
version=$(pipx run --spec "$wheel" job-conformance --version)
if [ "v$version" != "$GITHUB_REF_NAME" ]; then
    echo "The tag is $GITHUB_REF_NAME, and pyproject.toml has the version $version. Make them agree." >&2
    exit 1
fi
