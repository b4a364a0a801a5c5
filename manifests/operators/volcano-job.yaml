# The job spells out what Volcano's admission webhook would fill in: that program runs only in pods.
title: Volcano Job (v1.15)
variables:
  schedulerBinary: null  # vc-scheduler, without which no pod is made
  schedulerImage: null  # in place of the release's, as `image` is for the controller
  admissionImage: null
resource: {apiVersion: batch.volcano.sh/v1alpha1, kind: Job, plural: jobs}
roles:
  worker: {does: work}
contract:
  source: docs/design/job-api.md and docs/design/minsuccess.md
  failure: after-all-end
  cleanup: running
  completionTimeOn: []
  retryRestarts: replica  # the action RestartPod
  retryLimitPer: job
  afterVerdict: frozen
  sources: {afterVerdict: "https://github.com/volcano-sh/volcano/issues/3715"}
job:
  manifest:
    spec:
      schedulerName: volcano
      queue: default
      maxRetry: 3
      minAvailable: "{{ sizes.values() | sum }}"
      tasks: "{{ roleList }}"
  role: {name: "{{ role }}", replicas: "{{ replicas }}", minAvailable: "{{ replicas }}", template: "{{ pod }}"}
features:
  restart-in-place:
    source: &api volcano.sh/apis, pkg/apis/batch/v1alpha1/job.go (JobSpec and TaskSpec)
    pod: {spec: {restartPolicy: OnFailure}}
  restart-by-replacement:
    source: docs/user-guide/how_to_use_job_policy.md
    manifest: {spec: {policies: [{event: PodFailed, action: RestartPod}]}}
  retry-limit:
    source: *api
    notWith: [restart-in-place]  # maxRetry counts the controller's restarts, not the kubelet's
    mayBeZero: false  # admission turns 0 into the default, 3
    manifest: {spec: {maxRetry: "{{ retryLimit }}"}}
  ttl: {source: docs/user-guide/how_to_use_job_ttl.md, manifest: {spec: {ttlSecondsAfterFinished: "{{ ttl }}"}}}
  pending-pods: &phases {source: "volcano.sh/apis, pkg/apis/batch/v1alpha1/job.go (JobPhase and JobStatus)"}
  terminating-pods: *phases
  pod-loss: {source: docs/design/job-api.md}
  sidecars: {source: *api}
  quota: {source: *api}
  blocked-reason: {source: pkg/controllers/job/job_controller_actions.go (FailedCreate Events)}
  large-jobs: {source: *api}
  resize: {source: docs/design/job-scale-up-down.md}
  start-order:
    source: docs/design/task-launch-order-within-job.md
    # The whole gang would never be there to be placed.
    manifest: {spec: {minAvailable: 1, minSuccess: "{{ sizes.values() | sum }}"}}
    role: {dependsOn: "{{ dependsOn and {'name': dependsOn, 'iteration': 'all'} }}"}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  leader-election: {source: cmd/controller-manager/main.go (--leader-elect)}
policies:
  min-success:
    source: docs/design/minsuccess.md
    manifest: {spec: {minSuccess: 2, minAvailable: 1}}
    role: {minAvailable: 1}
    successesNeeded: 2
    toleratedFailures: 1
    audit: {when: spec.minSuccess, successesNeeded: spec.minSuccess}
  min-available:  # a gang that may be admitted in part
    source: &guide docs/user-guide/how_to_use_job_policy.md
    manifest: {spec: {minAvailable: 1, minSuccess: 3}}
    role: {minAvailable: 1}
  enough-succeed:
    source: pkg/controllers/job/state/running.go (once all pods have ended, minAvailable successes are enough)
    manifest: {spec: {minAvailable: 2}}
    successesNeeded: 2
    toleratedFailures: 1
    contract: {successWaitsForWork: true}
    audit:
      when: "!(spec.minSuccess) && spec.minAvailable < sum(spec.tasks[].not_null(minAvailable, replicas))"
      successesNeeded: spec.minAvailable
  failure-terminates:
    source: *guide
    manifest: {spec: {policies: [{event: PodFailed, action: TerminateJob}]}}
    contract: {failure: at-once}
  failure-restarts:
    source: *guide
    manifest: {spec: {maxRetry: 2, policies: [{event: PodFailed, action: RestartJob}]}}
    restart: replace
    retryLimit: 2
    contract: {failure: at-once, retryRestarts: job}
    audit:
      when: >-
        !(spec.policies[?action != 'RestartJob' || exitCode || timeout])
        && contains(spec.policies[].[event, events][][], 'PodFailed')
      retryLimit: spec.maxRetry || `3`
  eviction-restarts:
    source: *guide
    manifest: {spec: {policies: [{event: PodEvicted, action: RestartJob}]}}
    contract: {retryRestarts: job}
  task-completes:
    source: *guide
    role: {policies: "{{ [{'event': 'TaskCompleted', 'action': 'CompleteJob'}] if does == 'work' else none }}"}
    audit:
      when: >-
        length(spec.tasks[?policies]) == `1`
        && !(spec.tasks[].policies[] | [?event != 'TaskCompleted' || action != 'CompleteJob'])
      workRoles: spec.tasks[?policies].name

pods:
  job: metadata.labels."volcano.sh/job-name"
  role: metadata.labels."volcano.sh/task-spec"
  index: metadata.labels."volcano.sh/task-index"
status:
  states:
    running: status.state.phase == 'Running'
    restarting: status.state.phase == 'Restarting'
    succeeded: status.state.phase == 'Completed'
    failed: status.state.phase == 'Failed' || status.state.phase == 'Terminated'
  counts:
    active: status.taskStatusCount."{{ role }}".phase.Running
    succeeded: status.taskStatusCount."{{ role }}".phase.Succeeded
    failed: status.taskStatusCount."{{ role }}".phase.Failed
  ownRoles:
    entries: status.taskStatusCount
    counts: {active: phase.Running, succeeded: phase.Succeeded, failed: phase.Failed}
  column: {name: Status, succeeded: [Completed], failed: [Failed, Terminated]}
settings:
  leftOut: [queue, schedulerName, priorityClassName, plugins, volumes, minResources, runningEstimate, networkTopology,
    topologyPolicy, partitionPolicy, dependsOn]
  defaults: [minAvailable]
audit:
  restarts: status.retryCount
  stateChanged: status.state.lastTransitionTime
  needsNoWork: "[spec.policies, spec.tasks[].policies][][] | [?action == 'CompleteJob' && event != 'TaskCompleted']"
install:
  manifests: https://raw.githubusercontent.com/volcano-sh/volcano/v1.15.1/installer/volcano-development.yaml
  process:
    command: ["{{ binary }}", "--kubeconfig={{ kubeconfig }}"]
  helpers:
    scheduler:
      command:
        - "{{ schedulerBinary }}"
        - --kubeconfig={{ kubeconfig }}
        - --leader-elect=false
        - --cache-dumper=false
        - --schedule-period=200ms
      env: {DEBUG_SOCKET_DIR: "{{ files }}"}
  images:
    docker.io/volcanosh/vc-scheduler: "{{ schedulerImage }}"
    docker.io/volcanosh/vc-webhook-manager: "{{ admissionImage }}"
  deployment: {namespace: volcano-system, name: volcano-controllers}
  args:
    - --leader-elect=true
    - --leader-elect-resource-namespace=volcano-system
    - --kube-api-qps=500
    - --kube-api-burst=500
  leaderLock: {namespace: volcano-system, name: vc-controller-manager}
