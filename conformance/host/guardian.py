"""Outlives a run just long enough to end its processes and delete its folder, however the run ended.

Run as a script with the folder as its argument. Each line of stdin is +PGID or -PGID.
"""

import contextlib
import os
import shutil
import signal
import sys
import time


def start_time(pid: int) -> bytes | None:
    """None if there is no such process, or no /proc."""
    with contextlib.suppress(OSError), open(f"/proc/{pid}/stat", "rb") as file:  # noqa: PTH123 - pathlib is slow to import
        return file.read().rpartition(b")")[2].split()[19]
    return None


def main() -> None:
    groups: dict[int, bytes | None] = {}
    for line in sys.stdin:
        if line[0] == "+":
            groups[int(line[1:])] = start_time(int(line[1:]))
        else:
            groups.pop(int(line[1:]), None)
    for group, started in groups.items():
        # With the run dead, a leader that had ended is reaped by another, and its id may pass on.
        if start_time(group) in (started, None):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
    for _ in range(20):
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        if not os.path.exists(sys.argv[1]):  # noqa: PTH110 - pathlib is slow to import
            break
        time.sleep(0.05)  # a dying process was still writing


if __name__ == "__main__":
    main()
