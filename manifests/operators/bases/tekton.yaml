# What Tekton's runs share. Each step runs under an entrypoint that an init container copies in, so it needs a real node.
variables:
  webhookImage: null  # these three take the place of the release's images
  entrypointImage: null
  nopImage: null
resource: {apiVersion: tekton.dev/v1}
contract:
  cleanup: none
  retryRestarts: replica
  retryLimitPer: replica
  decidingContainers: main
  sources: {decidingContainers: docs/taskruns.md (sidecars are stopped once the steps have ended)}
job:
  role:
    task:
      taskSpec:
        steps:
          - >-
            {{ dict(container.items() | rejectattr(0, 'eq', 'resources'),
                    computeResources=container.resources | default({})) if container else none }}
    run:
      podTemplate: >-  # it has only these fields of a pod
        {{ dict(podSettings.items() | selectattr(0, 'in', ['nodeSelector', 'tolerations', 'affinity', 'volumes',
           'automountServiceAccountToken', 'enableServiceLinks', 'schedulerName', 'imagePullSecrets'])) }}
workload: {waitsForOperator: true}  # the entrypoint waits for an annotation
features:  # not `quota`: a denied pod is tried again only after a minute
  pending-pods: {source: &runs docs/taskruns.md (Monitoring execution status)}
  pod-loss: {source: *runs}
  invalid-specs: {source: the validating webhook}
  name-reuse: &conventions {source: Kubernetes API conventions (names and uids; concurrency control)}
  concurrent-writers: *conventions
  api-faults: {source: "kubernetes/community, contributors/devel/sig-api-machinery/controllers.md"}
status:
  conditions: status.conditions
  states:
    running: status.conditions[?type == 'Succeeded' && status == 'Unknown' && reason == 'Running']
    succeeded: status.conditions[?type == 'Succeeded' && status == 'True']
    failed: status.conditions[?type == 'Succeeded' && status == 'False']
  startTime: status.startTime
  completionTime: status.completionTime
  column: {name: Succeeded, succeeded: ["True"], failed: ["False"]}
  events: {succeeded: [Succeeded]}  # Failed also announces an error that is retried
install:
  manifests: https://infra.tekton.dev/tekton-releases/pipeline/previous/v1.15.0/release.yaml
  deployment: {namespace: tekton-pipelines, name: tekton-pipelines-controller}
  images:
    ghcr.io/tektoncd/pipeline/webhook-d4749e605405422fd87700164e31b2d1: "{{ webhookImage }}"
    ghcr.io/tektoncd/pipeline/entrypoint-bff0a22da108bc2f16c818c97641a296: "{{ entrypointImage }}"
    ghcr.io/tektoncd/pipeline/nop-8eac7c133edad5df719dc37b36b62482: "{{ nopImage }}"
  # Without leases, since a new process would wait a minute for those of a killed one.
  args: [-disable-ha, -kube-api-qps=100, -kube-api-burst=200]
