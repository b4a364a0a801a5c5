extends: reference-http
title: The reference operator, with a pod that submits the work
job:
  manifest:
    spec: {submitter: "{{ submitterPod }}"}
workload:
  submitter: {workId: metadata.annotations."work-id"}
features:
  submitter: {source: manifests/reference/crd.yaml}
