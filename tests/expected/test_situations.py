"""What a race decides is no part of a symptom."""

import pytest

from conformance.model.history import Action, Expectation, Goal
from tests.expected.histories import Story, running

LIMIT, EVENTS = "retries-stop-at-the-limit", "events-agree-with-the-verdict"


def past_the_limit():
    return running(1, restart="replace", retry_limit=0).exits(0, 1)


@pytest.mark.parametrize(
    "story",
    [
        past_the_limit().says("Failed", failed=1).gets_pod(0),
        past_the_limit().gets_pod(0).announces("JobFailed").canary().add(Expectation(job=1, goal=Goal.VERDICT)),
        running(restart="replace", retry_limit=0).exits(0, 1).pod_goes(1).gets_pod(0),
    ],
    ids=["a stale job", "a lost write", "a lost Event too"],
)
def test_a_pod_past_a_limit_that_the_operator_knew_of_is_one_symptom(story):
    assert story.symptom(LIMIT) == f"{LIMIT}:pod-after-failure/any"


def test_a_limit_that_is_noticed_one_failure_late_is_another():
    story = past_the_limit().gets_pod(0).exits(0, 1).says("Failed", failed=2).announces("JobFailed")
    assert story.symptom(LIMIT) == f"{LIMIT}:no-failure/over-limit+restart+restart-replace+retry-limit"


def test_an_event_that_the_status_does_not_follow_is_told_by_what_it_announced():
    story = running(1).exits(0, 1).announces("JobFailed").canary().window()
    assert story.symptom(EVENTS) == f"{EVENTS}:unconfirmed-failed/any"


@pytest.mark.parametrize(
    ("is_lifted", "situation"), [(False, "deny-pods"), (True, "deny-pods+restart+restart-replace+retry")]
)
def test_a_status_that_stands_still_under_a_quota_is_told_by_that_alone(is_lifted, situation):
    story, rule = running(restart="replace").step(Action.DENY_PODS, code=0), "stopped-pod-is-not-active"
    story = story.step(Action.ALLOW_PODS) if is_lifted else story
    assert story.exits(0, 1).canary().window().symptom(rule) == f"{rule}/{situation}"


@pytest.mark.parametrize("action", [Action.DELETE_POD, Action.EVICT_POD])
def test_running_that_outlasts_a_lost_pod_does_not_say_how_it_was_lost(action):
    story = Story(1).gets_pod(0).says("Running", active=1).step(action, 0).pod_goes(0).gets_pod(0, phase="Pending")
    rule = "running-ends-with-the-last-pod"
    assert story.says("Running").canary().window().symptom(rule) == f"{rule}/loss"
