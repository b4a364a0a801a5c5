"""Forks a workload for each container, at a tenth of the cost of a new interpreter.

Run as a script, with the workload's folder as its argument and a folder in WORKLOAD_SOCKETS. Each line of stdin is
`start NAME MEMORY_LIMIT [VARIABLE=HEX...]` or `signal NAME NUMBER`. Each line of stdout is `NAME EXIT_STATUS`.
"""

import importlib
import os
import resource
import select
import signal
import sys


def serve() -> tuple[str, int] | None:
    """Returns a name and a memory limit in each fork, and None once stdin has ended."""
    lifeline, held_open = os.pipe()  # a workload ends when its stdin does
    child_ended, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    names: dict[int, str] = {}  # by process id, which stays ours until we have waited for it
    pending = b""
    while True:
        if child_ended in select.select([0, child_ended], [], [])[0]:
            os.read(child_ended, 4096)
            while names and (ended := os.waitpid(-1, os.WNOHANG))[0]:
                os.write(1, f"{names.pop(ended[0])} {os.waitstatus_to_exitcode(ended[1])}\n".encode())
            continue
        if not (more := os.read(0, 4096)):
            for pid in names:
                os.kill(pid, signal.SIGKILL)
                os.waitpid(pid, 0)
            return None
        *lines, pending = (pending + more).split(b"\n")
        for order, name, number, *variables in (line.decode().split() for line in lines):
            if order == "signal":
                for pid in (pid for pid, each in names.items() if each == name):
                    os.kill(pid, int(number))
            elif pid := os.fork():
                names[pid] = name
            else:
                signal.set_wakeup_fd(-1)
                os.close(held_open)
                os.dup2(lifeline, 0)
                os.close(1)
                for key, _, value in (each.partition("=") for each in variables):
                    os.environ[key] = bytes.fromhex(value).decode()
                return name, int(number)


def main() -> None:
    sys.path.insert(0, sys.argv[1])
    workload = importlib.import_module("workload")
    if container := serve():
        name, memory_limit = container
        if memory_limit and sys.platform == "linux":
            resource.setrlimit(resource.RLIMIT_AS, (memory_limit, memory_limit))
        os.environ["WORKLOAD_SOCKET"] = f"{os.environ['WORKLOAD_SOCKETS']}/{name}"
        workload.main()


if __name__ == "__main__":
    main()
