"""Stands in for ElasticDL's Kubernetes client: a worker's pod is a process, with the command that the master gives."""

import os
import signal
import subprocess
import sys
import threading

from kubernetes import client

from planned_job import note_death

_KILLED = 128 + signal.SIGKILL


class LocalPods:
    def __init__(self, event_callback, **_):
        self._tell_master = event_callback

    def create_worker(self, worker_id, command, args, **_):
        threading.Thread(target=self._run, args=[worker_id, [*command, *args]], daemon=True).start()
        return _pod(worker_id, "Pending")

    def get_master_pod_name(self):
        return "master"

    def get_worker_service_address(self, worker_id):
        return f"worker-{worker_id}"

    def _do_nothing(self, *_, **__):
        return "none"

    # With one worker and no parameter server, nothing needs a service.
    create_worker_service = create_ftlib_consensus_service = patch_labels_to_pod = _do_nothing
    get_ps_service_address = get_collective_communicator_service_name = _do_nothing

    def _run(self, worker_id, command):
        self._tell_master({"type": "MODIFIED", "object": _pod(worker_id, "Running")})
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ.get("PATH", "")])  # noqa: PTH120
        status = subprocess.call(command, env={**os.environ, "PATH": path})
        code = 128 - status if status < 0 else status
        if code == _KILLED:
            note_death(worker_id)
        elif code:
            os._exit(code)  # a traceback: the driver is broken, and ElasticDL is not to blame
        self._tell_master({"type": "MODIFIED", "object": _pod(worker_id, "Failed" if code else "Succeeded", code)})


def _pod(worker_id, phase, exit_code=None):
    status = client.V1PodStatus(phase=phase)
    if exit_code:
        state = client.V1ContainerState(
            terminated=client.V1ContainerStateTerminated(exit_code=exit_code, reason="Error")
        )
        status.container_statuses = [
            client.V1ContainerStatus(name="worker", image="", image_id="", ready=False, restart_count=0, state=state)
        ]
    return client.V1Pod(kind="Pod", metadata=client.V1ObjectMeta(name=f"worker-{worker_id}"), status=status)
