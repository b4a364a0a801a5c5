title: SparkApplication (Kubeflow spark-operator v2.5)
variables:
  sparkHome: null  # for a host process, in place of the stand-in for spark-submit. A Deployment has the real one.
resource: {apiVersion: sparkoperator.k8s.io/v1beta2, kind: SparkApplication, plural: sparkapplications}
roles:
  driver: {does: work, min: 1, max: 1}
  executor: {does: support, fatal: false, min: 1, createdBy: driver}
contract:
  source: &api api/v1beta2/sparkapplication_types.go
  retryRestarts: job
  retryLimitPer: job
job:
  container: spark-kubernetes-driver
  containerOf: {executor: spark-kubernetes-executor}
  manifest:
    spec:
      type: Scala
      mode: cluster
      sparkVersion: 4.0.0
      mainClass: none
      mainApplicationFile: local:///none.jar
      restartPolicy: {type: Never}
      driver: "{{ rolesByName.driver }}"
      executor: "{{ rolesByName.executor }}"
  role:
    instances: "{{ replicas if role == 'executor' else none }}"
    template: "{{ pod }}"
    # spark-submit puts these in place of the template's.
    image: "{{ pod.spec.containers[0].image }}"
    coreRequest: "{{ pod.spec.containers[0].get('resources', {}).get('requests', {}).get('cpu', '1m') }}"
    memory: 64m
    memoryOverhead: 32m
workload:
  creates:
    executor:
      template: spec.executor.template
      labels: {spark-role: executor, spark-exec-id: "{{ index + 1 }}"}
      copiedLabels:
        - spark-app-selector
        - sparkoperator.k8s.io/app-name
        - sparkoperator.k8s.io/launched-by-spark-operator
        - sparkoperator.k8s.io/submission-id
      owner: creator
features:
  restart-by-replacement:
    source: *api
    manifest: {spec: {restartPolicy: {type: OnFailure, onFailureRetries: 6, onFailureRetryInterval: 1}}}
  retry-limit: {source: *api, manifest: {spec: {restartPolicy: {onFailureRetries: "{{ retryLimit }}"}}}}
  ttl: {source: *api, manifest: {spec: {timeToLiveSeconds: "{{ ttl }}"}}}
  suspend: {source: *api, manifest: {spec: {suspend: "{{ suspend }}"}}}
  pending-pods: {source: *api}
  pod-loss: {source: *api}
  failed-submission: {source: *api}
  large-jobs: {source: cmd/operator/controller/start.go (--max-tracked-executor-per-app)}
  sidecars: &sidecars {source: "pkg/util/sparkapplication.go (GetDriverState), and kubeflow/spark-operator#841"}
  main-container-decides: *sidecars
  pod-collection: {source: "kubeflow/spark-operator#2755, which is filed as a bug"}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/sparkapplication
    role: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}
pods:
  job: metadata.labels."sparkoperator.k8s.io/app-name"
  role: metadata.labels."spark-role"
  index: sum([to_number(metadata.labels."spark-exec-id" || '1'), `-1`])
status:
  states:
    running: status.applicationState.state == 'RUNNING'
    restarting: status.applicationState.state == 'PENDING_RERUN'
    suspended: status.applicationState.state == 'SUSPENDED'
    succeeded: status.applicationState.state == 'COMPLETED'
    failed: status.applicationState.state == 'FAILED'
  counts:  # the application's state is the driver's
    active: >-
      length({{ 'values(status.executorState)' if role == 'executor' else '[status.applicationState.state]' }}
      [?@ == 'RUNNING'])
    succeeded: >-
      length({{ 'values(status.executorState)' if role == 'executor' else '[status.applicationState.state]' }}
      [?@ == 'COMPLETED'])
    failed: >-
      length({{ 'values(status.executorState)' if role == 'executor' else '[status.applicationState.state]' }}
      [?@ == 'FAILED'])
  completionTime: status.terminationTime
  column: {name: Status, succeeded: [COMPLETED], failed: [FAILED]}
  queue:
    active: status.applicationState.state == 'RUNNING'
    finished: contains(['COMPLETED', 'FAILED', 'SUBMISSION_FAILED'], status.applicationState.state)
    podsReady: >-
      status.applicationState.state == 'RUNNING'
      && length(values(status.executorState || `{}`)[?@ == 'RUNNING' || @ == 'COMPLETED'])
      >= (spec.executor.instances || `0`)
  events: {succeeded: [SparkApplicationCompleted], failed: [SparkApplicationFailed]}
settings:
  leftOut: [type, sparkVersion, pythonVersion, image, imagePullPolicy, imagePullSecrets, mainClass, mainApplicationFile,
    arguments, proxyUser, deps, sparkConf, hadoopConf, sparkConfigMap, hadoopConfigMap, volumes, nodeSelector, monitoring,
    batchScheduler, batchSchedulerOptions, sparkUIOptions, driverIngressOptions, dynamicAllocation, memoryOverheadFactor,
    driver, executor, onSubmissionFailureRetries, onSubmissionFailureRetryInterval]
audit:
  decided: >-
    contains(['SUCCEEDING', 'FAILING'], status.applicationState.state) && spec.restartPolicy.type == 'Never'
    && status.terminationTime
install:
  manifests: https://github.com/kubeflow/spark-operator/releases/download/v2.5.2/spark-operator-2.5.2.tgz
  helm:
    name: spark-operator
    values:
      spark: {jobNamespaces: [""]}  # all
  process:
    command: ["{{ binary }}", controller, start, --health-probe-bind-address=0]
    env:
      SPARK_HOME: "{{ sparkHome or images ~ '/spark-home' }}"
      PYTHON: "{{ python }}"
      KUBERNETES_SERVICE_HOST: "{{ apiHost }}"
      KUBERNETES_SERVICE_PORT: "{{ apiPort }}"
  helpers:
    webhook:  # it puts the tolerations that a queue sets on the pods
      command:
        - "{{ binary }}"
        - webhook
        - start
        - --health-probe-bind-address=0
        - --webhook-port={{ webhookPort }}
        - --webhook-cert-dir={{ certDir }}
        - --webhook-svc-name=spark-operator-webhook-svc
        - --webhook-svc-namespace=spark-operator
      webhook: {secret: spark-operator-webhook-certs}
      opensPorts: true
  deployment: {namespace: spark-operator, name: spark-operator-controller}
  args: [--enable-ui-service=false]
  leaderLock: {namespace: spark-operator, name: spark-operator-controller-lock}
  images: {ghcr.io/kubeflow/spark-operator/controller: "{{ image }}"}  # its webhook is the same program
