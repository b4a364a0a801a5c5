"""ElasticDL's own master, with its gRPC service observed. It starts ElasticDL's own worker."""

import math
import random
import sys
from pathlib import Path

from elasticdl.proto import elasticdl_pb2
from elasticdl.python.common import k8s_client
from elasticdl.python.master import main, master
from elasticdl.python.master.servicer import MasterServicer

from elasticdl_driver.local_pods import LocalPods
from planned_job import PLAN, finish, note, require_private_network, wake_when_finished


class ObservedServicer(MasterServicer):
    """The task that ends a training carries no work, and is left out."""

    def __init__(self, minibatch_size, task_d, **others):
        super().__init__(minibatch_size, task_d, **others)
        self._training = set()
        wake_when_finished(master, task_d)

    def get_task(self, request, context):
        task = super().get_task(request, context)
        if task.shard_name and task.type == elasticdl_pb2.TRAINING:
            self._training.add(task.task_id)
            note("assignment", worker=request.worker_id, task=task.task_id, start=task.start, end=task.end)
        return task

    def report_task_result(self, request, context):
        if request.task_id in self._training:
            note("task-report", task=request.task_id, outcome="failed" if request.err_message else "done")
        return super().report_task_result(request, context)


require_private_network()
master.MasterServicer = ObservedServicer
k8s_client.Client = LocalPods
random.seed(0)  # the master shuffles its tasks, and a failure should name the same records each time
options = {
    "job_name": "conformance",
    "image_name": "none",
    "worker_image": "none",
    "model_zoo": Path(__file__).with_name("zoo"),
    "model_def": "records.model",
    "training_data": "records",
    "distribution_strategy": "AllreduceStrategy",
    "num_workers": 1,
    "num_ps_pods": 0,
    "minibatch_size": PLAN["batchSize"],
    "num_minibatches_per_task": math.ceil(PLAN["taskSize"] / PLAN["batchSize"]),
}
sys.argv[1:] = [f"--{name}={value}" for name, value in options.items()]
finish(main.main())
