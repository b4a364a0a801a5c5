title: MPIJob v2beta1 (Kubeflow mpi-operator v0.8)
resource: {apiVersion: kubeflow.org/v2beta1, kind: MPIJob, plural: mpijobs}
roles:
  # A worker only runs sshd; mpirun, in the launcher, reports its loss. Validation wants at least 1, or no entry.
  Worker: {does: support, fatal: false, usual: true, mayBeEmpty: false}
  Launcher: {does: work, min: 1, max: 1}
contract:
  source: pkg/apis/kubeflow/v2beta1/types.go and proposals/scalable-robust-operator.md
  cleanup: running
  limitCountsLastRestart: [in-place]  # the launcher is a batch Job
  retryRestarts: replica
  retryLimitPer: job
  orderedConditions: true  # its conditions are those of Kubeflow's common API
  afterVerdict: frozen
job:
  childJobs: true
  manifest:
    spec:
      runPolicy: {cleanPodPolicy: Running, backoffLimit: 0}
      mpiReplicaSpecs: "{{ rolesByName }}"
  role: {replicas: "{{ replicas }}", restartPolicy: Never, template: "{{ pod }}"}
features:
  restart-in-place:
    source: pkg/apis/kubeflow/v2beta1/types.go (RestartPolicy)
    role: {restartPolicy: OnFailure}
    manifest: &retries {spec: {runPolicy: {backoffLimit: 6}}}
  restart-by-replacement: {source: &proposal proposals/scalable-robust-operator.md, manifest: *retries}
  retry-limit:
    source: &policy pkg/apis/kubeflow/v2beta1/types.go (RunPolicy)
    manifest: {spec: {runPolicy: {backoffLimit: "{{ retryLimit }}"}}}
  deadline: {source: *policy, manifest: {spec: {runPolicy: {activeDeadlineSeconds: "{{ deadline }}"}}}}
  ttl: {source: *policy, manifest: {spec: {runPolicy: {ttlSecondsAfterFinished: "{{ ttl }}"}}}}
  suspend: {source: *policy, manifest: {spec: {runPolicy: {suspend: "{{ suspend }}"}}}}
  cleanup-none: {source: *policy, manifest: {spec: {runPolicy: {cleanPodPolicy: None}}}}
  cleanup-running: {source: *policy}
  cleanup-all: {source: *policy, manifest: {spec: {runPolicy: {cleanPodPolicy: All}}}}
  pending-pods: {source: "pkg/apis/kubeflow/v2beta1/types.go (JobCreated, JobRunning)"}
  pod-loss: &desired {source: pkg/apis/kubeflow/v2beta1/types.go (ReplicaSpec.Replicas is the desired number)}
  quota: *desired
  large-jobs: {source: *proposal}
  sidecars: {source: pkg/apis/kubeflow/v2beta1/types.go (ReplicaSpec.Template is any pod template)}
  invalid-specs: {source: pkg/apis/kubeflow/validation/validation.go}
  # Not long-names: the API takes any name, and the controller answers one that is too long with an Event.
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  leader-election: {source: cmd/mpi-operator/app/options/options.go (--lock-namespace)}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/mpijob
    pod: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
pods:
  job: metadata.labels."training.kubeflow.org/job-name"
  role: metadata.labels."training.kubeflow.org/job-role"
  index: metadata.labels."training.kubeflow.org/replica-index" || `0`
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
  kueue: {suspended: spec.runPolicy.suspend}
  queue:
    active: status.replicaStatuses.*.active | [?@ > `0`]
    finished: status.conditions[?status == 'True' && (type == 'Succeeded' || type == 'Failed')]
    podsReady: status.conditions[?status == 'True' && type == 'Running']
  events: {succeeded: [MPIJobSucceeded], failed: [BackoffLimitExceeded/, DeadlineExceeded, MPIJobEvicted]}
settings:
  harmless: [slotsPerWorker, launcherCreationPolicy, mpiImplementation, runLauncherAsWorker]
  leftOut: [cleanPodPolicy, schedulingPolicy, managedBy, sshAuthMountPath]
audit:
  failures: status.replicaStatuses.Launcher.failed
install:
  manifests: https://raw.githubusercontent.com/kubeflow/mpi-operator/v0.8.2/deploy/v2beta1/mpi-operator.yaml
  process:
    command: ["{{ binary }}"]
    opensPorts: true  # its health check is fixed at :8080
  deployment: {namespace: mpi-operator, name: mpi-operator}
  args:
    - --threadiness=4
    - --kube-api-qps=500
    - --kube-api-burst=500
    - --controller-queue-rate-limit=500
    - --controller-queue-burst=500
  leaderLock: {namespace: mpi-operator, name: mpi-operator}
