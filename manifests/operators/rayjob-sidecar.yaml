extends: rayjob
title: RayJob in sidecar mode (KubeRay v1.7)
job:
  manifest:
    spec: {submissionMode: SidecarMode, submitterPodTemplate: null}
workload:
  submitter:
    container: ray-job-submitter
    workId: spec.containers[].env[] | [?name == 'RAY_JOB_SUBMISSION_ID'] | [0].value
features:
  loss-is-final: {source: "https://github.com/ray-project/kuberay/pull/4234"}
settings: {when: spec.submissionMode == 'SidecarMode'}
