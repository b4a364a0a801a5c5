extends: bases/training-operator.yaml
title: JAXJob (Kubeflow training-operator v1.9)
variables: {prefix: jax, kind: JAXJob}
resource: {kind: JAXJob, plural: jaxjobs}
job: {container: jax}
roles:
  Worker: {does: work}
contract:
  source: pkg/apis/kubeflow.org/v1/common_types.go (JobSucceeded, JobFailed)
settings: {defaults: [restartPolicy]}
