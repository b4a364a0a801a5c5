summary: The pod of a worker that was killed is collected as soon as the operator can have seen it.
job: {workers: 1}
steps:
  - {do: submit}
  - {do: exit, replica: worker 0, code: 137}
  - {do: collect-pod, replica: worker 0}
