"""Faults of the suite that real operators brought to light."""

import gzip
from pathlib import Path

import pytest

from conformance.errors import NotApplicable
from conformance.model.history import Crash, Trouble
from conformance.model.history_format import parse_history
from conformance.operators.base import incident
from conformance.profiles.job_shapes import arrange, shapes_for
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge


@pytest.mark.parametrize(
    ("profile", "roles"),
    [
        ("mpijob", {"Launcher": 1, "Worker": 99}),
        ("xgboostjob", {"Master": 1, "Worker": 99}),
        ("mxjob", {"Scheduler": 1, "Server": 1, "Worker": 100}),
    ],
)
def test_a_large_job_is_large_even_where_one_launcher_is_all_the_work(profile, roles):
    assert shapes_for(load_profile(profile).contract, replicas=100)[0].roles == roles


@pytest.mark.cluster
def test_a_job_that_fails_only_after_all_pods_end_may_keep_a_pod_that_its_node_failed(command, tmp_path):
    (tmp_path / "patient.yaml").write_text(
        "extends: batch-job\n"
        "contract: {failure: after-all-end}\n"
        "job: {manifest: {spec: {backoffLimit: null, backoffLimitPerIndex: 0}}}\n"
    )
    case = "live-pod-is-lost[worker-failed-by-node]"
    done = command("run", "--operator=patient.yaml", "--cluster=embedded", f"--case={case}", "-n0")
    assert f"PASS {case}" in done.stdout, done.stdout + done.stderr


def test_a_role_that_validation_wants_filled_or_absent_is_never_listed_empty():
    contract = load_profile("mpijob").contract
    assert arrange(contract, 1, support=False, others="omitted") == {"Launcher": 1}
    with pytest.raises(NotApplicable, match="0 replicas"):
        arrange(contract, 1, support=False, others="zero")


def test_an_exit_over_a_lost_lease_is_no_crash_however_it_is_worded():
    log = "F0101 00:00:00.0 1 server.go:242] Leader election stopped\nI0101 00:00:00.1 1 event.go:377] Event"
    assert isinstance(incident("exited with status 255", log, killed=False), Trouble)


def test_a_crash_is_explained_by_its_fatal_line_not_by_its_last():
    log = "F0101 00:00:00.0 1 server.go:159] no controller\nI0101 00:00:00.1 1 event.go:377] Event"
    crash = incident("exited with status 255", log, killed=False)
    assert isinstance(crash, Crash)
    assert "no controller" in crash.detail


def judged_again(case):
    recorded = Path(__file__).parent / "recorded" / f"{case}.jsonl.gz"
    history = parse_history(gzip.decompress(recorded.read_bytes()).decode(), case)
    profile = load_profile(history.header.operator)
    return judge(history, profile.contract, profile.reader)


def test_a_warning_that_something_already_exists_explains_nothing():
    """Nor does the history convict: its wait ended at that warning, before any canary."""
    judgement = judged_again("unusable-spec.warning-of-a-lost-race")
    assert (judgement.verdict, "'invalid-explained'" in judgement.reason) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("case", "broken"),
    [
        ("cleanup-after-failure.deadline-none", []),  # a deadline may stop pods under any policy
        ("worker-only.others-zero-succeeded", ["success-needs-finished-work", "pods-follow-the-spec"]),  # which may go
        ("unusable-spec.no-workers", []),  # an empty role is one child Job, and counts as one
        ("init-container-fails.never", []),  # its failure names the child Job node-0, which holds every node
        ("ttl-passes.zero", ["finished-work-is-not-rerun", "reaches-a-verdict"]),
    ],
)
def test_a_recorded_history_breaks_only_the_rules_that_its_operator_really_broke(case, broken):
    judgement = judged_again(case)
    assert judgement.verdict == ("fail" if broken else "pass")
    assert [violation.rule for violation in judgement.violations] == broken


@pytest.mark.cluster
def test_a_missing_event_proves_nothing_while_no_event_arrives(command, tmp_path):
    (tmp_path / "quiet.yaml").write_text("extends: reference\nstatus: {events: {succeeded: [NeverArrives]}}\n")
    case = "denial-is-explained"
    options = ["--cluster=embedded", f"--case={case}", "--set=defect=block-unexplained", "--timeout-scale=0.5", "-n0"]
    done = command("run", "--operator=quiet.yaml", *options)
    assert "a missing Event proves nothing" in done.stdout, done.stdout + done.stderr


@pytest.mark.cluster
def test_an_operator_may_wait_for_a_deleted_pod_that_has_no_kubelet_to_fail(command, tmp_path):
    (tmp_path / "patient.yaml").write_text(
        "extends: batch-job\njob: {manifest: {spec: {podReplacementPolicy: Failed}}}"
    )
    cases = ["--case=while-unscheduled[pod-deleted]", "--case=node-is-lost[force-deleted]"]
    done = command("run", "--operator=patient.yaml", "--cluster=embedded", *cases)
    assert (done.returncode, "(2 pass)" in done.stdout) == (0, True), done.stdout + done.stderr
