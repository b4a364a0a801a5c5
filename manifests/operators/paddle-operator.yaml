# PaddleFlow's own operator. Kubeflow's PaddleJob has the profile paddlejob.
title: PaddleJob (PaddleFlow paddle-operator v0.3)
variables:
  crdManifests: https://raw.githubusercontent.com/PaddleFlow/paddle-operator/v0.3.5/deploy/v1/crd.yaml
resource: {apiVersion: batch.paddlepaddle.org/v1, kind: PaddleJob, plural: paddlejobs}
roles:
  ps: {does: support}
  worker: {does: work}
contract:
  source: &api api/v1/paddlejob_types.go and docs/user-guide.md
  successWaitsForSupport: true
  cleanup: {succeeded: all, failed: none}
  sources:
    successWaitsForSupport: controllers/paddlejob_helper.go (getPaddleJobPhase)
job:
  container: paddle
  manifest:
    spec: "{{ rolesByName }}"
  role: {replicas: "{{ replicas }}", template: "{{ pod }}"}
features:
  cleanup-none: {source: *api, manifest: {spec: {cleanPodPolicy: Never}}}
  cleanup-all: {source: *api, manifest: {spec: {cleanPodPolicy: Always}}}
  restart-in-place:
    source: &template docs/user-guide.md (ps and worker hold any pod template)
    pod: {spec: {restartPolicy: OnFailure}}
  sidecars: {source: *template}
  pending-pods: {source: *api}
  pod-loss: &desired {source: api/v1/paddlejob_types.go (the spec is the desired state)}
  quota: *desired
  large-jobs: *desired
  resize: {source: controllers/paddlejob_controller.go (pods beyond `replicas` are deleted)}
  blocked-reason: {source: controllers/paddlejob_controller.go (Create Events)}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
pods:
  job: metadata.ownerReferences[0].name
  role: metadata.labels."paddle-res-type"
  index: spec.containers[0].env[?name == 'PADDLE_TRAINER_ID'] | [0].value
status:
  states:
    running: status.phase == 'Running'
    succeeded: status.phase == 'Completed'
    failed: status.phase == 'Failed'
  counts:
    active: status.{{ role }}.running
    succeeded: status.{{ role }}.succeeded
    failed: status.{{ role }}.failed
  startTime: status.startTime
  completionTime: status.completionTime
  column: {name: Status, succeeded: [Completed], failed: [Failed]}
settings:
  leftOut: [cleanPodPolicy, schedulingPolicy]
audit:
  betweenWrites: "!(status.completionTime)"  # it is set by the write after the verdict
install:
  manifests: https://raw.githubusercontent.com/PaddleFlow/paddle-operator/v0.3.5/deploy/v1/operator.yaml
  prerequisites:
    - {name: crd, manifests: "{{ crdManifests }}"}
  process:
    command: ["{{ binary }}", --metrics-bind-address=0, --health-probe-bind-address=0]
  deployment: {namespace: paddle-system, name: paddle-controller-manager}
  leaderLock: {resource: configmapsleases, namespace: paddle-system, name: b2a304f2.paddlepaddle.org}
