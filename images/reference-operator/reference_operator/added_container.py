"""The style `added-container`: each pod gets a second container, as from a workflow engine, whose end it awaits."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.executor import Executor
from reference_operator.objects import Pod, Replica

ADDED = "wait"
_FOLDER = "/run/added-container"
# The program holds a lock for as long as it lives. The file stays, so even a program that ends at once is not missed.
_HOLD = """
import fcntl, os, sys
lock = os.open(sys.argv[1] + "/new", os.O_CREAT | os.O_WRONLY, 0o644)
fcntl.flock(lock, fcntl.LOCK_EX)
os.set_inheritable(lock, True)
os.rename(sys.argv[1] + "/new", sys.argv[1] + "/held")
os.execvp(sys.argv[2], sys.argv[2:])
"""
# As process 1 with no handler, it ignores SIGTERM.
_WAIT = """
import fcntl, os, sys, time
while not os.path.exists(sys.argv[1] + "/held"):
    time.sleep(0.1)
fcntl.flock(os.open(sys.argv[1] + "/held", os.O_RDONLY), fcntl.LOCK_SH)
"""


def commands(program: list[str], folder: str) -> tuple[list[str], list[str]]:
    """Of the main container, and of the one that ends after it. They share `folder`."""
    python = ["python3", "-I", "-S", "-c"]
    return [*python, _HOLD, folder, *program], [*python, _WAIT, folder]


class AddsAContainer(Executor):
    def new_pod(self, replica: Replica) -> Json:
        pod = super().new_pod(replica)
        spec, mount = pod["spec"], {"name": ADDED, "mountPath": _FOLDER}
        main = spec["containers"][0]
        main["command"], wait = commands(main["command"], _FOLDER)
        main.setdefault("volumeMounts", []).append(mount)
        shared = {key: main[key] for key in ("image", "imagePullPolicy", "securityContext") if key in main}
        spec["containers"].append({**shared, "name": ADDED, "command": wait, "volumeMounts": [mount]})
        spec.setdefault("volumes", []).append({"name": ADDED, "emptyDir": {}})
        return pod


class AwaitsTheAddedContainer(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        if pod.stopped or pod.exit_code is None:
            super().enter(pod, entry)
