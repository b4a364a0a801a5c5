# What the kinds of Kubeflow's training-operator share. `prefix` starts the field that holds the roles.
variables: {prefix: null, kind: null}
resource: {apiVersion: kubeflow.org/v1}
contract:
  cleanup: none
  limitCountsLastRestart: [in-place]  # PastBackoffLimit, in pkg/core/job.go, takes this from batch Job
  retryRestarts: replica
  retryLimitPer: job
  orderedConditions: true
  afterVerdict: frozen
  sources:
    retryRestarts: pkg/apis/kubeflow.org/v1/common_types.go (RestartPolicy is each replica's)
    orderedConditions: the CRDs' State column, which prints the last condition
    afterVerdict: common/job.go (ReconcileJobs only cleans up after a finished job)
job:
  manifest:
    spec:
      "{{ prefix }}ReplicaSpecs": "{{ rolesByName }}"
  role: {replicas: "{{ replicas }}", restartPolicy: Never, template: "{{ pod }}"}
features:
  restart-in-place:
    source: &restart pkg/apis/kubeflow.org/v1/common_types.go (RestartPolicy)
    role: {restartPolicy: OnFailure}
  retryable-exit-codes: {source: *restart, role: {restartPolicy: ExitCode}}
  retry-limit:
    source: &policy pkg/apis/kubeflow.org/v1/common_types.go (RunPolicy)
    manifest: {spec: {runPolicy: {backoffLimit: "{{ retryLimit }}"}}}
  deadline: {source: *policy, manifest: {spec: {runPolicy: {activeDeadlineSeconds: "{{ deadline }}"}}}}
  ttl: {source: *policy, manifest: {spec: {runPolicy: {ttlSecondsAfterFinished: "{{ ttl }}"}}}}
  suspend: {source: *policy, manifest: {spec: {runPolicy: {suspend: "{{ suspend }}"}}}}
  cleanup-none: {source: *policy, manifest: {spec: {runPolicy: {cleanPodPolicy: None}}}}
  cleanup-running: {source: *policy, manifest: {spec: {runPolicy: {cleanPodPolicy: Running}}}}
  cleanup-all: {source: *policy, manifest: {spec: {runPolicy: {cleanPodPolicy: All}}}}
  pending-pods: {source: "pkg/apis/kubeflow.org/v1/common_types.go (JobCreated, JobRunning)"}
  pod-loss: &desired {source: "pkg/apis/kubeflow.org/v1/common_types.go (ReplicaSpec.Replicas is the desired number)"}
  quota: {<<: *desired, children: [services]}
  large-jobs: *desired
  sidecars: {source: "pkg/apis/kubeflow.org/v1/common_types.go (ReplicaSpec.Template is any pod template)"}
  blocked-reason: {source: pkg/controller.v1/control/pod_control.go (FailedCreatePod Events)}
  invalid-specs: {source: "each kind's validation (pkg/webhooks; before v1.8, pkg/apis/kubeflow.org/v1)"}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
pods:
  job: metadata.labels."training.kubeflow.org/job-name"
  role: metadata.labels."training.kubeflow.org/replica-type"
  index: metadata.labels."training.kubeflow.org/replica-index"
status:
  conditions: status.conditions
  conditionTypes:
    created: Created
    running: Running
    restarting: Restarting
    suspended: Suspended
    succeeded: Succeeded
    failed: Failed
  counts:
    active: status.replicaStatuses.{{ role }}.active
    succeeded: status.replicaStatuses.{{ role }}.succeeded
    failed: status.replicaStatuses.{{ role }}.failed
  startTime: status.startTime
  completionTime: status.completionTime
  column: {name: State, succeeded: [Succeeded], failed: [Failed]}
  events: {succeeded: ["{{ kind }}Succeeded"], failed: ["{{ kind }}Failed"]}
  refusals: ["{{ kind }}FailedValidation"]
settings:
  harmless: [slotsPerWorker, nprocPerNode]
  leftOut: [cleanPodPolicy, schedulingPolicy, managedBy, mainContainer, apiVersion, kind]
install:
  deployment: {namespace: kubeflow, name: training-operator}
