# A TrainJob takes its pods from a runtime, so each job gets a runtime of its own. All nodes are in one child Job.
title: TrainJob (Kubeflow Trainer v2.3)
variables:
  jobsetBinary: null  # JobSet's program, which a host process needs beside it
  jobsetImage: null  # in place of JobSet's release
  jobsetManifests: null  # for manifests of Trainer's that leave JobSet out; the release's own hold it
resource: {apiVersion: trainer.kubeflow.org/v1alpha1, kind: TrainJob, plural: trainjobs}
roles:
  node: {does: work}
contract:
  source: &api pkg/apis/trainer/v1alpha1/trainjob_types.go (TrainJobSpec and TrainJobStatus)
  countUnit: role
  cleanup: running
  completionTimeOn: []
  limitCountsLastRestart: [in-place]
  retryRestarts: replica
  retryLimitPer: job
  afterVerdict: frozen
job:
  container: node
  childJobs: true
  manifest:
    spec:
      runtimeRef: {kind: TrainingRuntime, name: "runtime-{{ number }}"}
      trainer: {numNodes: "{{ sizes.node }}"}
  role:
    name: node
    template:
      metadata:
        labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}
      spec: {backoffLimit: 0, template: "{{ pod }}"}
  companions:
    - apiVersion: trainer.kubeflow.org/v1alpha1
      kind: TrainingRuntime
      metadata: {name: "runtime-{{ number }}"}
      spec:
        mlPolicy: {numNodes: 1}
        template:
          spec: {replicatedJobs: "{{ roleList }}"}
features:
  restart-in-place:
    source: &runtime pkg/apis/trainer/v1alpha1/trainingruntime_types.go (the template is any JobSet)
    pod: {spec: {restartPolicy: OnFailure}}
    role: &retries {template: {spec: {backoffLimit: 6}}}
  restart-by-replacement: {source: *runtime, role: *retries}
  retryable-exit-codes:
    source: *runtime
    role:
      template:
        spec:
          backoffLimit: 6
          podFailurePolicy:
            rules:
              - action: FailJob
                onExitCodes: {operator: In, values: "{{ range(1, 128) | list }}"}
  retry-limit: {source: *runtime, role: {template: {spec: {backoffLimit: "{{ retryLimit }}"}}}}
  deadline: {source: *api, manifest: {spec: {activeDeadlineSeconds: "{{ deadline }}"}}}
  suspend: {source: *api, manifest: {spec: {suspend: "{{ suspend }}"}}}
  suspend-keeps-progress: {source: *runtime}
  cleanup-running: {source: *runtime}
  pending-pods: {source: *api}
  pod-loss: {source: *runtime}
  pod-collection: {source: *runtime}
  sidecars: {source: *runtime}
  quota: {source: *runtime}
  large-jobs: {source: *api}
  invalid-specs: &validation {source: pkg/webhooks/trainjob_webhook.go and the CRD's validation rules}
  long-names: *validation
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  leader-election: {source: pkg/apis/config/v1alpha1/configuration_types.go (LeaderElection)}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/trainjob
    manifest:
      spec:
        runtimePatches:
          - manager: job-conformance.test/queue
            trainingRuntimeSpec:
              template:
                spec:
                  replicatedJobs:
                    - name: node
                      template:
                        spec:
                          template: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
pods:
  job: metadata.labels."jobset.sigs.k8s.io/jobset-name"
  role: metadata.labels."jobset.sigs.k8s.io/replicatedjob-name"
  index: metadata.annotations."batch.kubernetes.io/job-completion-index"
status:
  conditions: status.conditions
  conditionTypes: {suspended: Suspended, succeeded: Complete, failed: Failed}
  counts:
    active: status.jobsStatus[?name == '{{ role }}'] | [0].active
    succeeded: status.jobsStatus[?name == '{{ role }}'] | [0].succeeded
    failed: status.jobsStatus[?name == '{{ role }}'] | [0].failed
  queue:
    active: status.jobsStatus[?active > `0`]
    finished: status.conditions[?status == 'True' && (type == 'Complete' || type == 'Failed')]
    podsReady: sum(status.jobsStatus[].[ready, succeeded][]) == `1`  # the runtime has one child Job
  column: {name: State, succeeded: [Complete], failed: [Failed]}
settings:
  leftOut: [managedBy]
install:
  prerequisites:
    - {name: jobset, manifests: "{{ jobsetManifests }}"}
  images:
    registry.k8s.io/jobset/jobset: "{{ jobsetImage }}"
  manifests: https://github.com/kubeflow/trainer//manifests/overlays/manager?ref=v2.3.0
  process:
    command: ["{{ binary }}", "--config={{ files }}/config.yaml"]
    webhook: {service: kubeflow-trainer-controller-manager}
    files:
      config.yaml:
        apiVersion: config.trainer.kubeflow.org/v1alpha1
        kind: Configuration
        webhook: {host: 127.0.0.1, port: "{{ webhookPort }}"}
        metrics: {bindAddress: "0", secureServing: false}
        health: {healthProbeBindAddress: "0"}
        certManagement: {enable: false}
        controller: {groupKindConcurrency: {TrainJob.trainer.kubeflow.org: 5}}
        leaderElection:
          leaderElect: true
          resourceLock: leases
          resourceNamespace: kubeflow-system
          resourceName: trainer.kubeflow.org
          leaseDuration: 15s
          renewDeadline: 10s
          retryPeriod: 2s
  helpers:
    jobset:
      command: ["{{ jobsetBinary }}", "--config={{ files }}/config.yaml", --zap-devel=false, --leader-elect=false]
      webhook: {service: jobset-webhook-service}
      files:
        config.yaml:
          apiVersion: config.jobset.x-k8s.io/v1alpha1
          kind: Configuration
          webhook: {host: 127.0.0.1, port: "{{ webhookPort }}", certDir: "{{ certDir }}"}
          metrics: {bindAddress: "0"}
          health: {healthProbeBindAddress: "0"}
          internalCertManagement: {enable: false}
  deployment: {namespace: kubeflow-system, name: kubeflow-trainer-controller-manager}
  leaderLock: {namespace: kubeflow-system, name: trainer.kubeflow.org}
