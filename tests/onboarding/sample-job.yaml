apiVersion: reference.job-conformance.test/v1
kind: ReferenceJob
metadata: {generateName: mnist-}
spec:
  ttlSeconds: 600
  roles:
    Worker:
      replicas: 2
      restartPolicy: OnFailure
      template: &pod
        spec:
          containers: [{name: main, image: mnist}]
    Coordinator: {replicas: 1, template: *pod}
    Server: {replicas: 1, template: *pod}
status:
  conditions: [{type: Running, status: "True"}]
  replicaStatuses:
    Worker: {active: 2}
