"""What the suite plays in the place of a job's own programs must never be blamed on the operator."""

import socket
from contextlib import closing
from dataclasses import replace

import pytest
import urllib3

from conformance.cases.catalogue import all_cases
from conformance.model.case import Company
from conformance.model.history import Answer
from conformance.model.settings import Settings
from conformance.operators.service_proxy import ServiceProxy
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.in_process import run

CASES = {case.info.id: case for case in all_cases()}


@pytest.fixture(scope="module")
def environment():
    with closing(Environment(make_plan(Settings("reference-http", "embedded")))) as started:
        started.start()
        yield started


def test_each_new_answer_is_in_the_history(environment):
    for _ in range(4):  # on a busy machine, the operator can remove the pod before its last answers are read
        done = run(Coordinator(environment), CASES["work-is-stopped"])
        answers = [(e.request.split()[0], e.status, e.work) for e in done.history.entries if isinstance(e, Answer)]
        if any(work == "stopped" for *_, work in answers):
            break
    assert done.result.verdict == "pass"
    assert answers[:2] == [("GET", 404, "absent"), ("POST", 200, "running")]
    assert answers.count(("end", None, "stopped")) == 1


def test_a_submitter_that_cannot_be_played_makes_the_case_inconclusive(environment, tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: reference-submitter\nworkload: {submitter: {workId: nothing}}")
    environment.replace_operator(make_plan(Settings(str(tmp_path / "mine.yaml"), "embedded")))
    result = run(Coordinator(environment), CASES["all-succeed[one-worker]"]).result
    assert result.verdict == "inconclusive"
    assert "`workload.submitter.workId` reads no id" in result.reason


def test_the_service_proxy_leads_to_no_other_server(environment):
    cluster = environment.cluster
    with (
        closing(ServiceProxy(cluster.api, cluster.access.workload_sockets)) as proxy,
        socket.create_server(("127.0.0.1", 0)) as other,
    ):
        client = urllib3.ProxyManager(proxy.env["HTTP_PROXY"], retries=False, timeout=10)
        with pytest.raises(urllib3.exceptions.HTTPError):
            client.request("GET", f"http://127.0.0.1:{other.getsockname()[1]}/")
        other.setblocking(False)
        with pytest.raises(BlockingIOError):
            other.accept()


def test_a_stopped_creator_that_a_finalizer_keeps_deletes_its_pods(environment, tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: reference-driver\nworkload: {creates: {Server: {owner: creator}}}")
    environment.replace_operator(make_plan(Settings(str(tmp_path / "mine.yaml"), "embedded")))
    gone = []

    def body(trial):
        job = trial.submit()
        job.wait_until_running()
        creator, made = job.workers[0], job.support[-1].pod
        # Neither the operator nor the garbage collector can be the one.
        with creator.stuck(), trial.operator_down():
            creator.delete_pod()
            gone.append(trial.waiter.recorder.wait(lambda: made.deleting_at, trial.timeouts.reaction))

    case = CASES["all-succeed[every-role]"]
    run(Coordinator(environment), replace(case, info=replace(case.info, company=Company.ALONE)), body)
    assert gone == [True]
