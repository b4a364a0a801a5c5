name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    name: make ${{ matrix.target }} (Python ${{ matrix.python }})
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [lint, test, test-kind, test-browser, test-frameworks, mutants]
        python: ["3.13"]
        include:
          - {target: test, python: "3.11"} # the oldest that is supported
    env:
      JOB_CONFORMANCE_CACHE: /home/runner/.cache/job-conformance
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: ${{ matrix.python }}
          cache: pip
          cache-dependency-path: requirements.lock
      - if: matrix.target != 'lint'
        uses: actions/cache@v5
        with:
          path: ${{ env.JOB_CONFORMANCE_CACHE }}
          key: ci-${{ runner.os }}-${{ matrix.target }}-${{ matrix.python }}-${{ hashFiles('conformance/clusters/embedded/releases.py', 'manifests/operators/**') }}
      - if: matrix.target == 'test-kind'
        uses: helm/kind-action@v1
        with:
          install_only: true
          version: v0.32.0
          ignore_failed_clean: true
      - run: bash .github/scripts/prepare-runner.sh
      - run: make setup
      - if: matrix.target == 'test-browser'
        run: .venv/bin/playwright install --with-deps chromium
      - run: make "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ matrix.target }}-${{ matrix.python }}
          path: results
          if-no-files-found: ignore

  action:
    name: the action, as another repository uses it
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        shard: [1/2, 2/2]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          operator: batch-job
          level: core
          shard: ${{ matrix.shard }}

  merge:
    name: the action's shards, merged
    needs: action
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./merge
