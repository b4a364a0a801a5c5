"""A case that was not staged as it says is no pass, and an operator that is only behind is not accused."""

import json

import pytest
import yaml

from conformance.cases.catalogue import all_cases
from conformance.cases.common import run_to, short_deadline
from conformance.cases.scenarios import scenario_case
from conformance.cli import main
from conformance.declaring import Case
from conformance.model.case import CaseInfo, JobRequest
from conformance.model.history import Submission
from conformance.model.premise import Premise
from conformance.model.scenario import Scenario
from conformance.model.settings import Settings
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.plan import make_plan
from tests.in_process import result_of, run

CASES = {case.info.id: case for case in all_cases()}
ONLY_ROLES_WITH_REPLICAS = {
    role: f"{{{{ rolesByName.{role} if sizes.get('{role}') else none }}}}"
    for role in ("Coordinator", "Server", "Worker")
}
# Once a job is annotated, whatever shares its queue waits for as many seconds as its name says.
BACKLOGGED = """
import re, sys, time
from reference_operator.reconciler import Reconciler

queue_of = {"namespace": lambda namespace, _: namespace, "job": lambda *key: key}[sys.argv.pop(1)]
busy_until = {}

def reconcile(self, namespace, name, reconcile=Reconciler.reconcile):
    job, queue = self._observer.job(namespace, name), queue_of(namespace, name)
    if job and job["metadata"].get("annotations") and (seconds := re.fullmatch(r"late-(.*)", name)):
        busy_until.setdefault(queue, time.monotonic() + float(seconds[1]))
    left = busy_until.get(queue, 0) - time.monotonic()
    return left if left > 0 else reconcile(self, namespace, name)

Reconciler.reconcile = reconcile
import reference_operator.__main__
"""


def own_case(play, **declared):
    return Case(CaseInfo("mine", None, "", "", (), **declared), play)


@pytest.mark.parametrize(
    ("keys", "case", "reason"),
    [
        (
            {"job": {"manifest": {"spec": {"roles": ONLY_ROLES_WITH_REPLICAS}}}},
            "worker-only[others-zero-succeeded]",
            "does not list role Coordinator with 0 replicas",
        ),
        ({"features": {"deadline": {"manifest": None}}}, "deadline-passes[pending]", "Put {{ deadline }} into"),
        (
            {"features": {"deadline": {"manifest": {"spec": {"deadlineSeconds": None, "timeout": "{{ deadline }}"}}}}},
            "deadline-passes[pending]",
            "The API server dropped spec.timeout",
        ),
    ],
)
def test_a_job_without_what_its_case_is_about_is_no_evidence(variant_environment, keys, case, reason):
    result = result_of(Coordinator(variant_environment(yaml.safe_dump(keys))), CASES[case])
    assert (result.verdict, reason in result.reason) == ("inconclusive", True), result


def test_a_case_that_its_deadline_overtook_is_staged_once_more_with_a_longer_one(reference_environment):
    deadlines = []

    def play(trial):
        job = trial.submit()
        deadlines.append(job.trace.shape.options.deadline)
        job.runs_for(0 if deadlines[1:] else 2)
        run_to(job, "succeeded")

    case = own_case(play, job=JobRequest(short_deadline, workers=1), premise=(Premise.WORK_BEFORE_DEADLINE,))
    history = run(Coordinator(reference_environment), case).history
    assert deadlines == [2, 6]
    assert next(each for each in history.entries if isinstance(each, Submission)).shape.options.deadline == 6


def test_a_job_that_is_deleted_has_had_no_quiet_window(reference_environment):
    def play(trial):
        job = trial.submit(workers=1)
        job.wait_until_running()
        job.finish_work()
        job.reports("succeeded")
        job.delete()
        job.settles()

    history = run(Coordinator(reference_environment), own_case(play)).history
    assert [each.quiet for each in history.entries if each.type == "checkpoint"] == [0]


def test_a_scenario_whose_step_cannot_be_taken_names_it(reference_environment):
    steps = [{"do": "exit", "replica": "worker 0"}, {"do": "fail-pod", "replica": "worker 0"}]
    result = result_of(Coordinator(reference_environment), scenario_case(Scenario(steps=steps), "mine"))
    assert (result.verdict, "step 2 (fail-pod of worker 0) could not" in result.reason) == ("inconclusive", True)


def test_a_scenario_with_a_misspelt_policy_is_refused(tmp_path, capsys):
    (tmp_path / "mine.yaml").write_text("summary: Mine.\njob: {policy: two-of-tree}")
    assert main(["run", "--operator=reference", f"--scenarios={tmp_path}", f"--out={tmp_path}/out"]) == 2
    assert "line 2: job.policy: the profile has no policy 'two-of-tree'. Did you mean" in capsys.readouterr().err


def test_an_eviction_whose_pod_was_replaced_is_not_blamed_for_a_later_success(reference_environment):
    steps = [{"do": verb, "replica": "worker 0"} for verb in ("evict-pod", "delete-pod")]
    scenario = Scenario(job={"workers": 1, "graceful": True}, steps=steps)
    result = result_of(Coordinator(reference_environment), scenario_case(scenario, "mine"))
    assert result.verdict == "pass"
    assert {each.rule for each in result.advisories} <= {"deleted-work-is-not-success"}


@pytest.mark.parametrize(
    ("queues", "delays", "workers"), [("namespace", [6], 1), ("job", [2.5, 6], 1), ("job", [12], 60)]
)
def test_an_operator_that_is_behind_is_not_accused_of_silence(reference_environment, variant, queues, delays, workers):
    command = ["{{ python }}", "-B", "-c", "{% raw %}" + BACKLOGGED + "{% endraw %}", queues]
    plan = reference_environment.plan
    profile = variant(yaml.safe_dump({"install": {"process": {"command": command}}}))
    reference_environment.replace_operator(make_plan(Settings(profile, "embedded")))

    def play(trial):
        job = trial.submit(workers=workers, name=f"late-{delays.pop(0)}")
        job.wait_until_running()
        job.annotate()
        job.succeeds()

    try:
        runner = CaseRunner(Coordinator(reference_environment), hasty=True)
        results = [runner.run_case(own_case(play)).result for _ in list(delays)]
    finally:
        reference_environment.replace_operator(plan)
    assert {each.verdict for each in results} == {"pass"}, results


@pytest.mark.cluster
def test_a_reading_that_never_matches_is_no_pass_and_what_is_not_read_is_not_described(command, variant, tmp_path):
    status = {"column": {"name": "Stat"}, "events": {"succeeded": ["JobSuceeded"]}, "completionTime": None}
    options = ("--cluster=embedded", "--out=out", "--case=all-succeed[one-worker]")
    done = command("run", f"--operator={variant(yaml.safe_dump({'status': status}))}", *options)
    assert (done.returncode, json.loads((tmp_path / "out/report.json").read_text())["result"]) == (3, "inconclusive")
    assert "`status.column` in the profile matched nothing" in done.stdout
    assert "Not read, and so not judged: completionTime, column, events.succeeded." in done.stdout
    assert "Completion time" not in (tmp_path / "out/summary.md").read_text()
    certificate = yaml.safe_load((tmp_path / "out/certification.yaml").read_text())
    assert {"status.column", "status.completionTime"} <= {each["key"] for each in certificate["relaxations"]}
    assert main(["verify", str(tmp_path / "out")]) == 0


def test_a_program_that_no_longer_ignores_sigterm_does_not_hold_up_the_verdict(reference_environment):
    scenario = Scenario(job={"workers": 1, "support": True}, steps=[{"do": "ignore-sigterm", "replica": "support 1"}])
    assert result_of(Coordinator(reference_environment), scenario_case(scenario, "mine")).verdict == "pass"
