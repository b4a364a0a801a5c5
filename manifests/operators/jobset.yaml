# Each replica is a child Job with one pod, so that JobSet's counts of Jobs are counts of replicas.
title: JobSet (v0.12)
resource: {apiVersion: jobset.x-k8s.io/v1alpha2, kind: JobSet, plural: jobsets}
roles:
  coordinator: {does: support, max: 1}
  server: {does: support}
  worker: {does: work}
contract:
  source: &api api/jobset/v1alpha2/jobset_types.go (JobSetSpec and JobSetStatus)
  countUnit: child
  cleanup: running
  completionTimeOn: []
  retryRestarts: replica  # without a failure policy, only the child Jobs retry
  afterVerdict: frozen
job:
  childJobs: true
  manifest:
    spec:
      successPolicy: {operator: All, targetReplicatedJobs: "{{ workRoles }}"}
      replicatedJobs: "{{ roleList }}"
  role:
    name: "{{ role }}"
    replicas: "{{ replicas }}"
    template:
      spec: {parallelism: 1, completions: 1, backoffLimit: 0, template: "{{ pod }}"}
features:
  restart-in-place:
    source: &template api/jobset/v1alpha2/jobset_types.go (ReplicatedJob.Template is any batch Job)
    pod: {spec: {restartPolicy: OnFailure}}
    role: &retries {template: {spec: {backoffLimit: 6}}}
  restart-by-replacement: {source: *template, role: *retries}
  retryable-exit-codes:
    source: *template
    role:
      template:
        spec:
          backoffLimit: 6
          podFailurePolicy:
            rules:
              - action: FailJob
                onExitCodes: {operator: In, values: "{{ range(1, 128) | list }}"}
  deadline:
    source: *template
    notWith: [policies]  # it is each child Job's, and a failure policy restarts those with a fresh one
    role: {template: {spec: {activeDeadlineSeconds: "{{ deadline }}"}}}
  ttl: {source: *api, manifest: {spec: {ttlSecondsAfterFinished: "{{ ttl }}"}}}
  suspend: {source: *api, manifest: {spec: {suspend: "{{ suspend }}"}}}
  suspend-keeps-progress: {source: *api}  # it suspends the running child Jobs only
  cleanup-running: {source: pkg/controllers/jobset_controller.go (a finished JobSet's active Jobs are deleted)}
  pending-pods: {source: *api}
  pod-loss: {source: *template}
  pod-collection: {source: *template}
  sidecars: {source: *template}
  quota: {source: *template, children: [jobs.batch]}
  large-jobs: {source: *api}
  invalid-specs: &validation {source: pkg/webhooks/jobset_webhook.go}
  long-names: *validation
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  leader-election: {source: api/config/v1alpha1/configuration_types.go (LeaderElection)}
  dependencies:
    source: &order api/jobset/v1alpha2/jobset_types.go (ReplicatedJob.DependsOn)
    role: &waits {dependsOn: "{{ dependencyList }}"}
    dependency: {name: "{{ role }}", status: Complete}
  start-order:
    source: *order
    role: *waits
    dependency: {name: "{{ role }}", status: Ready}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/jobset
    pod: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
policies:
  any-succeeds:
    source: *api
    manifest: {spec: {successPolicy: {operator: Any}}}
    contract: {success: [{roles: [worker], replicas: any}]}
  one-restart:
    source: *api
    manifest: {spec: {failurePolicy: {maxRestarts: 1}}}
    restart: replace
    retryLimit: 1
    contract: {retryRestarts: job}
    audit:
      when: spec.failurePolicy && !(spec.failurePolicy.rules)
      retryLimit: spec.failurePolicy.maxRestarts || `0`
  rule-fails-the-set:
    source: *api
    manifest:
      spec:
        failurePolicy:
          maxRestarts: 1
          rules: [{name: workers, action: FailJobSet, targetReplicatedJobs: [worker]}]

pods:
  job: metadata.labels."jobset.sigs.k8s.io/jobset-name"
  role: metadata.labels."jobset.sigs.k8s.io/replicatedjob-name"
  index: metadata.labels."jobset.sigs.k8s.io/job-index"
status:
  conditions: status.conditions
  conditionTypes: {suspended: Suspended, succeeded: Completed, failed: Failed}
  states:
    succeeded: status.terminalState == 'Completed'
    failed: status.terminalState == 'Failed'
  counts:
    active: status.replicatedJobsStatus[?name == '{{ role }}'] | [0].active
    succeeded: status.replicatedJobsStatus[?name == '{{ role }}'] | [0].succeeded
    failed: status.replicatedJobsStatus[?name == '{{ role }}'] | [0].failed
  ownRoles:
    entries: status.replicatedJobsStatus
    role: name
    counts: {active: active, succeeded: succeeded, failed: failed}
  column: {name: TerminalState, succeeded: [Completed], failed: [Failed]}
  kueue: {suspended: spec.suspend}
  queue:
    active: status.replicatedJobsStatus[?active > `0`]
    finished: status.conditions[?status == 'True' && (type == 'Completed' || type == 'Failed')]
    podsReady: sum(spec.replicatedJobs[].replicas) == sum(status.replicatedJobsStatus[].[ready, succeeded][] || `[]`)
  events: {succeeded: [AllJobsCompleted], failed: [FailedJobs, ReachedMaxRestarts]}
settings:
  harmless: [network]
  # A child Job's size and indexes do not show in the set, which counts Jobs.
  leftOut: [coordinator, startupPolicy, groupName, volumeClaimPolicies, completions, podReplacementPolicy,
    selector, manualSelector, managedBy]
  retrying: [failurePolicy, podFailurePolicy]
audit:
  restarts: status.restarts
  completions: >-
    spec.replicatedJobs[].[name, template.spec.completions || (template.spec.parallelism || `1`) == `1` && `1`]
  steps:
    steps: "spec.replicatedJobs[].{name: name, awaits: dependsOn[?status == 'Complete'].name}"
    ofPod: metadata.labels."jobset.sigs.k8s.io/replicatedjob-name"
install:
  manifests: https://github.com/kubernetes-sigs/jobset/releases/download/v0.12.0/manifests.yaml
  process:
    command: ["{{ binary }}", "--config={{ files }}/config.yaml", --zap-devel=false]
    webhook: {}
    files:
      config.yaml:
        apiVersion: config.jobset.x-k8s.io/v1alpha1
        kind: Configuration
        webhook: {host: 127.0.0.1, port: "{{ webhookPort }}", certDir: "{{ certDir }}"}
        metrics: {bindAddress: "0"}
        health: {healthProbeBindAddress: "0"}
        internalCertManagement: {enable: false}
        leaderElection: {leaderElect: true, resourceNamespace: jobset-system}
  deployment: {namespace: jobset-system, name: jobset-controller-manager}
  leaderLock: {namespace: jobset-system, name: 6d4f6a47.jobset.x-k8s.io}
