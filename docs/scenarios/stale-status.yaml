summary: A worker succeeds while the operator cannot see its own status writes.
rules: [finished-work-is-not-rerun]
steps:
  - {do: submit}
  - {do: hold-watch, watch: job}
  - {do: exit, replica: worker 1}
