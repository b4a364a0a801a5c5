"""A worker that waits for others is owed a pod once they have got there, and may have none before."""

import random

import pytest

from conformance.expected.work_duties import without_pod
from conformance.model.history import Action, Expectation, Goal
from tests.expected.histories import Story

FAN_IN = [[], [], [0, 1]]


def fan_in(**options):
    return Story(3, depends_on=FAN_IN, **options)


def owed(story):
    return [replica.number for replica in without_pod(story.job.expected)]


def test_a_worker_is_owed_its_pod_once_all_before_it_have_succeeded():
    story = fan_in()
    assert [owed(story), owed(story.gets_pod(0, 1).exits(0)), owed(story.exits(1))] == [[0, 1], [], [2]]
    assert "replicas-are-started" in story.canary().add(Expectation(job=1, goal=Goal.PODS)).broken


@pytest.mark.parametrize(
    ("codes", "broken"),
    [((0, 0), set()), ((0,), {"dependencies-come-first"}), ((0, 1), {"nothing-follows-a-failure"})],
)
def test_it_may_have_none_sooner(codes, broken):
    story = fan_in().gets_pod(0, 1)
    for worker, code in enumerate(codes):
        story.exits(worker, code)
    assert story.gets_pod(2).broken == broken


def test_an_exit_that_was_asked_for_may_reach_the_operator_before_the_history():
    assert fan_in().gets_pod(0, 1).exits(0).step(Action.EXIT, 1, code=0).gets_pod(2).broken == set()


@pytest.mark.parametrize(("phase", "broken"), [("Running", set()), ("Pending", {"dependencies-come-first"})])
def test_a_start_is_enough_only_if_it_has_happened(phase, broken):
    assert fan_in(awaits_start=True).gets_pod(0).gets_pod(1, phase=phase).gets_pod(2).broken == broken


def test_a_failure_waits_for_running_siblings_and_not_for_workers_that_it_blocks():
    story = fan_in(terms={"failure": "after-all-end"}).gets_pod(0, 1).exits(0, 1)
    assert [story.job.expected.due, story.exits(1).job.expected.due] == [None, "failed"]


def test_what_each_worker_waits_for_is_kept_up_to_date_through_any_order():
    chance = random.Random(1)
    for _ in range(30):
        order = [[other for other in range(worker) if chance.random() < 0.4] for worker in range(6)]
        story, done = Story(6, depends_on=order), set()
        while due := [worker for worker in range(6) if worker not in done and done.issuperset(order[worker])]:
            assert owed(story) == due
            done.add(worker := chance.choice(due))
            story.gets_pod(worker).exits(worker)
        assert (story.broken, story.job.expected.due) == (set(), "succeeded")


def test_a_long_chain_is_skipped_whole_after_its_first_failure():
    state = Story(2000, depends_on=[[], *([n] for n in range(1999))]).gets_pod(0).exits(0, 1).job.expected
    assert state.state_of(state.shape.replicas()[-1]) == "skipped"
