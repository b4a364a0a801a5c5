extends: bases/training-operator.yaml
title: XGBoostJob (Kubeflow training-operator v1.9)
variables: {prefix: xgb, kind: XGBoostJob}
resource: {kind: XGBoostJob, plural: xgboostjobs}
job: {container: xgboost}
roles:
  Master: {does: work, min: 1, max: 1}
  Worker: {does: work, usual: true}
contract:
  source: pkg/controller.v1/xgboost/xgboostjob_controller.go (the comments in UpdateJobStatus)
  success:
    - {roles: [Master]}
settings: {defaults: [restartPolicy]}
