# It wraps one indexed batch Job that never retries, so that every retry is the AppWrapper's own.
title: AppWrapper (CodeFlare v1.2)
resource: {apiVersion: workload.codeflare.dev/v1beta2, kind: AppWrapper, plural: appwrappers}
roles:
  Worker: {does: work}
contract:
  source: &faults site/_pages/arch-fault-tolerance.md
  cleanup: {succeeded: none, failed: all}
  completionTimeOn: []
  reactionTime: 61
  runningMeans: deployed
  retryRestarts: job
  retryLimitPer: job
  afterVerdict: bookkeeping
  onDeletion: may-withdraw
  sources:
    reactionTime: internal/controller/appwrapper/appwrapper_controller.go (a ready workload is requeued after a minute)
    runningMeans: &phases site/_pages/arch-controller.md
    afterVerdict: *phases
    onDeletion: *phases
job:
  childJobs: true
  manifest:
    metadata:
      annotations:
        workload.codeflare.dev.appwrapper/retryLimit: "0"
        workload.codeflare.dev.appwrapper/retryPausePeriodDuration: 0s
        workload.codeflare.dev.appwrapper/failureGracePeriodDuration: 0s
        # By default it gives up on pods that are denied for a minute, or Pending for five.
        # The first period also ends a job whose evicted pod left with exit code 0, so such a job keeps it.
        workload.codeflare.dev.appwrapper/admissionGracePeriodDuration: "{{ '1m' if graceful else '1h' }}"
        workload.codeflare.dev.appwrapper/warmupGracePeriodDuration: 1h
    spec:
      components:
        - template:
            apiVersion: batch/v1
            kind: Job
            metadata: {name: "{{ name }}"}
            spec:
              completionMode: Indexed
              completions: "{{ sizes.Worker }}"
              parallelism: "{{ sizes.Worker }}"
              backoffLimit: 0
              template: "{{ rolesByName.Worker.template }}"
          podSetInfos: "{{ nodeSelector and [{'nodeSelector': nodeSelector, 'tolerations': tolerations}] }}"
  role: {template: "{{ pod }}"}
features:
  restart-by-replacement:
    source: *faults
    manifest: {metadata: {annotations: {workload.codeflare.dev.appwrapper/retryLimit: "3"}}}
  retry-limit:
    source: *faults
    manifest: {metadata: {annotations: {workload.codeflare.dev.appwrapper/retryLimit: "{{ retryLimit | string }}"}}}
  suspend: {source: *phases, manifest: {spec: {suspend: "{{ suspend }}"}}}
  pending-pods: {source: *faults}
  pod-loss: {source: *faults}
  quota: {source: *faults}
  sidecars: {source: api/v1beta2/appwrapper_types.go (a component is any resource)}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/appwrapper
pods:
  job: metadata.labels."workload.codeflare.dev/appwrapper"
  role: "'Worker'"
  index: metadata.annotations."batch.kubernetes.io/job-completion-index" || `0`
status:
  conditions: status.conditions
  states:
    running: status.phase == 'Running'
    restarting: status.phase == 'Resetting'
    suspended: status.phase == 'Suspended'
    succeeded: status.phase == 'Succeeded'
    failed: status.phase == 'Failed'
  queue:
    active: status.conditions[?status == 'True' && type == 'QuotaReserved']
    finished: >-
      status.phase == 'Succeeded'
      || (status.phase == 'Failed' && !(status.conditions[?status == 'True' && type == 'ResourcesDeployed']))
    podsReady: status.conditions[?status == 'True' && type == 'PodsReady']
  column: {name: Status, succeeded: [Succeeded], failed: [Failed]}
settings:
  leftOut: [managedBy]
install:
  manifests: https://github.com/project-codeflare/appwrapper/releases/download/v1.2.1/install.yaml
  process:
    command: ["{{ binary }}", --config=on-host]  # a ConfigMap that is absent gives the defaults, with no leader election
    env: {NAMESPACE: appwrapper-system}
    webhook: {secret: appwrapper-webhook-server-cert, certDir: /tmp/k8s-webhook-server/serving-certs, port: 9443}
    opensPorts: true
  deployment: {namespace: appwrapper-system, name: appwrapper-controller-manager}
  leaderLock: {namespace: appwrapper-system, name: f134c674.codeflare.dev}
  casesAtOnce: 48  # each mostly waits for the next look
  secondCluster: true
