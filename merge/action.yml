name: Merge job conformance shards
description: Join the shards of a run, and fail as one whole run would have.

inputs:
  artifact:
    description: The shards' input of this name. The whole run is uploaded under it.
    default: job-conformance
  out:
    description: The folder for the whole run's reports.
    default: conformance-results

outputs:
  result:
    description: conformant, partial, inconclusive or nonconformant; empty if the shards could not be joined.
    value: ${{ steps.merge.outputs.result }}
  program:
    description: The path of the installed job-conformance command, for later steps.
    value: ${{ steps.install.outputs.program }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.13"
        update-environment: false # the caller's own Python stays first on the PATH

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: bash "$GITHUB_ACTION_PATH/../.github/scripts/install.sh"

    - id: download
      uses: actions/download-artifact@v8
      with:
        pattern: ${{ inputs.artifact }}-shard-*-of-*
        path: ${{ runner.temp }}/job-conformance-shards/${{ inputs.artifact }}

    - id: merge
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        DOWNLOADS: ${{ runner.temp }}/job-conformance-shards/${{ inputs.artifact }}
        ARTIFACT: ${{ inputs.artifact }}
        OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/../.github/scripts/merge.sh"

    - id: upload
      if: ${{ !cancelled() && steps.merge.outputs.artifact != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.merge.outputs.artifact }}
        path: ${{ inputs.out }}
