extends: rayjob
title: RayJob in HTTP mode (KubeRay v1.7)
contract:
  submitterGrace: 0
  sources: {submitterGrace: null}
job:
  manifest:
    spec: {submissionMode: HTTPMode, submitterPodTemplate: null}
workload: {submitter: null}
features: {submitter: null}
settings: {when: spec.submissionMode == 'HTTPMode'}
