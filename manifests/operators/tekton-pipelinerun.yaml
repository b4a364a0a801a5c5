# Each worker is a task of one pipeline. The run's own status has no state for each task.
extends: bases/tekton.yaml
title: Tekton PipelineRun (v1.15)
resource: {kind: PipelineRun, plural: pipelineruns}
roles:
  worker: {does: work}
contract:
  source: &pipelines docs/pipelines.md
  failure: after-all-end
  runningMeans: deployed
job:
  ownRoles: true
  role:
    task: {name: "{{ role }}", taskSpec: {metadata: "{{ pod.metadata }}"}}
    run: {pipelineTaskName: "{{ role }}"}
  manifest:
    spec:
      pipelineSpec: {tasks: "{{ roleList | map(attribute='task') | list }}"}
      taskRunSpecs: "{{ (roleList + ([exitHandler] if exitHandler else [])) | map(attribute='run') | list }}"
features:
  dependencies: {source: *pipelines, role: {task: {runAfter: "{{ dependsOn }}"}}}
  exit-handler: {source: *pipelines, manifest: {spec: {pipelineSpec: {finally: ["{{ exitHandler.task }}"]}}}}
  restart-by-replacement: {source: *pipelines, role: {task: {retries: 6}}}
  retry-limit: {source: *pipelines, role: {task: {retries: "{{ retryLimit }}"}}}
  deadline: {source: &runs docs/pipelineruns.md, manifest: {spec: {timeouts: {pipeline: "{{ deadline }}s"}}}}
  cancel: {source: *runs, manifest: {spec: {status: Cancelled}}}
  stop: {source: *runs, manifest: {spec: {status: CancelledRunFinally}}}
pods:
  job: metadata.labels."tekton.dev/pipelineRun"
audit:
  steps:  # the status holds the pipeline that ran, also one that the spec only refers to
    steps: "status.pipelineSpec.[tasks, finally][].{name: name, awaits: runAfter}"
    ofPod: metadata.labels."tekton.dev/pipelineTask"
    settings: "[keys(spec), status.pipelineSpec.[tasks, finally][][].keys(@)][][]"
    harmless: [description, displayName, name, params, pipelineRef, pipelineSpec, runAfter, taskRef, taskRunSpecs,
      taskRunTemplate, taskSpec, timeout, timeouts, workspaces]
