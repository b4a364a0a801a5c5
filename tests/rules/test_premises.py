"""A case passes only if its history shows its situation."""

from functools import partial

import pytest

from conformance.cases.catalogue import all_cases
from conformance.model.history import Action, End, History, Skip, Step
from conformance.model.premise import TIMED, Premise, StepInState
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge, was_too_slow
from conformance.rules.premises import CHECKS, misses
from tests.expected.histories import running
from tests.rules.test_recorded_histories import recorded

CASES = {case.info.id: case.info for case in all_cases()}
MISSED = "The case's situation did not come about: "
played = partial(recorded, "reference")


def judged(history):
    profile = load_profile(history.header.operator)
    return judge(history, profile.contract, profile.reader)


def claiming(history, *premise):
    return History(history.header.model_copy(update={"premise": list(premise)}), history.entries)


def slower(history, factor):
    return History(history.header, [e.model_copy(update={"seconds": e.seconds * factor}) for e in history.entries])


def with_step(history, action):
    return History(history.header, [*history.entries[:-1], Step(action=action, detail="step 3"), End()])


def without(history, drops):
    return History(history.header, [entry for entry in history.entries if not drops(entry)])


def plain():
    return played("all-succeed.one-worker")


def never_started():
    return played("container-never-starts.missing-secret")


# For each premise, a history in which it did not come about.
MISSES = {
    Premise.JOBS_ACCEPTED: lambda: without(never_started(), lambda entry: getattr(entry, "resource", "") == "job"),
    Premise.SECOND_JOB: plain,
    Premise.EMPTY_ROLE: plain,
    Premise.UNUSABLE_JOB: plain,
    Premise.PODS_RAN: never_started,
    Premise.REPLICA_WAITED: plain,
    Premise.PODS_DENIED: lambda: with_step(plain(), Action.DENY_PODS),
    Premise.WORK_SUCCEEDED: never_started,
    Premise.WORKER_FINISHED_EARLY: plain,
    Premise.WORKER_WAITED: plain,
    Premise.REPLICA_FAILED: plain,
    Premise.SUPPORT_EXITED: plain,
    Premise.FAILURE_WAS_RETRYABLE: plain,
    Premise.RETRIES_USED_UP: plain,
    Premise.REPLICA_OUTLIVED_DECISION: plain,
    Premise.NODE_WAS_MISSED: plain,
    Premise.POD_COLLECTED: plain,
    Premise.STEPS_FOLLOW_VERDICT: plain,
    Premise.DEADLINE_PASSED: lambda: slower(played("deadline-passes-after-success"), 0.3),
    Premise.TASKS_RAN: plain,
    Premise.EVERY_STEP_TAKEN: lambda: with_step(plain(), Action.PASS_OVER),
    Premise.EVERY_FAULT_STRUCK: lambda: with_step(plain(), Action.ARM_FAULT),
    Premise.WRITE_LANDED_LATE: lambda: with_step(plain(), Action.RELEASE_WRITES),
    Premise.STARTED_BEFORE_DEADLINE: lambda: slower(played("deadline-passes-after-success"), 1000),
    Premise.STEPS_BEFORE_DEADLINE: lambda: slower(played("deadline-passes-after-success"), 1000),
    Premise.WORK_BEFORE_DEADLINE: lambda: slower(played("deadline-passes-after-success"), 1000),
    Premise.STEPS_BEFORE_TTL: lambda: with_step(played("ttl-passes.succeeded"), Action.ANNOTATE),
    Premise.SETTLED_BEFORE_TTL: lambda: played("ttl-passes.zero"),
}
STEPS = {Premise.STEPS_BEFORE_TTL: Action.ANNOTATE}


def test_every_shipped_case_has_a_premise():
    assert [case_id for case_id, info in CASES.items() if not info.premise] == []


def test_every_premise_has_a_check_and_a_use():
    of_scenarios = {Premise.EVERY_STEP_TAKEN, Premise.EVERY_FAULT_STRUCK}
    used = {part for info in CASES.values() for part in info.premise if isinstance(part, Premise)}
    assert set(Premise) == CHECKS.keys() == MISSES.keys() == used | of_scenarios
    assert not set(Premise) & set(Action)


@pytest.mark.parametrize("premise", Premise)
def test_each_kind_of_premise_can_miss(premise):
    history = MISSES[premise]()
    steps = [STEPS.get(premise, Action.EXIT)] if premise.startswith("steps-") else []
    assert judged(claiming(history, *steps)).verdict == "pass"
    judgement = judged(history := claiming(history, *steps, premise))
    assert (judgement.verdict, judgement.reason.startswith(MISSED)) == ("inconclusive", True)
    profile = load_profile("reference")
    assert was_too_slow(history, profile.contract, profile.reader) is (premise in TIMED)


def test_a_fault_that_came_too_late_to_strike_does_not_make_its_case_not_applicable():
    history = claiming(played("ttl-passes.succeeded"), Action.ARM_FAULT, Premise.STEPS_BEFORE_TTL)
    header, (submission, *rest, end) = history.header, history.entries
    armed, idle = Step(action=Action.ARM_FAULT), Skip(detail="It did not strike.", seconds=end.seconds)
    assert judged(History(header, [submission, armed, *rest, idle])).verdict == "not-applicable"
    assert judged(History(header, [submission, *rest, armed, idle])).verdict == "inconclusive"
    assert judged(History(header, [idle])).verdict == "not-applicable"


def test_a_step_that_was_never_taken_is_a_miss():
    assert judged(claiming(plain(), Action.SUSPEND)).reason == f"{MISSED}the step 'suspend' was never taken."


@pytest.mark.parametrize(
    ("keys", "verdict"),
    [
        ({"stage": "running", "state": "running", "of_own_replica": True}, "pass"),
        ({"stage": "suspended"}, "inconclusive"),
        ({"state": "stopping"}, "inconclusive"),
    ],
)
def test_a_step_must_have_found_the_job_in_the_state_that_the_case_names(keys, verdict):
    judgement = judged(claiming(plain(), StepInState(step=Action.EXIT, **keys)))
    assert judgement.verdict == verdict
    assert judgement.reached == ["exit while the job is running and its replica is running"]


def test_a_change_that_left_the_stored_job_as_it_was_is_a_miss():
    assert "left the stored job as it was" in judged(claiming(with_step(plain(), Action.RESIZE), Action.RESIZE)).reason


def test_a_status_that_is_written_during_an_outage_is_a_miss():
    history = played("operator-restart-mid-job.SIGKILL-succeeded-meanwhile")
    assert judged(history).verdict == "pass"
    never_back = without(history, lambda entry: getattr(entry, "action", None) is Action.START_OPERATOR)
    assert "changed while the operator was meant to be down" in judged(never_back).reason


@pytest.mark.parametrize(
    ("meanwhile", "is_a_miss"),
    [
        (lambda story: story.says("Running", active=1), False),
        (lambda story: story.says("Running", active=1).exits(0), False),
        (lambda story: story.exits(0).says("Running", active=1), True),
        (lambda story: story.says("Running", active=1).says("Running", active=0), True),
    ],
)
def test_one_write_may_have_been_on_its_way_as_the_operator_died(meanwhile, is_a_miss):
    story = meanwhile(running().add(Step(action=Action.OPERATOR_STOPPED)))
    assert bool(list(misses(claiming(story.history, Action.OPERATOR_STOPPED), [story.job], []))) is is_a_miss


def test_a_deadline_that_the_steps_used_up_does_not_pass_a_job_that_fails_on_resuming():
    history = recorded("kubernetes-1.34.3", "two-features.suspend-deadline")
    history = claiming(history, *CASES["two-features[suspend-deadline]"].premise)
    profile = load_profile("batch-job")
    assert (judged(history).verdict, was_too_slow(history, profile.contract, profile.reader)) == ("fail", False)

    suspended_at = next(at for at, e in enumerate(history.entries) if getattr(e, "action", None) is Action.SUSPEND)
    delay = 5.9 - history.entries[suspended_at].seconds
    late = [e.model_copy(update={"seconds": e.seconds + delay}) for e in history.entries[suspended_at:]]
    loaded = History(history.header, [*history.entries[:suspended_at], *late])
    assert judged(claiming(loaded)).verdict == "pass"
    assert (judged(loaded).verdict, was_too_slow(loaded, profile.contract, profile.reader)) == ("inconclusive", True)
