extends: bases/kubeflow-v1.yaml
title: MXJob (Kubeflow training-operator v1.7)
variables: {prefix: mx, kind: MXJob}
resource: {kind: MXJob, plural: mxjobs}
roles:
  Scheduler: {does: support, max: 1, mustBeListed: true}
  Server: {does: support, mustBeListed: true}
  Worker: {does: work}
contract:
  source: pkg/apis/kubeflow.org/v1/common_types.go (JobSucceeded, JobFailed) and mxnet_types.go (MXTrain)
  successWaitsForSupport: true
job:
  container: mxnet
  manifest:
    spec: {jobMode: MXTrain}
install:
  manifests: https://github.com/kubeflow/trainer//manifests/overlays/standalone?ref=v1.7.0
  process:
    command: ["{{ binary }}", --metrics-bind-address=0, --health-probe-bind-address=0]
  args: [--enable-scheme=MXJob, --controller-threads=4]
