"""What is owed is judged wherever the history proves that the operator had caught up, and nowhere else."""

import pytest

from conformance.model.history import Action, Expectation, Goal
from conformance.model.shape import ReplicaId
from tests.expected.histories import Story, running

STALE = {"stopped-pod-is-not-active"}


def backing_off():
    return running(restart="replace").exits(0, 1)


def test_a_status_that_stands_still_is_blamed_although_no_wait_asked_about_it():
    assert backing_off().canary().window().broken == STALE


def test_so_it_is_where_a_wait_for_something_else_ran_out():
    story = backing_off().canary().add(Expectation(job=1, goal=Goal.RETRY, replica=ReplicaId("Worker", 0)))
    assert story.broken == {*STALE, "retryable-failure-is-retried"}


def test_a_status_that_is_mended_later_was_still_wrong():
    assert backing_off().canary().window().says("Running", active=1).broken == STALE


@pytest.mark.parametrize(
    "story",
    [
        backing_off().window(),
        backing_off().canary(served=False).window(),
        running(restart="replace").canary().exits(0, 1).window(),
        backing_off().canary().says("Running", active=1).window(),
        backing_off().step(Action.HOLD_WATCH, detail="pods").canary().window(),
        backing_off().step(Action.STOP_OPERATOR).canary().window(),
    ],
    ids=["no canary", "not served", "served before", "caught up", "stale", "down"],
)
def test_silence_without_proof_is_not_blamed(story):
    assert story.broken == set()


def test_a_wait_that_ran_out_without_a_canary_is_neither_a_failure_nor_a_pass():
    story = running(1).exits(0).add(Expectation(job=1, goal=Goal.VERDICT))
    assert story.judgement.verdict == "inconclusive"


@pytest.mark.parametrize(("phase", "is_owed"), [("Pending", False), ("Running", True)])
def test_the_other_pods_are_owed_once_the_first_runs(phase, is_owed):
    story = Story().gets_pod(0, phase=phase).canary().add(Expectation(job=1, goal=Goal.PODS))
    assert ("replicas-are-started" in story.broken) == is_owed


@pytest.mark.parametrize(
    ("failure", "sibling_ends", "is_owed"),
    [("at-once", False, True), ("after-all-end", False, False), ("after-all-end", True, True)],
)
def test_a_lost_pod_may_wait_for_its_siblings_only_under_after_all_end(failure, sibling_ends, is_owed):
    story = running(terms={"failure": failure}).loses(0)
    story = story.exits(1) if sibling_ends else story
    story.canary().add(Expectation(job=1, goal=Goal.REPLACEMENT, replica=ReplicaId("Worker", 0)))
    assert ("lost-pod-is-handled" in story.broken) == is_owed


@pytest.mark.parametrize(
    ("reason", "message", "is_true"),
    [
        ("Failed", "Worker-1 exited with 3.", True),
        ("Failed", "worker 1 failed, so worker 0 was stopped", True),
        ("BackoffLimitExceeded", "1 Worker replica(s) failed", True),
        ("Failed", "Worker-0 exited with 3.", False),
        ("Failed", "Pod pod-0-1 failed.", False),
        ("Failed", "Worker-1 has the exit code 1.", False),
        ("DeadlineExceeded", "", False),
        ("Failed", "Worker-1 was evicted.", False),
    ],
)
def test_a_failure_may_blame_only_what_happened(reason, message, is_true):
    story = running().exits(1, 3).says("Failed", more={"reason": reason, "message": message}, failed=1)
    assert story.broken == (set() if is_true else {"failure-names-its-cause"})


@pytest.mark.parametrize(
    ("status", "event", "broken"),
    [
        ("Worker-1 failed.", "Worker-1 exited with 3.", set()),
        ("Worker-1 failed.", "Worker-0 failed.", {"events-agree-with-the-verdict"}),
        ("Worker-0 failed.", "Worker-0 failed.", {"failure-names-its-cause"}),
    ],
)
def test_so_may_its_event(status, event, broken):
    story = running().exits(1, 3).says("Failed", more={"message": status}, failed=1)
    assert story.announces("JobFailed", event).broken == broken


@pytest.mark.parametrize(
    ("is_deleted", "reason", "is_true"),
    [(True, "JobFailed", True), (True, "JobSucceeded", False), (False, "JobFailed", False)],
)
def test_a_deleted_job_may_be_taken_for_one_that_lost_its_pods(is_deleted, reason, is_true):
    story = running().step(Action.DELETE_JOB) if is_deleted else running()
    assert story.announces(reason).broken == (set() if is_true else {"events-agree-with-the-verdict"})


def test_a_rule_is_exercised_only_by_its_situation():
    plain, retried = (set(each.judgement.exercised) for each in (running(), backing_off().says("Running", active=1)))
    assert {"stopped-pod-is-not-active", "retries-are-not-cut-short"} <= retried - plain
    assert "running-is-reported" in plain


def test_a_status_that_goes_back_for_a_moment_needs_no_proof():
    story = running().says(active=0).says("Running", active=2)
    assert story.broken == {"running-is-reported", "active-counts-are-true"}


def test_a_status_may_show_late_what_has_happened():
    story = running(restart="replace").exits(0, 1).gets_pod(0).says(active=1).says("Running", active=2)
    assert story.broken == set()


@pytest.mark.parametrize(
    ("denied", "running", "is_stale"), [("True", "True", True), ("False", "False", True), ("True", "False", False)]
)
def test_a_condition_that_blamed_a_quota_must_change_whichever_way_it_reads(denied, running, is_stale):
    story, message = Story().step(Action.DENY_PODS, code=0), "pods is forbidden: exceeded quota"
    story.says("Odd", more={"status": denied, "message": message}).step(Action.ALLOW_PODS).gets_pod(0, 1)
    story.says("Odd", more={"status": running, "message": message}, active=2).canary().window()
    assert ("block-is-withdrawn" in story.broken) == is_stale


def test_a_pod_that_was_counted_as_it_was_created_may_still_be_missing_from_a_cache():
    story = Story().gets_pod(0, 1, phase="Pending").says(active=2)
    assert story.pod(0, "Running", {"running": {}}).says(active=0).broken == set()


@pytest.mark.parametrize(("code", "is_wrong"), [(0, False), (1, True)])
def test_a_job_whose_pods_wait_may_say_running_only_if_it_is_partly_done(code, is_wrong):
    story = Story(restart="replace").gets_pod(0).gets_pod(1, phase="Pending").exits(0, code)
    story.says("Running", succeeded=1 - code).canary().window()
    assert ("running-ends-with-the-last-pod" in story.broken) == is_wrong


@pytest.mark.parametrize(("verdict", "reason"), [("Succeeded", "WorkDone"), ("Failed", "BackoffLimitExceeded")])
def test_an_operator_may_go_by_either_phase_of_a_pod_that_flips(verdict, reason):
    story = running(1).exits(0).step(Action.FLIP_PHASE, 0).pod(0, "Failed", {"terminated": {"exitCode": 0}})
    assert story.says(verdict, more={"reason": reason}).broken == set()


@pytest.mark.parametrize(("failed", "is_wrong"), [(1, False), (2, True)])
def test_a_node_that_is_cut_off_and_has_its_pod_evicted_is_one_loss(failed, is_wrong):
    story = running().step(Action.CUT_OFF_NODE, 1).step(Action.EVICT_POD, 1).says("Running", active=1, failed=failed)
    assert ("replica-counts-once" in story.canary().window().broken) == is_wrong


@pytest.mark.parametrize(("phase", "is_owed"), [("Running", True), ("Pending", False)])
def test_work_need_not_be_submitted_while_a_held_pod_has_no_node(phase, is_owed):
    story = Story(held=True).gets_pod(0).gets_pod(1, phase=phase).canary()
    story.add(Expectation(job=1, goal=Goal.SUBMITTED, replica=ReplicaId("Worker", 0)))
    assert ("hosted-work-is-submitted" in story.broken) == is_owed
