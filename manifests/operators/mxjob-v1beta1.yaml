extends: bases/kubeflow-2018.yaml
title: MXJob v1beta1 (kubeflow/mxnet-operator)
variables: {prefix: mx}
resource: {apiVersion: kubeflow.org/v1beta1, kind: MXJob, plural: mxjobs}
roles:
  Scheduler: {does: support, max: 1, mustBeListed: true}
  Server: {does: support, mustBeListed: true}
  Worker: {does: work}
contract:
  source: kubeflow/mxnet-operator, pkg/apis/mxnet/v1beta1/types.go (MXJobSucceeded, MXJobFailed)
  successWaitsForSupport: true
job:
  container: mxnet
  manifest:
    spec:
      jobMode: MXTrain
pods:
  job: metadata.labels.mxnet_job_name
  role: metadata.labels."mxnet-replica-type"
  index: metadata.labels."mxnet-replica-index"
install:
  leaderLock: {resource: endpoints, namespace: default, name: mxnet-operator}
