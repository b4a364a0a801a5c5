extends: bases/kubeflow-2018.yaml
title: TFJob v1alpha2 (kubeflow/tf-operator)
variables: {prefix: tf}
resource: {apiVersion: kubeflow.org/v1alpha2, kind: TFJob, plural: tfjobs}
roles:
  PS: {does: support, usual: true}
  Chief: {does: work, max: 1, usual: true}
  Worker: {does: work, usual: true}
contract:
  source: kubeflow/tf-operator, updateStatusSingle in the controller's status.go
  success:
    - {roles: [Chief]}
    - {roles: [Worker], replicas: first}
job:
  container: tensorflow
install:
  leaderLock: {resource: endpoints, namespace: default, name: tf-operator}
