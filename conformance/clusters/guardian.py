"""Outlives a run just long enough to end its processes and delete its folder, however the run ended.

Run as a script with the folder as its argument. Each line of stdin is +PGID or -PGID.
"""

import contextlib
import os
import shutil
import signal
import sys
import time


def main() -> None:
    groups: set[int] = set()
    for line in sys.stdin:
        (groups.add if line[0] == "+" else groups.discard)(int(line[1:]))
    for group in groups:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(group, signal.SIGKILL)
    for _ in range(20):
        shutil.rmtree(sys.argv[1], ignore_errors=True)
        if not os.path.exists(sys.argv[1]):  # noqa: PTH110 - pathlib is slow to import
            break
        time.sleep(0.05)  # a dying process was still writing


if __name__ == "__main__":
    main()
