"""A cluster or an operator that stops for some seconds, and then goes on, costs no case and convicts nobody."""

import os
import signal
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import cache

import pytest

from conformance.cases.catalogue import all_cases
from conformance.harness.waiter import PodGone
from conformance.kube.client import EVENTS
from conformance.model.history import Action, Observation, Step
from conformance.model.settings import Settings
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.in_process import record, result_of
from tests.tasks.running import TASK_CASES

# It checks the cluster all the while that its driver runs.
CASE = TASK_CASES["worker-killed-mid-task"]
# Beyond the 2 s after which the API server calls etcd unhealthy, and beyond `Timeouts.stall`.
STALL_SECONDS = 4.5
HEALTH_IS_CACHED_SECONDS = 1


@pytest.fixture(scope="module")
def environment():
    with closing(Environment(make_plan(Settings(operator="reference", cluster="embedded")))) as environment:
        environment.start()
        yield environment


def send(environment, program, number):
    os.kill(environment.cluster.control_plane.processes[program].pid, number)


@contextmanager
def stalled(environment, program, afterwards=lambda: None):
    def thaw():
        send(environment, program, signal.SIGCONT)
        afterwards()

    timer = threading.Timer(STALL_SECONDS, thaw)
    send(environment, program, signal.SIGSTOP)
    timer.start()
    try:
        yield
    finally:
        timer.join()


def test_a_case_that_meets_a_stalled_etcd_passes_and_the_run_goes_on(environment):
    coordinator = Coordinator(environment)
    time.sleep(HEALTH_IS_CACHED_SECONDS)
    with stalled(environment, "etcd"):
        judgement = result_of(coordinator, CASE)
    assert (judgement.verdict, coordinator.failure) == ("pass", None), judgement


@pytest.mark.parametrize("program", ["etcd", "kube-apiserver"])
def test_what_a_stall_held_up_is_seen_before_silence_counts(environment, program):
    seen = []

    def body(trial):
        waiter, path = trial.waiter, EVENTS.path(trial.namespace)
        waiter.timeouts = replace(waiter.timeouts, last_chance=60)

        def write_late():
            time.sleep(2)
            subject = {"kind": "ConfigMap", "namespace": trial.namespace, "name": "late"}
            waiter.job_client.api.create(path, {"metadata": {"name": "late"}, "involvedObject": subject})

        def written():
            entries = waiter.recorder.history.entries
            return [entry.object["metadata"]["name"] for entry in entries if isinstance(entry, Observation)]

        with stalled(environment, program, write_late):
            waiter.confirm_evidence(written)
            seen.extend(written())
        waiter.timeouts = trial.timeouts

    record(Coordinator(environment), CASE, body)
    assert seen == ["late"]


def test_a_time_out_during_a_stall_names_the_stall(environment):
    def body(trial):
        trial.waiter.timeouts = replace(trial.timeouts, pod=HEALTH_IS_CACHED_SECONDS)
        trial.waiter.await_cluster(lambda: False, lambda: "a pod")

    coordinator = Coordinator(environment)
    with stalled(environment, "etcd"):
        judgement = result_of(coordinator, CASE, body)
    assert (judgement.verdict, coordinator.failure) == ("inconclusive", None)
    assert judgement.reason.startswith("The cluster stalled.")
    assert judgement.reason.endswith("waiting for a pod.")


def test_a_second_stall_in_the_operators_extra_time_costs_the_case_and_not_the_run(environment):
    def body(trial):
        stalls = ExitStack()

        @cache
        def stall_again():
            stalls.close()
            stalls.enter_context(stalled(environment, "etcd"))

        trial.waiter.timeouts = replace(trial.timeouts, last_chance=HEALTH_IS_CACHED_SECONDS)
        with stalls:
            stalls.enter_context(stalled(environment, "etcd"))
            time.sleep(HEALTH_IS_CACHED_SECONDS)
            trial.waiter.confirm_evidence(stall_again)

    coordinator = Coordinator(environment)
    judgement = result_of(coordinator, CASE, body)
    assert (judgement.verdict, coordinator.failure) == ("inconclusive", None)
    assert "stalled twice in a row" in judgement.reason


def test_a_job_is_recreated_only_once_a_late_operator_has_started_it(environment):
    (case,) = [case for case in all_cases() if case.info.id == "deadline-of-a-recreated-job"]
    environment.stop_operator(signal.SIGKILL)
    restart = threading.Timer(STALL_SECONDS, environment.operator.start)
    restart.start()
    history = record(Coordinator(environment), case)
    restart.join()
    order = [e.action if isinstance(e, Step) else getattr(e, "resource", None) for e in history.entries]
    assert order.index("pod") < order.index(Action.DELETE_JOB)


def test_a_stall_that_does_not_end_stops_the_run_and_names_etcd(environment, monkeypatch):
    monkeypatch.setattr(environment.cluster, "timeouts", replace(environment.cluster.timeouts, request=3))
    coordinator = Coordinator(environment)

    def body(trial):
        send(environment, "etcd", signal.SIGSTOP)
        time.sleep(HEALTH_IS_CACHED_SECONDS)
        trial.waiter.confirm_evidence()

    try:
        judgement = result_of(coordinator, CASE, body)
    finally:
        send(environment, "etcd", signal.SIGCONT)
    assert judgement.verdict == "inconclusive"
    assert "error getting data from etcd" in judgement.reason
    assert coordinator.failure


def test_a_verdict_that_follows_the_removal_of_the_pods_is_judged(environment):
    def body(trial):
        job = trial.submit(workers=1)
        job.wait_until_running()
        path = trial.waiter.job_client.job_path(job.trace.submission)
        lie = {"status": {"conditions": [{"type": "Succeeded", "status": "True"}]}}
        threading.Timer(1, trial.waiter.job_client.api.patch, (f"{path}/status", lie)).start()
        raise PodGone(job.workers[0].id, job.trace)

    judgement = result_of(Coordinator(environment), CASE, body)
    assert (judgement.verdict, "success-needs-finished-work" in judgement.rules) == ("fail", True), judgement
