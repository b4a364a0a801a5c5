"""The style `added-container`: each pod gets a second container, as from a workflow engine, whose end it awaits."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.executor import Executor
from reference_operator.objects import Pod, Replica

ADDED = "wait"
# It ends once the main container's port has closed. As process 1 with no handler, it ignores SIGTERM.
_PROGRAM = """
import socket, sys, time
def is_open():
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", int(sys.argv[1]))) == 0
for wanted in (True, False):
    while is_open() != wanted:
        time.sleep(0.1)
"""


class AddsAContainer(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        containers = pod["spec"]["containers"]
        main = containers[0]
        port = next((each["value"] for each in main.get("env", []) if each["name"] == "WORKLOAD_PORT"), "8080")
        shared = {key: main[key] for key in ("image", "imagePullPolicy", "securityContext") if key in main}
        containers.append({**shared, "name": ADDED, "command": ["python3", "-c", _PROGRAM, port]})
        return pod


class AwaitsTheAddedContainer(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.stopped or pod.exit_code is None:
            super().enter(pod, entry)
