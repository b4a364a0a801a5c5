"""xdist's workers as forks of this process, so that they share its imports, its collection and its memory."""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

import execnet
import pytest
from execnet.gateway_base import Popen2IO, get_execmodel, serve

from conformance.host.signals import LIKE_CTRL_C, held_back
from conformance.plugin import forked_worker
from conformance.plugin.warming import warm_up

_THREADING = get_execmodel("main_thread_only")  # what xdist asks for
_STDERR = 2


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


class ForkedWorkers:
    """A pytest plugin. It collects once, and forks before xdist has started a thread."""

    def __init__(self) -> None:
        self._forks: list[_Fork] = []
        self._latest_is_a_fork = False

    def close(self) -> None:
        for fork in self._forks:
            fork.kill()
            fork.wait()

    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self._session = session

    def pytest_xdist_setupnodes(self, config: pytest.Config, specs: Sequence[object]) -> None:
        if not can_fork():
            return
        warm_up()
        self._session.perform_collect()
        gc.freeze()  # or a collection would copy every page
        # Python drops an exception that is raised in a fork hook, and the run would go on.
        with held_back(*LIKE_CTRL_C), suppress(OSError):  # xdist starts the rest in its own way, or says why it cannot
            for _ in specs:
                self._forks.append(self._fork_one())
        dealer: Any = config.pluginmanager.getplugin("dsession")
        group, unused = dealer.nodemanager.group, self._forks[::-1]
        spawn = group.makegateway

        def make_gateway(spec: execnet.XSpec) -> Any:
            self._latest_is_a_fork = bool(unused)
            if not unused:
                return spawn(spec)  # in place of a worker that died
            gateway = execnet.Gateway(unused.pop(), spec)
            group._register(gateway)
            return gateway

        group.makegateway = make_gateway

    @pytest.hookimpl(tryfirst=True)
    def pytest_xdist_getremotemodule(self) -> str | None:
        return forked_worker.PROGRAM if self._latest_is_a_fork else None

    def pytest_testnodedown(self, node: Any) -> None:
        node.gateway.exit()  # or it would keep its memory until the last case has ended

    def _fork_one(self) -> _Fork:
        (its_input, to_worker), (from_worker, its_output) = os.pipe(), os.pipe()
        if (pid := os.fork()) == 0:
            _work(self._session, its_input, its_output)
        os.close(its_input)
        os.close(its_output)
        return _Fork(pid, to_worker, from_worker)


def _work(session: pytest.Session, its_input: int, its_output: int) -> NoReturn:
    try:
        for number in LIKE_CTRL_C:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, LIKE_CTRL_C)
        _let_go_of_all_but(_STDERR, its_input, its_output)
        forked_worker.inherit(session)
        pipes: Any = Popen2IO(os.fdopen(its_output, "wb"), os.fdopen(its_input, "rb"), _THREADING)
        serve(pipes, id=f"fork-{os.getpid()}")
    except BaseException:
        traceback.print_exc()
        os._exit(1)
    os._exit(0)  # what follows the fork is the parent's to finish


def _let_go_of_all_but(*kept: int) -> None:
    """The guardian and the other workers learn of the run's death when its pipes close, so no fork may hold one."""
    nowhere = os.open(os.devnull, os.O_RDWR)
    for each in Path("/proc/self/fd").iterdir():
        if int(each.name) not in (nowhere, *kept):
            os.dup2(nowhere, int(each.name))  # closed, its number would go to a file that its old owner then closes
