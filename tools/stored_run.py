"""Record the run that the tests keep verifying, for the current version of the specification."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from conformance.reports.digests import SUMS, parse_sums
from conformance.rules.catalogue import SPECIFICATION_VERSION
from tools.docs import RELEASED

STORE = Path(__file__).parents[1] / "tests" / "reports" / "stored"
# Between them they hold most kinds of history entry, and each verdict but inconclusive.
_CASES = [
    "all-succeed[one-worker]",
    "scheduler-exits-early[before-a-worker-fails]",
    "operator-restart-after-completion[failed]",
    "status-conflict[succeeded]",
    "failed-batch-mid-task[middle]",
    "finished-child-is-collected",
]
_OPTIONS = ["--operator=reference", "--set=defect=scheduler-decides", "--cluster=embedded", "--timeout-scale=2", "-n0"]


def _anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
    return member


def main() -> int:
    if SPECIFICATION_VERSION in RELEASED:
        print(f"Specification {SPECIFICATION_VERSION} is released, so its stored run stays.", file=sys.stderr)
        return 1
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "conformance", "run", *_OPTIONS, *(f"--case={case}" for case in _CASES)]
        if (status := subprocess.run([*command, "--out=run"], cwd=scratch, check=False).returncode) != 1:
            print(f"The run should have caught its defect and exited 1, and it exited {status}.", file=sys.stderr)
            return 1
        folder = Path(scratch, "run")
        with tarfile.open(STORE / f"specification-{SPECIFICATION_VERSION}.tar.xz", "w:xz") as archive:
            for name in [SUMS, *parse_sums((folder / SUMS).read_text())]:
                archive.add(folder / name, f"run/{name}", filter=_anonymous)
    return 0


if __name__ == "__main__":
    sys.exit(main())
