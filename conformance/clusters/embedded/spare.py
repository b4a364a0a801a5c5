"""`--keep`: a run leaves an unused control plane for the next, so that no run meets what another has done.

A keeper process owns it. The keeper serves the first run that connects, and ends when that run hangs up.
"""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from conformance.clusters.embedded.control_plane import ControlPlane
from conformance.clusters.embedded.programs import NAMES
from conformance.errors import SetupError
from conformance.host.workspace import Workspace
from conformance.kube.client import Endpoint
from conformance.model.timeouts import EMBEDDED

_MINUTES_KEPT = 60


class Spare:
    """A control plane that this run has taken. Raises OSError or ValueError if another run was quicker."""

    def __init__(self, address: Path, seconds: float) -> None:
        self._connection = socket.socket(socket.AF_UNIX)
        self._connection.settimeout(seconds)
        self._answers = self._connection.makefile("rb")
        self._asking = threading.Lock()
        try:
            self._connection.connect(str(address))
            self.endpoint = Endpoint(**self._ask())
        except BaseException:
            self.close()
            raise

    def check_alive(self) -> None:
        try:
            failure = self._ask()
        except (OSError, ValueError) as error:
            raise SetupError("The process that keeps the control plane has ended.") from error
        if failure:
            raise SetupError(failure)

    def close(self) -> None:
        self._answers.close()
        self._connection.close()

    def _ask(self) -> Any:
        with self._asking:
            self._connection.sendall(b"?")
            return json.loads(self._answers.readline())


def waiting() -> list[Path]:
    """A link to each keeper's socket."""
    return sorted(_links().glob("*"))


def take(programs: Path, seconds: float) -> Spare | None:
    for link in waiting():
        if link.stem == _name(programs):
            with suppress(OSError, ValueError, SetupError), ExitStack() as undo:
                spare = Spare(_claim(link), seconds)
                undo.callback(spare.close)
                spare.check_alive()
                undo.pop_all()
                return spare
    return None


def dismiss(link: Path) -> None:
    with suppress(OSError), socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(_claim(link)))


def leave(programs: Path, minor: int) -> None:
    """Returns once the next run can find it, which is before it is ready."""
    keeper = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, programs, str(minor)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        start_new_session=True,
    )
    assert keeper.stdout
    with keeper.stdout:
        print(keeper.stdout.readline().strip() or "No control plane could be kept.", file=sys.stderr)
    threading.Thread(target=keeper.wait, daemon=True).start()


def _links() -> Path:
    return user_state_path("job-conformance") / "spares"


def _name(programs: Path) -> str:
    return programs.parent.name


def _claim(link: Path) -> Path:
    address = link.readlink()
    link.unlink()
    # Since a reboot, somebody else may have made a folder of that name.
    if address.parent.lstat().st_uid != os.getuid():
        raise PermissionError(address)
    return address


def _keep(programs: Path, minor: int) -> None:
    link = _links() / f"{_name(programs)}.{secrets.token_hex(3)}"
    with closing(Workspace()) as workspace, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address := str(workspace.path / "keeper"))
        listener.listen()
        listener.settimeout(_MINUTES_KEPT * 60)
        try:
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(address)
        except OSError as error:
            return print(f"No control plane could be kept: {error.filename}: {error.strerror}.", flush=True)
        try:
            print(f"A control plane is kept for {_MINUTES_KEPT} minutes. `job-conformance clean` stops it.", flush=True)
            control_plane = ControlPlane(workspace, {name: programs / name for name in NAMES}, minor)
            endpoint = control_plane.start(EMBEDDED)
            connection, _ = listener.accept()
        finally:
            link.unlink(missing_ok=True)
        return _serve(connection, control_plane, endpoint)


def _serve(connection: socket.socket, control_plane: ControlPlane, endpoint: Endpoint) -> None:
    def answer(value: object) -> None:
        connection.sendall(json.dumps(value).encode() + b"\n")

    connection.recv(1)
    answer({"server": endpoint.server, "ca_file": endpoint.ca_file, "authorization": endpoint.authorization})
    while connection.recv(1):
        try:
            control_plane.check_alive()
            answer(None)
        except SetupError as failure:
            answer(str(failure))


if __name__ == "__main__":
    _keep(Path(sys.argv[1]), int(sys.argv[2]))
