extends: bases/training-operator.yaml
title: PyTorchJob (Kubeflow training-operator v1.9)
variables: {prefix: pytorch, kind: PyTorchJob}
resource: {kind: PyTorchJob, plural: pytorchjobs}
job: {container: pytorch}
roles:
  Master: {does: work, max: 1, usual: true, mayBeEmpty: false}
  Worker: {does: work, usual: true}
contract:
  source: pkg/controller.v1/pytorch/pytorchjob_controller.go (the comments in UpdateJobStatus)
  success:
    - {roles: [Master]}
