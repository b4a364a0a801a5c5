extends: bases/training-operator.yaml
title: PaddleJob (Kubeflow training-operator v1.9)
variables: {prefix: paddle, kind: PaddleJob}
resource: {kind: PaddleJob, plural: paddlejobs}
job: {container: paddle}
roles:
  Master: {does: work, max: 1, usual: true}
  Worker: {does: work, usual: true}
contract:
  source: pkg/controller.v1/paddlepaddle/paddlepaddle_controller.go (the comments in UpdateJobStatus)
  success:
    - {roles: [Master]}
