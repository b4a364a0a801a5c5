extends: bases/training-operator.yaml
title: TFJob (Kubeflow training-operator v1.9)
variables: {prefix: tf, kind: TFJob}
resource: {kind: TFJob, plural: tfjobs}
job: {container: tensorflow}
roles:
  PS: {does: support, usual: true}
  Chief: {does: work, max: 1, usual: true}
  Worker: {does: work, usual: true}
contract:
  source: pkg/controller.v1/tensorflow/tfjob_controller.go (the comments in UpdateJobStatus)
  success:
    - {roles: [Chief]}
    - {roles: [Worker], replicas: first}
