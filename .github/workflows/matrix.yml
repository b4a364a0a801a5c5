name: Conformance matrix

on:
  workflow_dispatch:
  schedule:
    - cron: "17 3 * * 1"

permissions:
  contents: read

jobs:
  run:
    name: ${{ matrix.operator }} on ${{ matrix.kubernetes }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        operator: [reference, batch-job, tfjob, pytorchjob, mpijob, jobset, trainjob, volcano-job]
        # Node images that were published with the action's release of kind.
        kubernetes: ["1.33.12", "1.34.8", "1.35.5", "1.36.1"]
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: conformance
        uses: ./
        continue-on-error: true
        with:
          operator: ${{ matrix.operator }}
          kubernetes: ${{ matrix.kubernetes }}
          artifact: run-${{ matrix.operator }}-${{ matrix.kubernetes }}
      # Another project's bug is a finding for the matrix page. A run that found nothing out is ours to fix.
      - name: Demand a result
        if: >-
          steps.conformance.outcome == 'failure'
          && (steps.conformance.outputs.result != 'nonconformant' || matrix.operator == 'reference')
        run: exit 1

  page:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
      attestations: write
      artifact-metadata: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
          cache: pip
          cache-dependency-path: requirements.lock
      - run: make setup
      - uses: actions/download-artifact@v8
        with:
          pattern: run-*
          path: matrix/runs
      - id: page
        run: bash .github/scripts/matrix.sh matrix
        env:
          PROGRAM: .venv/bin/job-conformance
      # A private repository has attestations only on GitHub Enterprise Cloud.
      - uses: actions/attest@v4
        continue-on-error: ${{ github.event.repository.visibility != 'public' }}
        with:
          subject-path: matrix/*.tar.gz
      - if: ${{ !cancelled() && steps.page.outcome == 'success' }}
        uses: actions/upload-artifact@v7
        with:
          name: matrix
          path: matrix
