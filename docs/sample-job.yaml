# The tutorial's sample: a made-up job of the reference operator's kind.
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
  startTime: "2026-03-02T10:00:00Z"
  completionTime: "2026-03-02T10:20:00Z"
  conditions:
    - {type: Created, status: "True"}
    - {type: Running, status: "False"}
    - {type: Succeeded, status: "True"}
  replicaStatuses:
    Worker: {succeeded: 2}
