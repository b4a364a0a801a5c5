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
policies:
  elastic:
    source: pkg/controller.v1/pytorch/pytorchjob_controller.go (the comments in UpdateJobStatus)
    manifest: {spec: {elasticPolicy: {rdzvBackend: c10d, minReplicas: 1, maxReplicas: 3}}}
    roles:
      Worker: {does: work}
    contract: {success: [{roles: [Worker], replicas: any}]}
    audit: {when: spec.elasticPolicy}
