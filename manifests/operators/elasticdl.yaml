title: ElasticDL's task dispatcher
roles:
  worker: {does: work}
contract:
  source: &dispatcher elasticdl/python/master/task_dispatcher.py, in the package
features:
  task-accounting: {source: *dispatcher}
tasks:
  packages:
    python: "3.7.12"
    requirements: ../../images/task-drivers/elasticdl_driver/requirements.txt
    underTest: [elasticdl, tensorflow]
  command: ["{{ python }}", -m, elasticdl_driver]
  env:
    PYTHONPATH: "{{ images }}/task-drivers:{{ images }}/task-drivers/elasticdl_driver/stand_ins"
    PYTHONDONTWRITEBYTECODE: "1"
    TF_CPP_MIN_LOG_LEVEL: "2"
