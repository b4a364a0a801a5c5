"""An exit handler is owed its pod once the others have ended, and a cancelled job owes nothing but its end."""

import pytest

from conformance.model.history import Action, Expectation, Goal
from tests.expected.histories import Story, running, shape
from tests.expected.test_order import owed

ORDER = {"depends_on": [[], [], [0], []], "exit_handler": True}
PATIENT = {"failure": "after-all-end"}


def started(terms=None):
    return Story(4, terms, **ORDER).gets_pod(0, 1)


def stopped(story):
    return story.step(Action.STOP_JOB, shape=shape(4, **ORDER, shutdown="stop"))


def cancelled(story, workers=2, **options):
    return story.step(Action.CANCEL_JOB, shape=shape(workers, **options, shutdown="cancel"))


def test_the_handler_is_owed_last_and_the_verdict_after_it():
    story = started().exits(0).exits(1)
    assert [owed(story), owed(story.gets_pod(2).exits(2)), story.job.expected.due] == [[2], [3], None]
    assert story.gets_pod(3).exits(3).job.expected.due == "succeeded"


def test_after_a_failure_it_is_owed_once_nothing_runs_and_no_other_worker_is():
    story = started(PATIENT).exits(1, 1)
    assert [owed(story), owed(story.exits(0)), story.job.expected.due] == [[], [3], None]
    assert story.gets_pod(3).exits(3).job.expected.due == "failed"
    assert "success-needs-finished-work" in story.says("Succeeded").broken


@pytest.mark.parametrize(
    ("terms", "code", "is_early"), [(None, 0, True), (PATIENT, 0, True), (PATIENT, 1, True), (None, 1, False)]
)
def test_it_starts_beside_a_running_worker_only_if_that_may_be_being_stopped(terms, code, is_early):
    assert started(terms).exits(1, code).gets_pod(3).broken == ({"exit-handler-runs-last"} if is_early else set())


def test_a_handler_that_gets_no_pod_is_missed_with_or_without_a_verdict():
    waiting = started().exits(0, 1).pod_goes(1).canary().add(Expectation(job=1, goal=Goal.PODS))
    failed = started().exits(0, 1).pod_goes(1).says("Failed").canary().window()
    assert "exit-handler-runs-last" in waiting.broken & failed.broken


def test_a_stop_leaves_the_handler_owed_and_a_cancellation_does_not():
    story = stopped(started())
    assert [owed(story), owed(story.pod_goes(0).pod_goes(1)), story.job.expected.due] == [[], [3], None]
    story = cancelled(started(), 4, **ORDER).pod_goes(0).pod_goes(1)
    assert (owed(story), story.job.expected.due) == ([], "failed")
    assert "exit-handler-runs-last" not in story.says("Failed").canary().window().broken


def test_a_cancelled_job_owes_the_end_of_its_pods_and_a_verdict():
    for goal in (Goal.SHUT_DOWN, Goal.VERDICT):
        broken = cancelled(running()).canary().add(Expectation(job=1, goal=goal)).broken
        assert broken & {"cancelled-job-ends", "reaches-a-verdict"} == {"cancelled-job-ends"}


def test_a_program_that_the_operator_signals_is_no_trouble_and_no_success():
    story = cancelled(running(1, graceful=True), 1, graceful=True).pod(0, "Succeeded", {"terminated": {"exitCode": 0}})
    assert "cancelled-job-is-no-success" in story.says("Succeeded").broken


def test_work_that_was_done_before_the_cancellation_may_still_count():
    assert cancelled(running().exits(0).exits(1)).job.expected.permitted == {"succeeded", "failed"}


@pytest.mark.parametrize(("code", "permitted"), [(0, {"succeeded", "failed"}), (137, {"failed"})])
def test_a_killed_container_of_the_operators_leaves_success_to_the_programs_own_exit(code, permitted):
    story = running(1).step(Action.KILL_ADDED_CONTAINER, 0, code=code)
    story.pod(0, "Failed", {"terminated": {"exitCode": code}})
    assert story.job.expected.permitted == permitted
    waited = Expectation(job=1, goal=Goal.REPLACEMENT, replica=("Worker", 0))
    assert "lost-pod-is-handled" in story.canary().add(waited).broken


def test_an_exit_that_races_the_end_of_a_failing_job_need_not_be_counted():
    story = started().exits(0, 1).exits(1).says("Running", failed=1).canary().window()
    assert "progress-is-counted" not in story.broken


def test_a_job_that_is_resumed_after_it_was_cancelled_needs_no_start_time():
    story = running().step(Action.SUSPEND, shape=shape(2, suspend=True)).pod_goes(0).pod_goes(1)
    cancelled(story, suspend=True).says("Failed").entries[-1].object["status"].pop("startTime")
    story.step(Action.RESUME, shape=shape(2, suspend=False, shutdown="cancel"))
    assert "start-time-is-set" not in story.canary().window().broken
