"""Start a run in a folder of its own, and find whatever it leaves behind."""

import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

SECONDS_OF_SILENCE = 300

needs_namespaces = pytest.mark.skipif(
    sys.platform != "linux" or subprocess.run(["unshare", "-Urn", "true"], capture_output=True).returncode != 0,
    reason="this machine allows no unprivileged user namespace",
)


def _start_order(pid):
    with suppress(OSError):
        return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19]), pid
    return float("inf"), pid


class Run:
    def __init__(self, verb, arguments, folder, temp, env):
        self.temp = temp
        self.out = folder / "out"
        self._mark = f"RUN_UNDER_TEST={secrets.token_hex(8)}"
        self.process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                *(["pytest"] if verb == "pytest" else ["conformance", verb]),
                f"--out={self.out}",
                *arguments,
            ],
            cwd=folder,
            env={**os.environ, "TMPDIR": str(temp), **dict([self._mark.split("=")]), **env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        self.output = ""

    def await_line(self, text):
        for line in self.process.stdout:
            self.output += line
            if text in line:
                return
        raise AssertionError(f"the run ended without printing {text!r}:\n{self.output}")

    def end(self):
        """A busy machine makes a run longer, so only one that has gone silent is given up."""
        printed = None
        while True:
            try:
                self.output += self.process.communicate(timeout=SECONDS_OF_SILENCE)[0]
            except subprocess.TimeoutExpired as waited:
                if waited.output == printed:
                    pytest.fail(f"the run hangs:\n{self.output}{(printed or b'').decode()}")
                printed = waited.output
            else:
                return self.process.returncode

    def processes(self):
        """Command lines by process id. Workloads get an environment of their own, which names the folder."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                environment = (folder / "environ").read_bytes().decode(errors="replace")
                if self._mark in environment or f"={self.temp}/" in environment:
                    found[int(folder.name)] = (folder / "cmdline").read_bytes().decode().replace("\0", " ")
        return found

    def pids_of(self, program):
        """In the order in which they started."""
        return sorted((pid for pid, line in self.processes().items() if program in line), key=_start_order)

    def pid_of(self, program):
        return self.pids_of(program)[0]

    def leftovers(self, patience=20):
        deadline = time.monotonic() + patience
        while (left := [*self.processes().values(), *self.temp.iterdir()]) and time.monotonic() < deadline:
            time.sleep(0.1)
        return left


@contextmanager
def started(folder, *arguments, env=None, verb="run"):
    temp = Path(tempfile.mkdtemp(prefix="t", dir="/tmp"))  # a long path would be passed over
    run = Run(verb, arguments, folder, temp, env or {})
    try:
        yield run
    finally:
        run.process.kill()
        run.process.communicate()
        shutil.rmtree(temp, ignore_errors=True)
