title: DLRover's dynamic data sharding
roles:
  worker: {does: work}
contract:
  source: &sharding dlrover/python/master/shard, in the package
features:
  task-accounting: {source: *sharding}
tasks:
  packages:
    python: "3.11.17"
    requirements: ../../images/task-drivers/dlrover_driver/requirements.txt
    underTest: [dlrover]
  command: ["{{ python }}", -m, dlrover_driver]
  env:
    PYTHONPATH: "{{ images }}/task-drivers"
    PYTHONDONTWRITEBYTECODE: "1"
    DLROVER_EVENT_FILE_DIR: events  # in the driver's own folder, not in /tmp/dlrover
