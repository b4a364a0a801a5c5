import signal
import threading
from contextlib import closing

from conformance.clusters.waiting import wait_until
from conformance.harness.coordinator import Coordinator
from conformance.harness.environment import Environment
from conformance.harness.plan import make_plan
from conformance.model.fault import WriteFault
from conformance.model.settings import Settings


def test_a_crash_that_strikes_while_the_operator_is_being_started_is_recovered_from(monkeypatch):
    with closing(Environment(make_plan(Settings("reference", "embedded", proxy="on")))) as environment:
        environment.start()
        coordinator, armed = Coordinator(environment), threading.Event()
        board, new_site = coordinator.switchboard, environment.new_site

        def site_with_a_fault():
            """The first job after the start cannot get its pod before the crash."""
            site = new_site()
            namespace = site.new_namespace()
            site.new_namespace = lambda: namespace
            if not armed.is_set():
                armed.set()
                board.observe(namespace)
                board.arm(namespace, WriteFault("crash-before"))
                struck.append(namespace)
            return site

        struck = []
        monkeypatch.setattr(environment, "new_site", site_with_a_fault)
        coordinator.stop_operator(signal.SIGKILL)
        coordinator.start_operator()
        wait_until(lambda: not board.is_restarting, 60, "the restart")
        assert (len(board.traffic(struck[0]).strikes), coordinator.failure) == (1, None)
