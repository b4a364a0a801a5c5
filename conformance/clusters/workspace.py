"""A run's private folder and its child processes. Neither outlives the run."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from conformance.errors import SetupError
from conformance.model.text import printable

# Unix socket paths end at about 100 bytes, and those in the folder add up to 60.
_LONGEST_TEMP_ROOT = 24
_LOG_TAIL_BYTES = 4000


def tail(text: str, lines: int = 15) -> str:
    shown = printable("\n".join(line.rstrip("\r") for line in text.split("\n"))).strip().splitlines()
    return "\n".join("    " + line[:300] for line in shown[-lines:]) or "    (nothing)"


class Process:
    def __init__(self, name: str, popen: subprocess.Popen[bytes], log: Path, workspace: "Workspace") -> None:
        self.name = name
        self.pid = popen.pid
        self.log = log
        self._popen = popen
        self._workspace = workspace

    def exit_status(self) -> int | None:
        """Negative for a signal; None while it runs."""
        return self._popen.poll()

    def wait(self) -> int:
        return self._popen.wait()

    def log_text(self, most_bytes: int = _LOG_TAIL_BYTES) -> str:
        with self.log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - most_bytes))
            return file.read().decode(errors="replace")

    def check_alive(self) -> None:
        if (status := self.exit_status()) is not None:
            raise SetupError(f"{self.name} {describe_exit(status)}. The end of its log:\n{tail(self.log_text())}")

    def stop(self, first: signal.Signals = signal.SIGKILL, grace: float = 10) -> None:
        """Signal it, and then kill whatever is left of its process group."""
        if self.exit_status() is None and first is not signal.SIGKILL:
            self._signal_group(first)
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(grace)
        if self._workspace.release(self):
            self._signal_group(signal.SIGKILL)
        self._popen.wait()

    def _signal_group(self, number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)


class Workspace:
    def __init__(self) -> None:
        root = tempfile.gettempdir()
        short_root = root if len(os.fsencode(root)) <= _LONGEST_TEMP_ROOT else "/tmp"
        self.path = Path(tempfile.mkdtemp(prefix="jc-", dir=short_root))  # mode 0700
        self._processes: list[Process] = []
        self._lock = threading.Lock()
        self._closed = False
        self._guardian = subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).with_name("guardian.py")), str(self.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            start_new_session=True,
        )

    def folder(self, name: str) -> Path:
        (self.path / name).mkdir(exist_ok=True, parents=True)
        return self.path / name

    def spawn(self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> Process:
        """Start a process in a group of its own, so that Ctrl-C reaches it only through us."""
        log = self.folder("logs") / f"{name.replace(' ', '-')}.log"
        with self._lock, log.open("ab") as output:
            if self._closed:
                raise SetupError(f"The run is over, so {name} is not started.")
            try:
                popen = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=subprocess.STDOUT,
                    cwd=self.path,
                    env={**os.environ, "TMPDIR": str(self.folder("tmp")), **(env or {})},
                    start_new_session=True,
                )
            except OSError as error:
                raise SetupError(f"Cannot start {name} ({command[0]}): {error.strerror}.") from error
            process = Process(name, popen, log, self)
            self._processes.append(process)
            self._tell_guardian(f"+{process.pid}")
        return process

    def run(self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None) -> None:
        """Run a command to its end, or until we are interrupted."""
        with self.running(name, command, env):
            pass

    @contextmanager
    def running(
        self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None
    ) -> Iterator[Process]:
        """Like `run`, while the block does other work. If the block fails, the command is ended."""
        process = self.spawn(name, command, env)
        try:
            yield process
            if status := process.wait():
                line = shlex.join(map(str, command))
                raise SetupError(
                    f"`{line}` {describe_exit(status)}. The end of its output:\n{tail(process.log_text())}"
                )
        finally:
            process.stop()

    def release(self, process: Process) -> bool:
        """Stop answering for a process. True the first time, while its group id cannot have been reused."""
        with self._lock:
            if process not in self._processes:
                return False
            self._processes.remove(process)
            self._tell_guardian(f"-{process.pid}")
            return True

    def close(self) -> None:
        with self._lock:
            self._closed = True
        for process in reversed(self._processes[:]):
            process.stop()
        if self._guardian.stdin:
            self._guardian.stdin.close()
        self._guardian.wait()

    def _tell_guardian(self, line: str) -> None:
        if self._guardian.stdin:
            with suppress(OSError, ValueError):
                self._guardian.stdin.write(f"{line}\n".encode())


def describe_exit(status: int) -> str:
    return f"exited with status {status}" if status >= 0 else f"was ended by {signal.Signals(-status).name}"
