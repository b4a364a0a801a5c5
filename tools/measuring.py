"""Run the command as a user would, and note what it cost."""

import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from conformance.model.base import Json

# A machine that cannot pull kind's default images names its own.
KIND = [
    "--cluster=kind",
    *(
        f"--{k}-image={os.environ[name]}"
        for k in ("node", "base")
        if (name := f"OFFLINE_{k.upper()}_IMAGE") in os.environ
    ),
]
EMBEDDED = ["--cluster=embedded"]
_SAMPLE_SECONDS = 1


@dataclass(frozen=True)
class Measurement:
    seconds: float
    peak_megabytes: float  # 0 unless it was asked for
    report: Json

    @property
    def verdicts(self) -> Counter[str]:
        return Counter(case["verdict"] for case in self.report["cases"])


def run_suite(
    arguments: Sequence[str], out: Path | None = None, *, with_memory: bool = False, source: Path | None = None
) -> Measurement:
    with tempfile.TemporaryDirectory() as scratch:
        folder, started = out or Path(scratch), time.monotonic()
        command = [sys.executable, "-m", "conformance", "run", f"--out={folder}", *arguments]
        process = subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=source)  # which Python imports from first
        samples = [0.0]

        def sample() -> None:
            while with_memory and process.poll() is None:
                samples.append(_megabytes(process.pid))
                time.sleep(_SAMPLE_SECONDS)

        threading.Thread(target=sample, daemon=True).start()
        if process.wait() == 2:
            sys.exit(f"This judged nothing: {' '.join(command)}")
        return Measurement(time.monotonic() - started, max(samples), json.loads((folder / "report.json").read_text()))


def _megabytes(pid: int) -> float:
    """The proportional set size of a process and its descendants, so that shared pages count once."""
    total = 0.0
    with suppress(OSError, StopIteration):
        rollup = Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines()
        total = int(next(line for line in rollup if line.startswith("Pss:")).split()[1]) / 1024
    for task in Path(f"/proc/{pid}/task").glob("*"):
        with suppress(OSError):
            total += sum(_megabytes(int(child)) for child in (task / "children").read_text().split())
    return total
