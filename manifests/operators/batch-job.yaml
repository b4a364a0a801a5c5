title: Kubernetes' batch Job
resource: {apiVersion: batch/v1, kind: Job, plural: jobs}
roles:
  Worker: {does: work}
contract:
  source: &api k8s.io/api, batch/v1/types.go (JobSpec and JobStatus)
  cleanup: running
  completionTimeOn: [succeeded]
  limitCountsLastRestart: [in-place]
  retryRestarts: replica
  retryLimitPer: job
  afterVerdict: frozen
  onDeletion: keeps-status

job:
  manifest:
    spec:
      completionMode: Indexed
      completions: "{{ sizes.Worker }}"
      parallelism: "{{ sizes.Worker }}"
      backoffLimit: 0
      template: "{{ rolesByName.Worker.template }}"
  role: {template: "{{ pod }}"}
features:
  restart-in-place:
    source: &guide kubernetes.io/docs/concepts/workloads/controllers/job
    pod: {spec: {restartPolicy: OnFailure}}
    manifest: {spec: {backoffLimit: 6}}
  restart-by-replacement: {source: *guide, manifest: {spec: {backoffLimit: 6}}}
  retryable-exit-codes:
    source: *api
    manifest:
      spec:
        backoffLimit: 6
        podFailurePolicy:
          rules:
            - action: FailJob
              onExitCodes: {operator: In, values: "{{ range(1, 128) | list }}"}
  retry-limit: {source: *api, manifest: {spec: {backoffLimit: "{{ retryLimit }}"}}}
  deadline: {source: *api, manifest: {spec: {activeDeadlineSeconds: "{{ deadline }}"}}}
  ttl: {source: *api, manifest: {spec: {ttlSecondsAfterFinished: "{{ ttl }}"}}}
  suspend: {source: *api, manifest: {spec: {suspend: "{{ suspend }}"}}}
  suspend-keeps-progress: {source: *guide}
  cleanup-running: {source: *guide}  # its only policy
  pending-pods: {source: *api}
  pod-loss: {source: *guide}
  pod-collection: {source: *guide}
  terminating-pods: {source: *api}
  verdict-after-termination: {source: *guide}  # from Kubernetes 1.31
  sidecars: {source: *guide}
  quota: {source: *guide}
  blocked-reason: {source: "kubernetes/kubernetes, pkg/controller/controller_utils.go (FailedCreate Events)"}
  invalid-specs: {source: *api}
  long-names: {source: *guide}
  name-reuse: {source: *api}
  concurrent-writers: {source: *api}
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  # Not stale-status: the guide warns that a program may be started twice. docs/scenarios/stale-status.yaml shows how.
  leader-election: {source: kube-controller-manager --leader-elect}
  resize: {source: *guide}
  large-jobs: {source: *guide}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/job
    pod: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
policies:
  pod-failure-policy:
    source: *api
    manifest: {spec: {podFailurePolicy: {rules: [{action: Ignore, onPodConditions: [{type: DisruptionTarget}]}]}}}
    contract: {evictionMayFail: false}
    audit:
      when: spec.podFailurePolicy && !(spec.podFailurePolicy.rules[?action != 'Ignore' || onExitCodes])
  leader-succeeds:
    source: *api
    manifest: {spec: {successPolicy: {rules: [{succeededIndexes: "0"}]}}}
    contract: {success: [{roles: [Worker], replicas: first}]}
  two-succeed:
    source: *api
    manifest: {spec: {successPolicy: {rules: [{succeededCount: 2}]}}}
    successesNeeded: 2
    audit:
      when: spec.successPolicy.rules | length(@) == `1` && !([0].succeededIndexes)
      successesNeeded: spec.successPolicy.rules[0].succeededCount
  backoff-limit-per-index:
    source: *api
    manifest: {spec: {backoffLimit: 100, backoffLimitPerIndex: 1}}
    restart: replace
    retryLimit: 1
    retryLimitPer: replica
    contract: {failure: after-all-end}
    audit: {when: spec.backoffLimitPerIndex, retryLimit: spec.backoffLimitPerIndex}
  more-completions-than-parallelism:
    source: *api
    manifest: {spec: {parallelism: 2}}
    parallelism: 2

pods:
  job: metadata.labels."job-name"
  role: "'Worker'"
  index: metadata.annotations."batch.kubernetes.io/job-completion-index" || `0`
status:
  conditions: status.conditions
  conditionTypes: {suspended: Suspended, succeeded: Complete, failed: Failed}
  counts: {active: status.active, succeeded: status.succeeded, failed: status.failed}
  startTime: status.startTime
  completionTime: status.completionTime
  column: {name: Status, succeeded: [Complete], failed: [Failed]}
  kueue: {suspended: spec.suspend}
  queue:
    active: status.active > `0`
    finished: status.conditions[?status == 'True' && (type == 'Complete' || type == 'Failed')]
    podsReady: >-
      sum([status.succeeded || `0`, status.ready || `0`, length(status.uncountedTerminatedPods.succeeded || `[]`)])
      >= min([spec.parallelism, spec.completions || spec.parallelism])
  events: {succeeded: [Completed], failed: [BackoffLimitExceeded, DeadlineExceeded, PodFailurePolicy]}
settings:
  harmless: [podReplacementPolicy]
  leftOut: [selector, manualSelector, managedBy, maxFailedIndexes]  # the last only brings a failure forward
  retrying: [podFailurePolicy]
audit:
  failures: status.failed
  decided: >-
    (!(status.active || status.terminating))
    && (status.conditions[?status == 'True' && (type == 'SuccessCriteriaMet' || type == 'FailureTarget')] | [0].lastTransitionTime)
install:
  builtIn: job
  leaderLock: {namespace: kube-system, name: job-controller}
  casesAtOnce: 16  # the clusters that the suite starts lift its rate limit
  secondCluster: true
