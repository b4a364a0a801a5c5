title: RayJob with a submitter (KubeRay v1.7)
resource: {apiVersion: ray.io/v1, kind: RayJob, plural: rayjobs}
roles:
  head: {does: work, min: 1, max: 1, hostsWork: true}
  worker: {does: support, fatal: false, usual: true, keptUp: true}
contract:
  source: &api ray-operator/apis/ray/v1/rayjob_types.go
  cleanup: all
  reactionTime: 3
  submitterGrace: 10
  submitterTimeout: 30
  runningMeans: started
  retryRestarts: job
  retryLimitPer: job
  evictionMaySucceed: false
  sources:
    reactionTime: ray-operator/controllers/ray/rayjob_controller.go (RayJobDefaultRequeueDuration)
    submitterGrace: ray-operator/controllers/ray/utils/constant.go (the transition grace period, set from 300 s to 10)
    submitterTimeout: ray-operator/controllers/ray/rayjob_controller.go (DefaultSubmitterFinishedTimeout)
job:
  manifest:
    spec:
      entrypoint: "true"
      shutdownAfterJobFinishes: true  # without it a job cannot be suspended
      submitterPodTemplate: "{{ submitterPod }}"
      rayClusterSpec:
        headGroupSpec: "{{ rolesByName.head }}"
        workerGroupSpecs: ["{{ rolesByName.get('worker') }}"]
  role:
    groupName: "{{ 'workers' if role == 'worker' else none }}"
    replicas: &size "{{ replicas if role == 'worker' else none }}"
    maxReplicas: *size
    rayStartParams: {}
    template: "{{ pod }}"
  pod:
    metadata:
      annotations: {ray.io/overwrite-container-cmd: "true"}
      labels: {job-conformance/ray-job: "{{ name }}"}  # KubeRay labels a pod only with its cluster's random name
workload:
  api:
    port: 8265
    portName: dashboard
    states: {running: RUNNING, succeeded: SUCCEEDED, failed: FAILED, stopped: STOPPED}
    submit:
      request: POST /api/jobs/
      idField: submission_id
      conflict: 500
      answer: {job_id: $id, submission_id: $id}
    get:
      request: GET /api/jobs/$id
      answer: {type: SUBMISSION, submission_id: $id, status: $state, start_time: $started, end_time: $ended}
    stop:
      request: POST /api/jobs/$id/stop
      answer: {stopped: $stopped}
  submitter:
    workId: spec.containers[0].env[?name == 'RAY_JOB_SUBMISSION_ID'] | [0].value
features:
  work-api: {source: *api}
  submitter: {source: "ray-operator/controllers/ray/common/job.go (a second submitter follows the first one's job)"}
  restart-by-replacement: {source: *api, manifest: {spec: {backoffLimit: 6}}}
  retry-limit: {source: *api, manifest: {spec: {backoffLimit: "{{ retryLimit }}"}}}
  deadline: {source: *api, manifest: {spec: {activeDeadlineSeconds: "{{ deadline }}"}}}
  ttl:
    source: *api
    notWith: [suspend]
    manifest:
      spec:
        shutdownAfterJobFinishes: false
        deletionStrategy:
          deletionRules:
            - {policy: DeleteCluster, condition: {jobStatus: SUCCEEDED}}
            - {policy: DeleteCluster, condition: {jobDeploymentStatus: Failed}}
            - {policy: DeleteSelf, condition: {jobStatus: SUCCEEDED, ttlSeconds: "{{ ttl }}"}}
            - {policy: DeleteSelf, condition: {jobDeploymentStatus: Failed, ttlSeconds: "{{ ttl }}"}}
  suspend: {source: *api, manifest: {spec: {suspend: "{{ suspend }}"}}}
  cleanup-none: {source: *api, notWith: [suspend, ttl], manifest: {spec: {shutdownAfterJobFinishes: false}}}
  cleanup-all: {source: *api}
  pending-pods: {source: *api}
  pod-loss: &desired {source: ray-operator/apis/ray/v1/raycluster_types.go (the spec is the desired state)}
  quota: {<<: *desired, children: [rayclusters.ray.io]}
  large-jobs: *desired
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  queueing:
    source: kubernetes-sigs/kueue v0.19.2, pkg/controller/jobs/rayjob
    pod: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
pods:
  job: metadata.labels."job-conformance/ray-job"
  role: metadata.labels."ray.io/node-type"
  index: metadata.labels."ray.io/worker-group-replica-index" || `0`
status:
  states:
    running: status.jobDeploymentStatus == 'Running'
    restarting: status.jobDeploymentStatus == 'Retrying'
    suspended: status.jobDeploymentStatus == 'Suspended'
    # Complete says only that the job is over: one that was stopped is Complete too.
    succeeded: status.jobDeploymentStatus == 'Complete' && status.jobStatus == 'SUCCEEDED'
    failed: >-
      contains(['Failed', 'ValidationFailed'], status.jobDeploymentStatus)
      || (status.jobDeploymentStatus == 'Complete' && status.jobStatus != 'SUCCEEDED')
  secondField:
    succeeded: status.jobStatus == 'SUCCEEDED'
    # It is empty while nothing has been submitted, which is no claim that anything runs.
    failed: >-
      contains(['FAILED', 'STOPPED'], status.jobStatus)
      || (!(status.jobStatus) && contains(['Failed', 'ValidationFailed'], status.jobDeploymentStatus))
  counts:  # of attempts
    succeeded: "{{ 'status.succeeded' if role == 'head' else '`0`' }}"
    failed: "{{ 'status.failed' if role == 'head' else '`0`' }}"
  completionTime: status.endTime  # not startTime, which is that of the present attempt
  kueue: {suspended: spec.suspend}
  queue:
    # Kueue puts a job that fails validation on hold (IsOnHold), which frees its quota before anything else is read.
    active: status.jobDeploymentStatus && !contains(['Suspended', 'ValidationFailed'], status.jobDeploymentStatus)
    finished: contains(['Complete', 'Failed', 'ValidationFailed'], status.jobDeploymentStatus)
    podsReady: status.rayClusterStatus.state == 'ready'
settings:
  leftOut: [entrypoint, entrypointNumCpus, entrypointNumGpus, entrypointResources, runtimeEnvYAML, jobId,
    submissionMode, submitterPodTemplate, submitterConfig, deletionStrategy, managedBy, rayVersion, rayStartParams,
    headService, headServiceAnnotations, serviceType, enableIngress, workerGroupSpecs, enableInTreeAutoscaling,
    autoscalerOptions, authOptions, gcsFaultToleranceOptions, upgradeStrategy, resources, labels]
audit:
  betweenWrites: status.jobDeploymentStatus == 'ValidationFailed'  # the API promises it no end time
  lacksCounts: status.succeeded == `null` && status.failed == `null`  # before v1.2
  workOutcome: >-
    (status.jobStatus == 'SUCCEEDED' && 'succeeded') || (contains(['FAILED', 'STOPPED'], status.jobStatus) && 'failed')
  decided: >-
    status.jobDeploymentStatus == 'Running' && contains(['SUCCEEDED', 'FAILED', 'STOPPED'], status.jobStatus)
    && status.rayJobInfo.endTime
install:
  manifests: https://github.com/ray-project/kuberay/ray-operator/config/default?ref=v1.7.0
  process:
    command: ["{{ binary }}", --metrics-addr=0, --health-probe-bind-address=0, --enable-leader-election=false]
  deployment: {namespace: default, name: kuberay-operator}
  args: [--reconcile-concurrency=8]
  env:
    ENABLE_INIT_CONTAINER_INJECTION: "false"  # this and the probes would run Ray's own programs
    ENABLE_PROBES_INJECTION: "false"
    RAYJOB_DEPLOYMENT_STATUS_TRANSITION_GRACE_PERIOD_SECONDS: "10"
  leaderLock: {namespace: default, name: ray-operator-leader}
  casesAtOnce: 16
  secondCluster: true
