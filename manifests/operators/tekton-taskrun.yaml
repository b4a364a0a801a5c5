extends: bases/tekton.yaml
title: Tekton TaskRun (v1.15)
resource: {kind: TaskRun, plural: taskruns}
roles:
  worker: {does: work, min: 1, max: 1}
contract: {source: &api docs/taskruns.md}
job:
  role: {labels: "{{ pod.metadata.labels }}"}
  manifest:
    metadata: {labels: "{{ roleList[0].labels }}"}  # its pod gets them
    spec: {taskSpec: "{{ roleList[0].task.taskSpec }}", podTemplate: "{{ roleList[0].run.podTemplate }}"}
features:
  restart-by-replacement: {source: *api, manifest: {spec: {retries: 6}}}
  retry-limit: {source: *api, manifest: {spec: {retries: "{{ retryLimit }}"}}}
  deadline: {source: *api, manifest: {spec: {timeout: "{{ deadline }}s"}}, notWith: [restart-by-replacement]}
  cancel: {source: *api, manifest: {spec: {status: TaskRunCancelled}}}
status:
  startTime: status.retriesStatus[0].startTime || status.startTime  # each attempt has its own
pods:
  job: metadata.labels."tekton.dev/taskRun"
  role: "'worker'"
  index: "`0`"
