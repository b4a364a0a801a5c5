"""xdist's workers as forks of this process, so that they share its imports and its memory."""

import gc
import os
import signal
import sys
import traceback
from contextlib import suppress
from typing import Any, NoReturn

import execnet
import pytest
from execnet.gateway_base import Popen2IO, get_execmodel, serve

_THREADING = get_execmodel("main_thread_only")  # what xdist asks for


def can_fork() -> bool:
    """Another thread's locks would stay locked in the fork, and macOS's libraries do not survive one."""
    return sys.platform == "linux" and len(sys._current_frames()) == 1


class _Fork(Popen2IO):
    """Our end of the pipes to one worker."""

    def __init__(self, pid: int, to_worker: int, from_worker: int) -> None:
        super().__init__(os.fdopen(to_worker, "wb"), os.fdopen(from_worker, "rb"), _THREADING)
        self._pid: int | None = pid

    def wait(self) -> None:
        if self._pid:
            with suppress(ChildProcessError):
                os.waitpid(self._pid, 0)
            self._pid = None

    def kill(self) -> None:
        if self._pid:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def let_go(self) -> None:
        for close in (self.close_write, self.close_read):
            with suppress(OSError):
                close()


class ForkedWorkers:
    """A pytest plugin. Fork before the run opens anything that must close when it dies."""

    def __init__(self) -> None:
        self._forks: list[_Fork] = []

    def fork(self, number: int) -> None:
        gc.freeze()  # or a collection would copy every page
        # Ctrl-C is ours to handle.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            for _ in range(number):
                self._forks.append(self._fork_one())
        except OSError:
            pass  # xdist starts the rest in its own way, or says why it cannot
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def close(self) -> None:
        for fork in self._forks:
            fork.kill()
            fork.wait()

    def pytest_xdist_setupnodes(self, config: pytest.Config) -> None:
        session: Any = config.pluginmanager.getplugin("dsession")
        group, unused = session.nodemanager.group, self._forks[::-1]
        spawn = group.makegateway

        def make_gateway(spec: execnet.XSpec) -> Any:
            if not unused:
                return spawn(spec)  # in place of a worker that died
            gateway = execnet.Gateway(unused.pop(), spec)
            group._register(gateway)
            return gateway

        group.makegateway = make_gateway

    def pytest_testnodedown(self, node: Any) -> None:
        node.gateway.exit()  # or it would keep its memory until the last case has ended

    def _fork_one(self) -> _Fork:
        (its_input, to_worker), (from_worker, its_output) = os.pipe(), os.pipe()
        fork = _Fork(pid := os.fork(), to_worker, from_worker)
        if pid == 0:
            # A worker learns of our death when its input ends, so no other may hold that open.
            for each in (*self._forks, fork):
                each.let_go()
            _work(its_input, its_output)
        os.close(its_input)
        os.close(its_output)
        return fork


def _work(its_input: int, its_output: int) -> NoReturn:
    try:
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 1)
        pipes: Any = Popen2IO(os.fdopen(its_output, "wb"), os.fdopen(its_input, "rb"), _THREADING)
        serve(pipes, id=f"fork-{os.getpid()}")
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # what follows the fork is the parent's to finish
