extends: reference
title: The reference operator, following work that reports over HTTP
roles:
  Worker: {min: 1, max: 1, hostsWork: true}
contract: {reactionTime: 1}
workload:
  api:
    port: 8700
    portName: work
    states: {running: busy, succeeded: done, failed: broken, stopped: cancelled}
    submit: {request: POST /work, idField: id, answer: {state: $state}}
    get: {request: GET /work/$id, answer: {state: $state}}
features:
  work-api: {source: images/reference-operator/reference_operator/hosted_work.py}
  restart-in-place: null
  retryable-exit-codes: null
  sidecars: null
  main-container-decides: null
  pod-collection: null
  resize: null
  dependencies: null
  exit-handler: null
  stop: null
  start-order: null
  invalid-specs: null
install:
  args: ["--defect={{ defect }}", --style=http]
