"""DLRover's own local master, with its gRPC service observed, and a worker process beside it."""

import itertools
import os
import subprocess
import sys
import threading

from dlrover.python.common.constants import NodeEnv, NodeType
from dlrover.python.common.node import Node
from dlrover.python.master import local_master, main
from dlrover.python.master.node.event_callback import TaskRescheduleCallback
from dlrover.python.master.servicer import MasterServicer

from planned_job import finish, note, note_death, require_private_network, wake_when_finished

PORT = 50001  # the network is this process's own


def observe_service() -> None:
    """DLRover has no public hook for a task. Its public `get` and `report` see only serialised messages."""
    get_task, report_task_result = MasterServicer._get_task, MasterServicer._report_task_result

    def observed_get(self, node_type, node_id, request):
        task = get_task(self, node_type, node_id, request)
        if task.shard.end > task.shard.start:
            note("assignment", worker=node_id, task=task.task_id, start=task.shard.start, end=task.shard.end)
        return task

    def observed_report(self, request):
        note("task-report", task=request.task_id, outcome="failed" if request.err_message else "done")
        return report_task_result(self, request)

    MasterServicer._get_task, MasterServicer._report_task_result = observed_get, observed_report


def keep_a_worker(master: local_master.LocalJobMaster) -> None:
    """Stands in for Kubernetes. A death goes to the callback that the distributed master registers for it."""
    for number in itertools.count():
        env = {**os.environ, NodeEnv.DLROVER_MASTER_ADDR: f"127.0.0.1:{PORT}", NodeEnv.NODE_ID: str(number)}
        status = subprocess.call([sys.executable, "-m", "dlrover_driver.worker"], env=env)
        if status > 0:
            os._exit(status)  # a traceback: the driver is broken, and DLRover is not to blame
        if status < 0:
            note_death(number)
            TaskRescheduleCallback(master.task_manager).on_node_failed(Node(NodeType.WORKER, number), None)


class MasterWithWorker(local_master.LocalJobMaster):
    def prepare(self) -> None:
        super().prepare()
        wake_when_finished(local_master, self.task_manager)
        threading.Thread(target=keep_a_worker, args=[self], daemon=True).start()


require_private_network()
observe_service()
local_master.LocalJobMaster = MasterWithWorker
sys.argv[1:] = ["--platform=local", "--job_name=conformance", f"--port={PORT}"]
finish(main.main())
