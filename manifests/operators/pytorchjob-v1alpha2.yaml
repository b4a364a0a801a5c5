extends: bases/kubeflow-2018.yaml
title: PyTorchJob v1alpha2 (kubeflow/pytorch-operator)
variables: {prefix: pytorch}
resource: {apiVersion: kubeflow.org/v1alpha2, kind: PyTorchJob, plural: pytorchjobs}
roles:
  Master: {does: work, min: 1, max: 1}
  Worker: {does: work, usual: true}
contract:
  source: kubeflow/pytorch-operator, updateStatusSingle in the controller's status.go
  success:
    - {roles: [Master]}
job:
  container: pytorch
install:
  leaderLock: {resource: endpoints, namespace: default, name: pytorch-operator}
