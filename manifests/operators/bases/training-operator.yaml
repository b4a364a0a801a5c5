# How to run training-operator v1.9.
extends: kubeflow-v1.yaml
variables:
  qps: "500"  # empty for v1.8, which has no such flags
  initTemplate: null  # a file in the operator's container; /dev/null leaves PyTorchJob's init container out
features:
  long-names: {source: "pkg/webhooks, which validates each job's name"}
  queueing:
    source: kubernetes-sigs/kueue v0.19, pkg/controller/jobs/kubeflow
    pod: {spec: {nodeSelector: "{{ nodeSelector }}", tolerations: "{{ tolerations }}"}}
status:
  kueue: {suspended: spec.runPolicy.suspend}
  queue:
    active: status.replicaStatuses.*.active | [?@ > `0`]
    finished: status.conditions[?status == 'True' && (type == 'Succeeded' || type == 'Failed')]
    podsReady: status.conditions[?status == 'True' && type == 'Running']
install:
  manifests: https://github.com/kubeflow/trainer//manifests/overlays/standalone?ref=v1.9.4
  process:
    command:
      - "{{ binary }}"
      - --metrics-bind-address=0
      - --health-probe-bind-address=0
      - --webhook-server-port={{ webhookPort }}
    webhook: {secret: training-operator-webhook-cert, certDir: /tmp/k8s-webhook-server/serving-certs}
    opensPorts: true  # no flag names the webhook server's address
  args:
    - --enable-scheme={{ kind }}
    - --controller-threads=4
    - "{{ '--kube-api-qps=' ~ qps if qps else none }}"
    - "{{ '--kube-api-burst=' ~ qps if qps else none }}"
    - "{{ initTemplate and '--pytorch-init-container-template-file=' ~ initTemplate }}"
