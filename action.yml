name: Job conformance
description: Check that a Kubernetes job operator reports job status truthfully.
branding: {icon: check-circle, color: green}

inputs:
  operator:
    description: A shipped profile's name, or the path of your own.
    required: true
  set:
    description: The profile's variables, one KEY=VALUE a line, such as image=REF or manifests=PATH.
    default: ""
  cluster:
    description: kind or embedded. Only a run on kind can certify.
    default: kind
  kubernetes:
    description: The Kubernetes version. kind needs a full one, for which a node image exists.
    default: ""
  level:
    description: core or all.
    default: all
  known-failures:
    description: A file of failures that do not fail the step.
    default: ""
  own:
    description: Files or folders with your own cases and rules, one a line.
    default: ""
  requirements:
    description: pip requirements files with what your own cases import, one a line.
    default: ""
  packages:
    description: Packages that your own cases import, one a line, such as jsonschema>=4 or ./sdk/python.
    default: ""
  shard:
    description: I/N runs the Ith of N parts of the cases. The action in the folder merge joins them.
    default: ""
  arguments:
    description: More options for `job-conformance run`, one a line, such as --strict or --case worker-only.
    default: ""
  out:
    description: The folder for the reports.
    default: conformance-results
  artifact:
    description: The name under which the reports are uploaded. It must be unique in a workflow run; a shard adds -shard-I-of-N. Empty uploads nothing.
    default: job-conformance
  kind-version:
    description: The release of kind to install.
    default: v0.32.0

outputs:
  result:
    description: conformant, partial, inconclusive or nonconformant; empty if nothing was judged.
    value: ${{ steps.run.outputs.result }}
  artifact:
    description: The name under which the reports were uploaded; empty if they were not.
    value: ${{ steps.run.outputs.artifact }}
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

    - shell: bash
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/prepare-runner.sh"

    - if: inputs.cluster != 'embedded'
      uses: helm/kind-action@v1
      with:
        install_only: true
        version: ${{ inputs.kind-version }}
        # Its last step deletes a cluster and a registry of these names, which must not be the caller's.
        cluster_name: job-conformance-none
        registry_name: job-conformance-none
        ignore_failed_clean: true

    # hashFiles() sees only the workspace, and the lock file is with the action.
    - id: lock
      shell: bash
      run: echo "digest=$(sha256sum < "$GITHUB_ACTION_PATH/requirements.lock" | cut -c1-16)" >> "$GITHUB_OUTPUT"

    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/job-conformance-cache
        key: job-conformance-${{ runner.os }}-${{ runner.arch }}-${{ inputs.cluster }}-${{ inputs.kubernetes }}-${{ steps.lock.outputs.digest }}

    - id: install
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PIP_CACHE_DIR: ${{ runner.temp }}/job-conformance-cache/pip
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/install.sh"

    - id: packages
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        PIP_CACHE_DIR: ${{ runner.temp }}/job-conformance-cache/pip
        REQUIREMENTS: ${{ inputs.requirements }}
        PACKAGES: ${{ inputs.packages }}
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/add-packages.sh"

    - id: run
      shell: bash
      env:
        PROGRAM: ${{ steps.install.outputs.program }}
        JOB_CONFORMANCE_CACHE: ${{ runner.temp }}/job-conformance-cache
        OPERATOR: ${{ inputs.operator }}
        VARIABLES: ${{ inputs.set }}
        CLUSTER: ${{ inputs.cluster }}
        KUBERNETES: ${{ inputs.kubernetes }}
        LEVEL: ${{ inputs.level }}
        KNOWN_FAILURES: ${{ inputs.known-failures }}
        OWN: ${{ inputs.own }}
        SHARD: ${{ inputs.shard }}
        ARTIFACT: ${{ inputs.artifact }}
        MORE_ARGUMENTS: ${{ inputs.arguments }}
        OUT: ${{ inputs.out }}
      run: bash "$GITHUB_ACTION_PATH/.github/scripts/run.sh"

    - id: upload
      if: ${{ !cancelled() && steps.run.outputs.artifact != '' }}
      uses: actions/upload-artifact@v7
      with:
        name: ${{ steps.run.outputs.artifact }}
        path: ${{ inputs.out }}
