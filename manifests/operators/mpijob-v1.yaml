extends: bases/training-operator.yaml
title: MPIJob v1 (Kubeflow training-operator v1.9)
variables:
  prefix: mpi
  kind: MPIJob
  deliveryImage: null  # in place of the image of the launcher's init container
resource: {kind: MPIJob, plural: mpijobs}
job: {container: mpi}
roles:
  Worker: {does: support, usual: true}
  Launcher: {does: work, min: 1, max: 1}
contract:
  source: pkg/controller.v1/mpi/mpijob_controller.go (the comments in UpdateJobStatus)
features:
  queueing: null  # Kueue serves only MPIJob v2beta1
  long-names: null  # no webhook validates this kind
pods:
  index: metadata.labels."training.kubeflow.org/replica-index" || `0`
status:
  queue: null
  kueue: null
settings: {defaults: [restartPolicy]}
install:
  args:
    - --enable-scheme=MPIJob
    - --controller-threads=4
    - --kube-api-qps=500
    - --kube-api-burst=500
    - "{{ deliveryImage and '--mpi-kubectl-delivery-image=' ~ deliveryImage }}"
  images: {kubeflow/kubectl-delivery: "{{ deliveryImage }}"}  # so that a local one reaches the nodes
