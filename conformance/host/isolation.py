"""Run a program in Linux namespaces of its own, where "all interfaces" is a private loopback. It needs no root.

A socket stays in the network in which it was made. So each relay listens on a socket from one side, and
connects on the other. The program keeps this process's id, and so its signals and its exit status.
"""

import ctypes
import json
import os
import re
import signal
import socket
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from conformance.host.relay import listen, relay
from conformance.host.sandbox import leave_the_network

_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_CLONE_NEWNS = 0x00020000
_RECURSIVE_BIND = 0x1000 | 0x4000
_ENTRY = "import sys; sys.path.insert(0, {!r}); from conformance.host.isolation import main; main()"


def wrap(
    command: list[str], *, outbound: int | None, inbound: tuple[int, int] | None, links: dict[str, str]
) -> list[str]:
    """The program reaches this machine's loopback port `outbound`. `inbound` leads from a port here to one of its own.

    With `links`, it gets a /tmp of its own in which each key is a link to its value.
    """
    entry = _ENTRY.format(str(Path(__file__).parents[2]))
    return [sys.executable, "-I", "-S", "-c", entry, json.dumps([outbound, inbound, links]), *command]


@cache
def obstacle() -> str | None:
    """Why this machine cannot isolate a program; None if it can."""
    if sys.platform != "linux":
        return "only Linux has network namespaces"
    trial = wrap([sys.executable, "-I", "-S", "-c", ""], outbound=None, inbound=None, links={"/tmp/trial": "/"})
    done = subprocess.run(trial, capture_output=True, text=True, errors="replace", check=False)
    if not done.returncode:
        return None
    with suppress(OSError):
        if int(_APPARMOR_SWITCH.read_bytes()):
            return (
                "AppArmor restricts user namespaces, as on Ubuntu from 24.04; "
                "`sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0` allows them"
            )
    return done.stderr.strip().rpartition("\n")[2] or "the trial failed"


def main() -> None:
    outbound, inbound, links = json.loads(sys.argv[1])
    command = sys.argv[2:]
    try:
        entrance = listen(inbound[0]) if inbound else None
        ours, theirs = socket.socketpair()
        if outbound:
            _fork(lambda: _relay_outwards(theirs, outbound, close=[ours, entrance]))
        leave_the_network()
        if outbound:
            with listen(outbound) as way_out:
                socket.send_fds(ours, [b"."], [way_out.fileno()])
        if entrance:
            _fork(lambda: relay(entrance, lambda: inbound[1]))
        if links:
            _make_private_tmp(links, " ".join([*command, *links.values(), *os.environ.values()]))
        os.execv(command[0], command)
    except OSError as error:
        sys.exit(f"cannot isolate a program: {error}")


def _fork(work: Callable[[], None]) -> None:
    """The child ends with its process group, and serves for as long as the program takes over a SIGTERM."""
    if os.fork() == 0:
        try:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            work()
        finally:
            os._exit(0)


def _relay_outwards(channel: socket.socket, port: int, close: list[socket.socket | None]) -> None:
    for each in filter(None, close):
        each.close()
    for descriptor in socket.recv_fds(channel, 1, 1)[1]:
        relay(socket.socket(fileno=descriptor), lambda: port)


def _make_private_tmp(links: dict[str, str], mentions: str) -> None:
    """Whatever the command or its environment names in the real /tmp stays in reach."""
    names = set(re.findall(r"/tmp/([^/:\s]+)", mentions)) - {Path(link).parts[2] for link in links}
    _call("unshare", _CLONE_NEWNS)
    kept = {path: os.open(path, os.O_PATH) for name in names if (path := Path("/tmp", name)).exists()}
    _call("mount", b"tmpfs", b"/tmp", b"tmpfs", ctypes.c_ulong(0), None)
    for path, descriptor in kept.items():
        original = Path(f"/proc/self/fd/{descriptor}")
        path.mkdir() if original.is_dir() else path.touch()
        _call("mount", bytes(original), bytes(path), None, ctypes.c_ulong(_RECURSIVE_BIND), None)
    for link, target in links.items():
        Path(link).parent.mkdir(parents=True, exist_ok=True)
        Path(link).symlink_to(target)


def _call(name: str, *arguments: object) -> None:
    if getattr(ctypes.CDLL(None, use_errno=True), name)(*arguments):
        raise OSError(f"{name}: {os.strerror(ctypes.get_errno())}")
