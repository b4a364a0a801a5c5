import pytest

from conformance.expected.final_duties import FINAL_DUTIES
from conformance.expected.fold import PodSeen, advance, submitted
from conformance.expected.status_duties import STATUS_DUTIES
from conformance.expected.steps import EFFECTS
from conformance.expected.units import Dependency, UnitState, WorkUnit
from conformance.expected.work_duties import WORK_DUTIES, without_pod
from conformance.model.history import Action, Goal, Step, Submission
from conformance.model.shape import ReplicaId
from conformance.model.status import PodStatus
from tests.expected.histories import PROFILE, Story, running, shape

FIRST, SECOND, THIRD = (ReplicaId("Worker", number) for number in range(3))


def test_each_step_has_a_row():
    assert set(EFFECTS) == set(Action)


def test_each_goal_is_one_duty():
    assert sorted([*STATUS_DUTIES, *FINAL_DUTIES, *WORK_DUTIES]) == sorted(Goal)


def test_a_later_entry_changes_no_earlier_state():
    story = running(restart="replace").exits(0, 1).gets_pod(0)
    before = [moment.expected for moment in story.job.moments]
    after = [moment.expected for moment in story.exits(0).exits(1).says("Succeeded").job.moments]
    assert after[: len(before)] == before
    assert before[-1].permitted == set()
    assert after[-1].permitted == {"succeeded"}


def test_a_unit_goes_through_its_states():
    story = Story(restart="replace").gets_pod(0, phase="Pending").pod(0, "Running", {"running": {}})
    story.exits(0, 1).gets_pod(0).exits(0)
    states = [moment.expected.state_of(FIRST) for moment in story.job.moments[1:]]
    assert states == ["due", "starting", "running", "stopping", "backing-off", "running", "stopping", "succeeded"]


@pytest.mark.parametrize(
    ("code", "states", "owed"),
    [(0, ["succeeded", "due", "blocked"], [SECOND]), (1, ["failed", "skipped", "skipped"], [])],
)
def test_a_unit_waits_for_those_that_it_depends_on(code, states, owed):
    chain = [
        WorkUnit(FIRST),
        WorkUnit(SECOND, (Dependency(FIRST, UnitState.SUCCEEDED),)),
        WorkUnit(THIRD, (Dependency(SECOND, UnitState.RUNNING),)),
    ]
    state = submitted(PROFILE.contract, 0, Submission(job=1, namespace="n", name="job", shape=shape(3)), chain)
    state = advance(state, 1, PodSeen(0, "pod", FIRST, PodStatus("Running", "node", False, True, 0, None, None), False))
    assert [state.state_of(unit.id) for unit in chain] == ["running", "blocked", "blocked"]
    state = advance(state, 2, Step(action=Action.EXIT, job=1, replica=FIRST, pod="pod", code=code))
    ended = PodStatus("Failed" if code else "Succeeded", "node", False, False, 0, code, None)
    state = advance(state, 3, PodSeen(0, "pod", FIRST, ended, False))
    assert [state.state_of(unit.id) for unit in chain] == states
    assert without_pod(state) == owed


@pytest.mark.parametrize(
    ("per", "permitted", "due"), [("job", {"failed"}, "failed"), ("replica", set(), None), (None, {"failed"}, None)]
)
def test_the_contract_narrows_whose_failures_use_up_the_limit(per, permitted, due):
    story = (
        running(terms={"retry_limit_per": per}, restart="replace", retry_limit=1).exits(0, 1).gets_pod(0).exits(1, 1)
    )
    assert (story.job.expected.permitted, story.job.expected.due) == (permitted, due)


def test_under_any_limit_one_replicas_failures_end_the_job():
    story = (
        running(terms={"retry_limit_per": None}, restart="replace", retry_limit=1).exits(0, 1).gets_pod(0).exits(0, 1)
    )
    assert story.job.expected.due == "failed"


@pytest.mark.parametrize(
    ("scope", "broken"), [("replica", {"finished-work-is-not-rerun"}), ("job", set()), (None, set())]
)
def test_only_a_restart_of_the_whole_job_runs_finished_work_again(scope, broken):
    story = running(terms={"retry_restarts": scope}, restart="replace").exits(0).exits(1, 1).gets_pod(0, 1)
    assert story.broken == broken


def test_a_suspension_excuses_the_pods_that_it_stops_and_no_later_ones():
    story = running(suspend=False).step(Action.SUSPEND, shape=shape(2, suspend=True)).pod_goes(0).pod_goes(1)
    story.step(Action.RESUME, shape=shape(2, suspend=False)).gets_pod(0, 1).step(Action.ANNOTATE)
    assert story.broken == set()
    assert story.pod_goes(0).broken == {"running-pods-are-left-alone"}


@pytest.mark.parametrize(("deadline", "verdict"), [(5, "pass"), (None, "inconclusive")])
def test_a_node_may_end_a_pod_at_the_deadline_that_its_operator_gave_it(deadline, verdict):
    story = Story(1, deadline=deadline).gets_pod(0, activeDeadlineSeconds=5)
    story.seconds = 5
    assert story.pod(0, "Failed", {"terminated": {"exitCode": 143}}).judgement.verdict == verdict


def test_the_failure_of_a_replica_that_a_resize_drops_may_count_or_not():
    story = running(3).exits(2, 1).step(Action.RESIZE, shape=shape(2)).exits(0).exits(1)
    assert (story.job.expected.permitted, story.job.expected.due) == ({"succeeded", "failed"}, "succeeded")


@pytest.mark.parametrize(("is_suspended", "permitted"), [(True, {"succeeded", "failed"}), (False, {"failed"})])
def test_a_failure_that_a_suspension_lets_the_operator_forget_goes_with_the_rerun(is_suspended, permitted):
    story = running(1).exits(0, 1)
    if is_suspended:
        story.step(Action.SUSPEND, shape=shape(1, suspend=True)).step(Action.RESUME, shape=shape(1, suspend=False))
    assert story.gets_pod(0).exits(0).job.expected.permitted == permitted


@pytest.mark.parametrize(
    ("spec", "seconds", "is_late"),
    [
        ({}, 5.5, False),
        ({}, 6, True),
        ({"activeDeadlineSeconds": 6}, 5.5, True),
        ({"activeDeadlineSeconds": 6}, 4.9, False),
    ],
)
def test_a_deadline_that_is_handed_to_the_pods_is_rounded_twice(spec, seconds, is_late):
    assert Story(1, deadline=7).gets_pod(0, **spec).job.expected.deadline_may_have_passed(seconds) == is_late


@pytest.mark.parametrize(
    ("loss", "code", "may_count", "may_succeed"),
    [(Action.DELETE_POD, 0, True, True), (Action.DELETE_POD, 143, False, False), (Action.EVICT_POD, 0, True, False)],
)
def test_a_program_that_stops_at_last_with_zero_is_like_one_that_does_so_at_once(loss, code, may_count, may_succeed):
    story = running(1).step(Action.IGNORE_SIGTERM, 0).step(loss, 0).step(Action.OBEY_SIGTERM, 0, code=code)
    story.pod(0, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code}})
    assert ("counts-are-not-inflated" not in story.says(succeeded=1).broken) is may_count
    assert ("success-needs-finished-work" not in story.says("Succeeded", succeeded=1).broken) is may_succeed
