extends: tfjob-v1alpha2
title: TFJob v1beta1 (kubeflow/tf-operator)
resource: {apiVersion: kubeflow.org/v1beta1}
status:
  counts:
    active: status.replicaStatuses.{{ role }}.active
    succeeded: status.replicaStatuses.{{ role }}.succeeded
    failed: status.replicaStatuses.{{ role }}.failed
