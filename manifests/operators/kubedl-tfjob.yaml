# Its Chief and Workers get pods only once every PS runs, by design.
title: TFJob (KubeDL v0.5)
resource: {apiVersion: training.kubedl.io/v1alpha1, kind: TFJob, plural: tfjobs}
roles:
  PS: {does: support, usual: true}
  Chief: {does: work, max: 1, usual: true}
  Worker: {does: work, usual: true}
contract:
  source: apis/training/v1alpha1/tfjob_types.go (SuccessPolicy)
  success:
    - {roles: [Chief]}
    - {roles: [Worker], replicas: first}
  cleanup: running
  limitCountsLastRestart: [in-place]  # pastBackoffLimit, in pkg/job_controller/job.go, takes this from batch Job
  retryRestarts: replica
  retryLimitPer: job
  orderedConditions: true
  sources: {orderedConditions: "the CRD's State column, which prints the last condition"}
job:
  container: tensorflow
  manifest: {spec: {tfReplicaSpecs: "{{ rolesByName }}"}}
  role: {replicas: "{{ replicas }}", restartPolicy: Never, template: "{{ pod }}"}
features:
  restart-in-place: {source: &api pkg/job_controller/api/v1/types.go, role: {restartPolicy: OnFailure}}
  retryable-exit-codes: {source: *api, role: {restartPolicy: ExitCode}}
  retry-limit: {source: *api, manifest: {spec: {backoffLimit: "{{ retryLimit }}"}}}
  deadline: {source: *api, manifest: {spec: {activeDeadlineSeconds: "{{ deadline }}"}}}
  ttl: {source: *api, manifest: {spec: {ttlSecondsAfterFinished: "{{ ttl }}"}}}
  cleanup-none: {source: *api, manifest: {spec: {cleanPodPolicy: None}}}
  cleanup-running: {source: *api, manifest: {spec: {cleanPodPolicy: Running}}}
  cleanup-all: {source: *api, manifest: {spec: {cleanPodPolicy: All}}}
  pending-pods: {source: *api}
  pod-loss: {source: *api}
  quota: {source: *api}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
policies:
  all-workers:
    source: apis/training/v1alpha1/tfjob_types.go (SuccessPolicy)
    manifest: {spec: {successPolicy: AllWorkers}}
    roles:
      PS: {does: support, usual: true}
      Worker: {does: work}
    contract: {success: []}
pods: {job: metadata.labels."job-name", role: metadata.labels."replica-type", index: metadata.labels."replica-index"}
status:
  conditions: status.conditions
  conditionTypes: {created: Created, running: Running, restarting: Restarting, succeeded: Succeeded, failed: Failed}
  counts:
    active: status.replicaStatuses.{{ role }}.active
    succeeded: status.replicaStatuses.{{ role }}.succeeded
    failed: status.replicaStatuses.{{ role }}.failed
  startTime: status.startTime
  completionTime: status.completionTime
  column: {name: State, succeeded: [Succeeded], failed: [Failed]}
  events: {succeeded: [JobSucceeded], failed: [JobFailed]}
settings:
  leftOut: [cleanPodPolicy, schedulingPolicy]
install:
  manifests: https://github.com/kubedl-io/kubedl/config/crd?ref=v0.5.0
  process:
    command: ["{{ binary }}", --controller-metrics-addr=0, --enable-leader-election=false]
    opensPorts: true  # its own metrics have a port, and no address
  # With its alpha queue, which is on by default, it crashes within seconds (pkg/jobcoordinator/core/coordinator.go:132).
  args: [--max-reconciles=8, --feature-gates=JobCoordinator=false]
