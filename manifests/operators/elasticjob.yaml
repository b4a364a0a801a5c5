title: ElasticJob (DLRover v0.6)
resource: {apiVersion: elastic.iml.github.io/v1alpha1, kind: ElasticJob, plural: elasticjobs}
roles:
  dlrover-master: {does: work, min: 1, max: 1}
  worker: {does: support, fatal: false, usual: true, createdBy: dlrover-master}  # the master answers for their work
contract:
  source: &api go/elasticjob/api/v1alpha1/elasticjob_types.go and pkg/common/api/v1/types.go
  retryRestarts: replica
job:
  manifest:
    spec: {replicaSpecs: "{{ rolesByName }}"}
  role: {replicas: "{{ replicas }}", template: "{{ pod }}"}
workload:
  creates:
    worker:
      template: spec.replicaSpecs.worker.template
      labels:
        app: dlrover
        elasticjob.dlrover/name: "{{ name }}"
        elasticjob.dlrover/replica-type: worker
        elasticjob.dlrover/replica-index: "{{ index }}"
        elasticjob.dlrover/rank-index: "{{ index }}"
      owner: job
features:
  # Not suspend: it only tells a running master to create no pods.
  pending-pods: {source: *api}
  pod-loss: {source: *api}
  failed-submission: {source: *api}
  sidecars: {source: *api}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
policies:
  master-failover:
    source: go/elasticjob/api/v1alpha1/elasticjob_types.go (RestartCount)
    role: {restartCount: 2}
    restart: replace
    retryLimit: 2
pods:
  job: metadata.labels."elasticjob.dlrover/name"
  role: metadata.labels."elasticjob.dlrover/replica-type"
  index: metadata.labels."elasticjob.dlrover/rank-index" || `0`
status:
  conditions: status.status.conditions
  conditionTypes: {created: Created, running: Running, succeeded: Succeeded, failed: Failed}
  states:
    succeeded: status.phase == 'Succeeded'
    failed: status.phase == 'Failed'
  counts:
    active: status.status.replicaStatuses."{{ role }}".active
    succeeded: status.status.replicaStatuses."{{ role }}".succeeded
    failed: status.status.replicaStatuses."{{ role }}".failed
  startTime: status.status.startTime
  completionTime: status.status.completionTime
  column: {name: Phase, succeeded: [Succeeded], failed: [Failed]}
install:
  manifests: https://github.com/intelligent-machine-learning/dlrover/go/elasticjob/config/default?ref=v0.6.1
  images:  # the manifests name a developer's build; .github/workflows/image_dlrover_controller.yml publishes releases
    easydl/elasticjob-controller:test: ghcr.io/intelligent-machine-learning/dlrover_controller:v0.6.1
  process:
    command: ["{{ binary }}", --metrics-bind-address=0, --health-probe-bind-address=0]
  deployment: {namespace: dlrover, name: dlrover-controller-manager}
  leaderLock: {namespace: dlrover, name: dlrover-elasticjob}
