apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: referencejobs.reference.job-conformance.test
spec:
  group: reference.job-conformance.test
  scope: Namespaced
  names: {kind: ReferenceJob, plural: referencejobs}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: State, type: string, jsonPath: .status.phase}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            metadata:
              type: object
              properties:
                name: {type: string, maxLength: 63}  # it becomes a label value
            spec:
              type: object
              properties:
                roles:
                  description: >-
                    Coordinator, Server and Worker, each also with a suffix, as in Worker-2. The job succeeds when every
                    Worker has exited with 0, and fails when a replica of any role has failed for good.
                  type: object
                  additionalProperties:
                    type: object
                    required: [replicas, template]
                    properties:
                      replicas: {type: integer, minimum: 0}
                      restartPolicy:
                        description: >-
                          OnFailure restarts the container, Replace makes a new pod, and ExitCode does so for
                          codes from 128. A pod that is stopped from outside is replaced at no cost, except in the
                          style patient, where its replica has then failed for good.
                        type: string
                        enum: [Never, OnFailure, Replace, ExitCode]
                        default: Never
                      dependsOn:
                        description: The role gets no pod until every replica of each of these has got so far.
                        type: array
                        items:
                          type: object
                          required: [role, until]
                          properties:
                            role: {type: string}
                            until: {type: string, enum: [Running, Succeeded]}
                      exitHandler:
                        description: The role runs once the other Workers have succeeded, or the job has failed or been stopped.
                        type: boolean
                      template: {type: object, x-kubernetes-preserve-unknown-fields: true}
                submitter:
                  description: In the style http, the template of a pod that submits the work in the operator's place.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                retryLimit: {type: integer, minimum: 0, description: One failure more than this fails the job.}
                retryLimitPer:
                  description: By default the job shares its limit. In the style patient, each replica always has its own.
                  type: string
                  enum: [Job, Replica]
                minSuccess: {type: integer, minimum: 1, description: So many Workers are enough. The others may fail.}
                parallelism: {type: integer, minimum: 1, description: The most pods that are live at once.}
                deadlineSeconds: {type: integer, minimum: 1, description: Counted from the last resumption.}
                ttlSeconds: {type: integer, minimum: 0}
                suspend: {type: boolean, description: A job with Kueue's queue label is suspended until it is admitted.}
                service: {type: boolean, description: A headless Service for its pods is made before any of them.}
                shutdown:
                  description: Its pods are stopped, and it fails. After Stop, its exit handlers run first.
                  type: string
                  enum: [Cancel, Stop]
                cleanupPolicy: {type: string, enum: [None, Running, All], default: Running}
            status: {type: object, x-kubernetes-preserve-unknown-fields: true}
