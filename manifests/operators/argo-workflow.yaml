# Each worker is a task of one DAG, with a container template of its own.
title: Argo Workflow (v4.1)
resource: {apiVersion: argoproj.io/v1alpha1, kind: Workflow, plural: workflows}
variables:
  executorImage: null  # in place of the argoexec image of the controller's release
roles:
  worker: {does: work}
contract:
  source: &dag docs/walk-through/dag.md
  failure: after-all-end
  runningMeans: deployed
  cleanup: none
  retryRestarts: replica
  retryLimitPer: replica
job:
  ownRoles: true
  pod: {spec: {automountServiceAccountToken: true}}  # the executor reports through the API
  companions:  # docs/workflow-rbac.md
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: Role
      metadata: {name: executor}
      rules: [{apiGroups: [argoproj.io], resources: [workflowtaskresults], verbs: [create, patch]}]
    - apiVersion: rbac.authorization.k8s.io/v1
      kind: RoleBinding
      metadata: {name: executor}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: executor}
      subjects: [{kind: ServiceAccount, name: default, namespace: "{{ namespace }}"}]
  role:
    task: {name: "{{ role }}", template: "{{ role }}"}
    template:
      name: "{{ role }}"
      metadata: "{{ pod.metadata }}"
      container: "{{ container }}"
      podSpecPatch: "{{ podSettings | tojson | string }}"
  manifest:
    spec:
      entrypoint: all
      templates: >-
        {{ [{'name': 'all', 'dag': {'tasks': roleList | map(attribute='task') | list}}]
           + (roleList + ([exitHandler] if exitHandler else [])) | map(attribute='template') | list }}
workload:
  addedContainers:
    wait:
      atStart:
        - &result
          apiVersion: argoproj.io/v1alpha1
          kind: WorkflowTaskResult
          metadata: &metadata
            name: "{{ pod.metadata.annotations['workflows.argoproj.io/node-id'] }}"
            ownerReferences: "{{ pod.metadata.ownerReferences }}"
            labels:
              workflows.argoproj.io/workflow: &workflow "{{ pod.metadata.labels['workflows.argoproj.io/workflow'] }}"
              workflows.argoproj.io/report-outputs-completed: "false"
      atEnd:
        - <<: *result
          metadata:
            <<: *metadata
            labels: {workflows.argoproj.io/workflow: *workflow, workflows.argoproj.io/report-outputs-completed: "true"}
features:
  dependencies: {source: *dag, role: {task: {dependencies: "{{ dependsOn }}"}}}
  exit-handler: {source: docs/walk-through/exit-handlers.md, manifest: {spec: {onExit: "{{ exitHandlerRole }}"}}}
  cancel: {source: docs/cli/argo_terminate.md, manifest: {spec: {shutdown: Terminate}}, usesExec: true}
  stop: {source: docs/cli/argo_stop.md, manifest: {spec: {shutdown: Stop}}, usesExec: true}
  restart-by-replacement:
    source: &retries docs/retries.md
    role: {template: {retryStrategy: {retryPolicy: Always, limit: "6"}}}
  retry-limit: {source: *retries, role: {template: {retryStrategy: {limit: "{{ retryLimit | string }}"}}}}
  deadline:
    source: &api pkg/apis/workflow/v1alpha1/workflow_types.go (WorkflowSpec and WorkflowStatus)
    manifest: {spec: {activeDeadlineSeconds: "{{ deadline }}"}}
  ttl: {source: *api, manifest: {spec: {ttlStrategy: {secondsAfterCompletion: "{{ ttl }}"}}}}
  cleanup-none: {source: *api}
  cleanup-all: {source: *api, manifest: {spec: {podGC: {strategy: OnWorkflowCompletion, deleteDelayDuration: 0s}}}}
  pending-pods: {source: *api}
  pod-loss: {source: docs/tolerating-pod-deletion.md}
  quota: {source: util/errors/errors.go (an exceeded quota is a transient error)}
  invalid-specs: {source: workflow/validate/validate.go}
  large-jobs: {source: docs/running-at-massive-scale.md}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  leader-election: {source: docs/high-availability.md}

pods:
  job: metadata.labels."workflows.argoproj.io/workflow"
status:
  states:
    running: status.phase == 'Running'
    succeeded: status.phase == 'Succeeded'
    failed: status.phase == 'Failed' || status.phase == 'Error'
  ownRoles:
    entries: status.nodes.* | [?type == 'Pod']
    role: templateName
    counts:
      active: phase == 'Running'
      succeeded: phase == 'Succeeded'
      failed: (phase == 'Failed' || phase == 'Error') && hostNodeName != `null`  # an attempt may never get a pod
  startTime: status.startedAt
  completionTime: status.finishedAt
  column: {name: Status, succeeded: [Succeeded], failed: [Failed, Error]}
  events: {succeeded: [WorkflowSucceeded], failed: [WorkflowFailed]}
audit:
  steps:
    steps: >-
      [[spec.templates[].dag.tasks, spec.templates[].steps][][][].{name: name, awaits: dependencies} || [{name: metadata.name}],
       spec.onExit && [{name: 'onExit'}]][]
    ofPod: metadata.annotations."workflows.argoproj.io/node-name"
    ofEntry: name
    settings: >-
      [keys(spec), spec.templates[].[@, dag, dag.tasks, steps][][][].keys(@),
       spec.templates[?dag || steps] && [spec.entrypoint] != spec.templates[?dag || steps].name && 'nested templates'][][]
    harmless: [affinity, arguments, automountServiceAccountToken, container, dag, dependencies, entrypoint,
      imagePullSecrets, initContainers, inputs, metadata, name, nodeSelector, onExit, outputs, parallelism, podGC,
      podMetadata, priorityClassName, schedulerName, script, securityContext, serviceAccountName, steps, tasks, template,
      templates, tolerations, ttlStrategy, volumeClaimTemplates, volumes]
install:
  manifests: https://github.com/argoproj/argo-workflows/releases/download/v4.1.2/install.yaml
  process:
    command: ["{{ binary }}", "--kubeconfig={{ kubeconfig }}", --namespace=argo]
    env: {LEADER_ELECTION_IDENTITY: "process-{{ webhookPort }}"}  # a number that no other replica has
    opensPorts: true
  deployment: {namespace: argo, name: workflow-controller}
  images: {quay.io/argoproj/argoexec: "{{ executorImage }}"}
  args: [--qps=200, --burst=300, "--executor-image={{ executorImage or '' }}"]
  env:
    TRANSIENT_ERROR_PATTERN: fault proxy  # by design, a 500 that is not listed ends its step with Error
    # Its documented waits, shortened from 10 s, 10 s, 2 min and 10 min.
    DEFAULT_REQUEUE_TIME: 250ms
    RECENTLY_STARTED_POD_DURATION: 3s
    RECENTLY_DELETED_POD_DURATION: 3s
    TASK_RESULT_TIMEOUT_DURATION: 3s
  leaderLock: {namespace: argo, name: workflow-controller}
