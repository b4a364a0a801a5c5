import signal
import threading
from contextlib import closing

import pytest

from conformance.kube.waiting import wait_until
from conformance.model.fault import WriteTrigger
from conformance.model.settings import Settings
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan


@pytest.mark.cluster
def test_a_crash_that_strikes_while_the_operator_is_being_started_is_recovered_from(monkeypatch):
    with closing(Environment(make_plan(Settings("reference", "embedded", proxy="on")))) as environment:
        environment.start()
        coordinator, armed = Coordinator(environment), threading.Event()
        fault_table, new_job_client = coordinator.fault_table, environment.new_job_client

        def job_client_with_a_fault():
            """The first job after the start cannot get its pod before the crash."""
            job_client = new_job_client()
            namespace = job_client.new_namespace()
            job_client.new_namespace = lambda: namespace
            if not armed.is_set():
                armed.set()
                fault_table.observe(namespace)
                fault_table.arm(namespace, WriteTrigger("crash-before"))
                struck.append(namespace)
            return job_client

        struck = []
        monkeypatch.setattr(environment, "new_job_client", job_client_with_a_fault)
        coordinator.stop_operator(signal.SIGKILL)
        coordinator.start_operator()
        wait_until(lambda: not fault_table.is_restarting, 60, "the restart")
        assert (len(fault_table.traffic(struck[0]).strikes), coordinator.failure) == (1, None)
