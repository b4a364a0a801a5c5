title: The suite's reference operator
variables:
  defect: none  # `job-conformance list defects` names the others; commas join several
defects: ../reference-defects.yaml
resource: {apiVersion: reference.job-conformance.test/v1, kind: ReferenceJob, plural: referencejobs}
roles:
  Coordinator: {does: support, max: 1}
  Server: {does: support}
  Worker: {does: work}
contract:
  source: &crd manifests/reference/crd.yaml
  cleanup: running
  retryRestarts: replica
  retryLimitPer: job
  orderedConditions: true
  afterVerdict: frozen
  onDeletion: keeps-status
  evictionMayFail: false
  evictionMaySucceed: false
job:
  manifest:
    spec: {roles: "{{ rolesByName }}"}
  role: {replicas: "{{ replicas }}", template: "{{ pod }}"}
features:
  restart-in-place: {source: *crd, role: {restartPolicy: OnFailure}}
  restart-by-replacement: {source: *crd, role: {restartPolicy: Replace}}
  retryable-exit-codes: {source: *crd, role: {restartPolicy: ExitCode}}
  retry-limit: {source: *crd, manifest: {spec: {retryLimit: "{{ retryLimit }}"}}}
  deadline: {source: *crd, manifest: {spec: {deadlineSeconds: "{{ deadline }}"}}}
  ttl: {source: *crd, manifest: {spec: {ttlSeconds: "{{ ttl }}"}}}
  suspend: {source: *crd, manifest: {spec: {suspend: "{{ suspend }}"}}}
  cleanup-none: {source: *crd, manifest: {spec: {cleanupPolicy: None}}}
  cleanup-running: {source: *crd, manifest: {spec: {cleanupPolicy: Running}}}
  cleanup-all: {source: *crd, manifest: {spec: {cleanupPolicy: All}}}
  suspend-keeps-progress: &promised {source: It exists to keep every promise that the suite can test.}
  timely-work: *promised
  pending-pods: *promised
  pod-loss: *promised
  pod-collection: *promised
  terminating-pods: *promised
  verdict-after-termination: *promised
  sidecars: *promised
  main-container-decides: *promised
  quota: {<<: *promised, manifest: {spec: {service: true}}, children: [services]}
  failed-submission: *promised
  blocked-reason: *promised
  invalid-specs: *promised
  long-names: *promised
  name-reuse: *promised
  concurrent-writers: *promised
  api-faults: *promised
  stale-status: *promised
  leader-election: *promised
  resize: *promised
  large-jobs: *promised
  task-accounting: *promised
  dependencies:
    source: *crd
    role: &waits {dependsOn: "{{ dependencyList }}"}
    dependency: {role: "{{ role }}", until: Succeeded}
  start-order:
    source: *crd
    role: *waits
    dependency: {role: "{{ role }}", until: Running}
  exit-handler:
    source: *crd
    manifest: {spec: {roles: {"{{ exitHandlerRole }}": "{{ dict(exitHandler, exitHandler=true) }}"}}}
  cancel: {source: *crd, manifest: {spec: {shutdown: Cancel}}}
  stop: {source: *crd, manifest: {spec: {shutdown: Stop}}}
  queueing:
    source: *crd
    pod: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
policies:
  two-of-three:
    source: *crd
    manifest: {spec: {minSuccess: 2}}
    successesNeeded: 2
    toleratedFailures: 1
  two-at-a-time:
    source: *crd
    manifest: {spec: {parallelism: 2}}
    parallelism: 2
  one-retry-each:
    source: *crd
    manifest: {spec: {retryLimit: 1, retryLimitPer: Replica}}
    role: {restartPolicy: Replace}
    restart: replace
    retryLimit: 1
    retryLimitPer: replica

pods:
  job: metadata.labels."reference.job-conformance.test/job-name"
  role: metadata.labels."reference.job-conformance.test/role"
  index: metadata.labels."reference.job-conformance.test/index"
status:
  conditions: status.conditions
  conditionTypes: {created: Created, running: Running, restarting: Restarting, suspended: Suspended, succeeded: Succeeded, failed: Failed}
  states:
    succeeded: status.terminalState == 'Succeeded'
    failed: status.terminalState == 'Failed'
  counts:
    active: status.replicaStatuses.{{ role }}.active
    succeeded: status.replicaStatuses.{{ role }}.succeeded
    failed: status.replicaStatuses.{{ role }}.failed
  ownRoles:
    entries: status.replicaStatuses
    counts: {active: active, succeeded: succeeded, failed: failed}
  startTime: status.startTime
  completionTime: status.completionTime
  column: {name: State, succeeded: [Succeeded], failed: [Failed]}
  kueue: {suspended: spec.suspend, external: true}
  queue:
    active: status.replicaStatuses.*.active | [?@ > `0`]
    finished: status.phase == 'Succeeded' || status.phase == 'Failed'
    podsReady: status.podsReady
  events: {succeeded: [JobSucceeded], failed: [JobFailed]}
install:
  manifests: ../reference
  process:
    command: ["{{ python }}", -B, -m, reference_operator]
    env: {PYTHONPATH: "{{ images }}/reference-operator"}
  deployment: {namespace: reference-operator, name: reference-operator}
  image: {build: ../../images/reference-operator}
  args: ["--defect={{ defect }}"]
  leaderLock: {namespace: reference-operator, name: reference-operator}
  casesAtOnce: 24
  secondCluster: true
tasks:
  command: ["{{ python }}", -B, -m, reference_queue, "--defect={{ defect }}"]
  env: {PYTHONPATH: "{{ images }}/reference-operator"}
  privateNetwork: false  # it talks over pipes
  podCommand: [python3, -B, -m, reference_queue, "--defect={{ defect }}"]
