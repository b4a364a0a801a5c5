extends: reference
title: The reference operator, with Servers that the Worker's program creates
roles:
  Server: {fatal: false, usual: true, createdBy: Worker}
  Worker: {min: 1, max: 1}
workload:
  creates:
    Server:
      template: spec.roles.Server.template
      labels:
        reference.job-conformance.test/role: Server
        reference.job-conformance.test/index: "{{ index }}"
        reference.job-conformance.test/attempt: "0"
      copiedLabels: [reference.job-conformance.test/job-name]
      owner: job
features:
  resize: null
  dependencies: null
  exit-handler: null
  stop: null
  start-order: null
  invalid-specs: null
install:
  args: ["--defect={{ defect }}", --style=driver]
