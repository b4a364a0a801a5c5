extends: bases/training-operator.yaml
title: TFJob (Kubeflow training-operator v1.9)
variables: {prefix: tf, kind: TFJob}
resource: {kind: TFJob, plural: tfjobs}
job: {container: tensorflow}
roles:
  PS: {does: support, usual: true}
  Evaluator: {does: support, max: 1}
  Chief: {does: work, max: 1, usual: true}
  Worker: {does: work, usual: true}
contract:
  source: pkg/controller.v1/tensorflow/tfjob_controller.go (the comments in UpdateJobStatus)
  success:
    - {roles: [Chief]}
    - {roles: [Worker], replicas: first}
policies:
  all-workers:
    source: pkg/apis/kubeflow.org/v1/tensorflow_types.go (SuccessPolicy)
    manifest: {spec: {successPolicy: AllWorkers}}
    roles:
      PS: {does: support, usual: true}
      Evaluator: {does: support, max: 1}
      Worker: {does: work}
    contract: {success: []}
  master:
    source: pkg/apis/kubeflow.org/v1/tensorflow_types.go (TFJobReplicaTypeMaster)
    roles:
      PS: {does: support, usual: true}
      Evaluator: {does: support, max: 1}
      Master: {does: work, max: 1, usual: true}
      Worker: {does: work}
    contract: {success: [{roles: [Master]}]}
settings: {defaults: [restartPolicy]}
