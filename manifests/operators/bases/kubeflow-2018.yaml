# What Kubeflow's separate operators of 2018 share. `prefix` starts their field names, labels and lock.
variables: {prefix: null}
contract:
  ttlDelay: 30  # "It may take extra ReconcilePeriod seconds", and jobs are revisited every 30 s
  retryRestarts: replica
  orderedConditions: true
  afterVerdict: frozen
  sources: {orderedConditions: "https://github.com/kubeflow/pytorch-operator/issues/88"}
job:
  manifest:
    spec:
      cleanPodPolicy: None
      "{{ prefix }}ReplicaSpecs": "{{ rolesByName }}"
  role: {replicas: "{{ replicas }}", restartPolicy: Never, template: "{{ pod }}"}
features:
  cleanup-none: {source: &types "CleanPodPolicy in the API's types.go", manifest: {spec: {cleanPodPolicy: None}}}
  cleanup-running: {source: *types, manifest: {spec: {cleanPodPolicy: Running}}}
  cleanup-all: {source: *types, manifest: {spec: {cleanPodPolicy: All}}}
  restart-in-place: {source: &restart "RestartPolicy in the API's types.go", role: {restartPolicy: OnFailure}}
  retryable-exit-codes: {source: *restart, role: {restartPolicy: ExitCode}}
  ttl:
    source: TTLSecondsAfterFinished in the API's types.go
    manifest: {spec: {ttlSecondsAfterFinished: "{{ ttl }}"}}
  pending-pods: {source: "the Created and Running conditions in the API's types.go"}
  pod-loss: &desired {source: "Replicas, the desired number, in the API's types.go"}
  quota: *desired
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  leader-election: {source: "the program's app/server.go, which always elects a leader"}
pods:
  job: metadata.labels.{{ prefix }}_job_name
  role: metadata.labels."{{ prefix }}-replica-type"
  index: metadata.labels."{{ prefix }}-replica-index"
status:
  conditions: status.conditions
  conditionTypes: {created: Created, running: Running, restarting: Restarting, succeeded: Succeeded, failed: Failed}
  counts:
    active: status.{{ prefix }}ReplicaStatuses.{{ role }}.active
    succeeded: status.{{ prefix }}ReplicaStatuses.{{ role }}.succeeded
    failed: status.{{ prefix }}ReplicaStatuses.{{ role }}.failed
  startTime: status.startTime
  completionTime: status.completionTime
settings:
  leftOut: [cleanPodPolicy, schedulerName]
install:
  kubernetes: "1.21"
  generatedCrd: {statusSubresource: false}
  process:
    command: ["{{ binary }}", --threadiness=4]
