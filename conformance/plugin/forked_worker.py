"""What a fork runs in place of xdist's own worker program, which would configure pytest and collect again."""

import gc
import traceback
from typing import Any

import execnet
import pytest
from allure_commons.utils import thread_tag
from xdist.remote import WorkerInteractor

from conformance.plugin import RUN_PLUGIN, WORKER_GC_THRESHOLD

PROGRAM = f"import {__name__} as worker; worker.work(channel)"
_FOR_THE_MAIN_PROCESS = (RUN_PLUGIN, "dsession", "terminalreporter", "terminaldistreporter")

_session: pytest.Session


def inherit(session: pytest.Session) -> None:
    global _session
    _session = session
    gc.set_threshold(WORKER_GC_THRESHOLD)
    plugins = session.config.pluginmanager
    for name in filter(plugins.has_plugin, _FOR_THE_MAIN_PROCESS):
        plugins.unregister(name=name)
    if allure := plugins.get_plugin("allure_listener"):
        allure._thread = thread_tag()  # its lane in Allure's timeline


def work(channel: execnet.Channel) -> None:
    config: Any = _session.config
    config.workerinput, *_ = channel.receive()
    config.workeroutput, config.option.loadgroup = {}, False
    others = config.pluginmanager.get_plugins()
    interactor = WorkerInteractor(config, channel)

    def tell_xdist(hook: str, **arguments: object) -> None:
        config.pluginmanager.subset_hook_caller(hook, others)(session=_session, **arguments)

    for hook in ("pytest_sessionstart", "pytest_collection", "pytest_collection_finish"):
        tell_xdist(hook)
    try:
        tell_xdist("pytest_runtestloop")
    except Exception:
        interactor.sendevent("internal_error", formatted_error=traceback.format_exc())
    else:
        tell_xdist("pytest_sessionfinish", exitstatus=pytest.ExitCode.OK)
