"""A run's private folder and its child processes. Neither outlives the run."""

import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from conformance.errors import SetupError
from conformance.host.environment import inherited_environment
from conformance.host.log_tail import LogTail
from conformance.model.text import printable

# Unix socket paths end at about 100 bytes, and those in the folder add up to 60.
_LONGEST_TEMP_ROOT = 24
_LOG_TAIL_BYTES = 4000


def tail(text: str, lines: int = 15) -> str:
    shown = printable("\n".join(line.rstrip("\r") for line in text.split("\n"))).strip().splitlines()
    return "\n".join("    " + line[:300] for line in shown[-lines:]) or "    (nothing)"


class Process:
    """The leader of a process group. Its id, and so the group's, is ours until it is reaped: that comes last."""

    def __init__(self, name: str, popen: subprocess.Popen[bytes], log: Path | LogTail, workspace: "Workspace") -> None:
        self.name = name
        self.pid = popen.pid
        self._log = log
        self._popen = popen
        self._workspace = workspace
        self._reaping = threading.Lock()

    def exit_status(self) -> int | None:
        """Negative for a signal; None while it runs."""
        return self._reap() if self._has_ended(os.WNOHANG) else None

    def wait(self) -> int:
        self._has_ended(0)
        return self._reap()

    def log_text(self, most_bytes: int = _LOG_TAIL_BYTES) -> str:
        if isinstance(self._log, LogTail):
            return self._log.read(most_bytes).decode(errors="replace")
        with self._log.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - most_bytes))
            return file.read().decode(errors="replace")

    def check_alive(self) -> None:
        if (status := self.exit_status()) is not None:
            raise SetupError(f"{self.name} {describe_exit(status)}. The end of its log:\n{tail(self.log_text())}")

    def stop(self, first: signal.Signals = signal.SIGKILL, grace: float = 10) -> None:
        """Signal it, and then kill whatever is left of its process group."""
        if first is not signal.SIGKILL:
            with self._reaping:
                self._signal_group(first)
            end = time.monotonic() + grace
            while not self._has_ended(os.WNOHANG) and time.monotonic() < end:
                time.sleep(0.005)
        self._reap()

    def _has_ended(self, flags: int) -> bool:
        if self._popen.returncode is not None:
            return True
        if not hasattr(os, "waitid"):  # macOS before Python 3.13 can only reap, and then its group is left alone
            return (self._popen.poll() if flags else self._popen.wait()) is not None
        try:
            return os.waitid(os.P_PID, self.pid, os.WEXITED | os.WNOWAIT | flags) is not None
        except ChildProcessError:  # another thread has just reaped it
            return True

    def _reap(self) -> int:
        with self._reaping:
            self._signal_group(signal.SIGKILL)
            self._workspace.release(self)
            status = self._popen.wait()
        if isinstance(self._log, LogTail):
            self._log.await_end()
        return status

    def _signal_group(self, number: signal.Signals) -> None:
        if self._popen.returncode is None:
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

    def spawn(
        self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None, *, foreign: bool = False
    ) -> Process:
        """Start a process in a group of its own, so that Ctrl-C reaches it only through us.

        A `foreign` program may print without end, so only the end of its output is kept.
        """
        # Ctrl-C interrupts only the main thread, where it could come between the fork and our note of the child.
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(self._spawn, name, command, env, foreign).result()

    def _spawn(self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None, foreign: bool) -> Process:
        log = self.folder("logs") / f"{name.replace(' ', '-')}.log"
        with self._lock, log.open("ab") as output:
            if self._closed:
                raise SetupError(f"The run is over, so {name} is not started.")
            try:
                popen = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=subprocess.PIPE if foreign else output,
                    stderr=subprocess.STDOUT,
                    cwd=self.path,
                    env={**inherited_environment(), "TMPDIR": str(self.folder("tmp")), **(env or {})},
                    start_new_session=True,
                )
            except OSError as error:
                raise SetupError(f"Cannot start {name} ({command[0]}): {error.strerror}.") from error
            process = Process(name, popen, LogTail(popen.stdout) if popen.stdout else log, self)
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

    def release(self, process: Process) -> None:
        with self._lock:
            if process in self._processes:
                self._processes.remove(process)
                self._tell_guardian(f"-{process.pid}")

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
