"""A cause that blocks every case is named once, and a wait that may end well is not cut short."""

import json
import os
import signal
from contextlib import closing
from dataclasses import replace

import pytest

from conformance.cases.catalogue import all_cases
from conformance.errors import SetupError
from conformance.harness.job_client import JobClient
from conformance.kube.client import ApiError
from conformance.kube.namespaces import NamespaceContents
from conformance.kube.pending_pods import Obstacles, obstacle_of
from conformance.model.settings import Settings
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.in_process import result_of
from tests.running.processes import started

(CASE,) = [case for case in all_cases() if case.info.id == "all-succeed[one-worker]"]
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}


@pytest.mark.cluster
def test_an_operator_that_hangs_is_named_while_it_does_and_stops_the_run_once(tmp_path):
    options = ("--operator=reference", "--cluster=embedded", "--level=core", "-n2", "--timeout-scale=0.4")
    with started(tmp_path, *options) as run:
        run.await_line("PASS")
        os.kill(run.pid_of("-m reference_operator"), signal.SIGSTOP)
        assert run.end() == 3, run.output
    assert "a fresh job. Does it hang?" in run.output
    assert run.output.count("No further case can run.") == 1
    assert run.output.count(" INCONCLUSIVE ") <= 3  # the two that were under way, and the result
    assert len(json.loads((run.out / "report.json").read_text())["cases"]) > 50


@pytest.mark.cluster
def test_a_pod_that_pod_security_refuses_is_named_and_not_held_against_the_operator(tmp_path):
    injected = "job: {pod: {spec: {initContainers: [{name: injected, image: any}]}}}"
    (tmp_path / "injecting.yaml").write_text(f"extends: reference\n{injected}")
    with closing(Environment(make_plan(Settings(str(tmp_path / "injecting.yaml"), "embedded")))) as environment:
        environment.start()
        environment.cluster.access = replace(environment.cluster.access, contents=NamespaceContents(RESTRICTED))
        coordinator = Coordinator(environment)
        judgement = result_of(coordinator, CASE)
    assert judgement.verdict == "inconclusive"
    assert "Pod Security refused a pod" in judgement.reason
    assert '"injected"' in str(coordinator.failure)


def test_a_webhooks_denial_may_pass_and_a_schemas_may_not(reference_environment, monkeypatch):
    def denying(message, times):
        denials = [ApiError("POST", "/", 400, json.dumps({"message": message}).encode())] * times

        def submit(job_client, submission, submit=JobClient.submit):
            if denials:
                raise denials.pop()
            return submit(job_client, submission)

        return submit

    with monkeypatch.context() as patch:
        patch.setattr(
            JobClient, "submit", denying('admission webhook "v" denied the request: the queue is not open', 3)
        )
        reference_environment.await_serving()
    monkeypatch.setattr(JobClient, "submit", denying("spec.roles: Required value", 1))
    with pytest.raises(SetupError, match=r"reference.yaml, line \d+: job.manifest.spec.roles: .*Required value"):
        reference_environment.await_serving()


def waiting(reason, message):
    container = {"name": "main", "image": "a:1", "state": {"waiting": {"reason": reason, "message": message}}}
    return {"metadata": {"name": "pod", "uid": "1"}, "status": {"containerStatuses": [container]}}


@pytest.mark.parametrize(("first", "lasts"), [("not found", True), ("pull QPS exceeded", False)])
def test_a_back_off_is_judged_by_the_failure_that_caused_it(first, lasts):
    obstacles = Obstacles()
    obstacles.note("1", obstacle_of(waiting("ErrImagePull", first)))
    obstacles.note("1", obstacle_of(waiting("ImagePullBackOff", "Back-off pulling image")))
    assert (first in (obstacles.older_than(0) or "")) is lasts
    obstacles.note("1", obstacle_of(waiting("ContainerCreating", "")))
    assert obstacles.older_than(0, if_it_may_pass=0) is None


@pytest.mark.parametrize(
    ("message", "may_pass"),
    [
        ('configmap "job" not found', True),
        ("couldn't find key hosts in Secret a/job", True),
        ("container has runAsNonRoot and image will run as root", False),
    ],
)
def test_an_operator_gets_time_to_make_the_configuration_of_its_pods(message, may_pass):
    assert obstacle_of(waiting("CreateContainerConfigError", message)).may_pass is may_pass
