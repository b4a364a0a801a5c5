extends: reference
title: The reference operator, letting each replica run to its own end
contract: {failure: after-all-end, evictionMayFail: true, retryLimitPer: null}
install:
  args: ["--defect={{ defect }}", --style=patient]
features:
  loss-is-final: {source: manifests/reference/crd.yaml}
