"""What each key of the contract allows, and that none of them excuses a false verdict."""

import copy
from dataclasses import replace

import pytest

from conformance.model.history import JOB_LABEL, Action, Header, History, Observation, Step, Submission
from conformance.model.shape import JobShape
from conformance.model.timeouts import EMBEDDED
from conformance.profiles.loading import load_profile
from conformance.profiles.relaxations import relaxations
from conformance.rules.judge import judge
from tests.rules.test_examples import example

REFERENCE = load_profile("reference")
LENIENT = {
    "ordered_conditions": False,
    "running_means": "deployed",
    "retry_restarts": "job",
    "after_verdict": "bookkeeping",
    "on_deletion": "may-withdraw",
    "reaction_time": 300,
    "cleanup_delay": 300,
    "deciding_containers": "main",
    "eviction_may_fail": True,
    "eviction_may_succeed": True,
}


def broken(history, **terms):
    contract = replace(REFERENCE.contract, terms=REFERENCE.contract.terms.model_copy(update=terms))
    return {each.rule for each in judge(history, contract, REFERENCE.reader).violations}


def then(history, change):
    """The history with one more version of its first job, just before its end."""
    versions = [e for e in history.entries if isinstance(e, Observation) and e.resource == "job"]
    last = [each for each in versions if each.object["metadata"]["uid"] == versions[0].object["metadata"]["uid"]][-1]
    change(job := copy.deepcopy(last.object))
    added = last.model_copy(update={"object": job, "columns": {"State": job["status"]["phase"]}})
    return History(history.header, [*history.entries[:-1], added, history.entries[-1]])


@pytest.mark.parametrize(
    ("rule", "terms"),
    [
        ("created-comes-first", {"ordered_conditions": False}),
        ("verdict-comes-last", {"ordered_conditions": False}),
        ("running-needs-a-started-pod", {"running_means": "deployed"}),
        ("finished-status-is-frozen", {"after_verdict": "bookkeeping"}),
    ],
)
def test_a_key_lifts_its_rule(rule, terms):
    assert rule in broken(example(rule, "broken"))
    assert rule not in broken(example(rule, "broken"), **terms)


@pytest.mark.parametrize(
    "rule",
    [
        *("success-needs-finished-work", "fatal-failure-forbids-success", "failure-needs-a-cause"),
        *("retries-are-not-cut-short", "verdict-is-final", "verdicts-exclude-each-other", "completion-time-is-final"),
        *("conditions-keep-their-order", "counts-are-kept", "finished-work-is-not-rerun"),
        "timely-work-beats-the-deadline",
    ],
)
def test_no_key_excuses_it(rule):
    assert rule in broken(example(rule, "broken"), **LENIENT)


def test_an_evicted_program_that_exits_with_0_passes_for_done_only_if_the_contract_says_so():
    history = example("evicted-work-is-not-success", "broken")
    assert broken(history) == {"success-needs-finished-work"}
    assert broken(history, eviction_may_succeed=True) == set()


def test_a_job_that_cannot_start_may_answer_its_queue_by_failing():
    def fail(job):
        job["status"] |= {"phase": "Failed", "conditions": [{"type": "Failed", "status": "True"}]}

    assert "failure-needs-a-cause" not in broken(then(example("finished-means-never-again", "broken"), fail))


def test_a_restart_that_moves_created_fails_an_operator_whose_order_means_nothing():
    assert "conditions-keep-their-order" in broken(example("created-comes-first", "broken"), **LENIENT)


def test_bookkeeping_may_not_touch_what_the_profile_reads():
    def reword(job):
        job["status"]["conditions"][-1]["message"] = "Done, after all."

    history = then(example("finished-status-is-frozen", "kept"), reword)
    assert broken(history, **LENIENT) == {"finished-status-is-frozen"}


@pytest.mark.parametrize(
    ("deleting", "conditions", "is_allowed"),
    [(True, [], True), (False, [], False), (True, [{"type": "Failed", "status": "True"}], False)],
)
def test_only_a_deletion_may_withdraw_a_verdict_and_none_may_turn_it(deleting, conditions, is_allowed):
    def terminate(job):
        job["metadata"] |= {"deletionTimestamp": "2099-01-01T00:00:00Z"} if deleting else {}
        job["status"] |= {"phase": "Terminating", "conditions": conditions, "terminalState": None}

    history = then(example("finished-status-is-frozen", "kept"), terminate)
    assert "verdict-is-final" in broken(history)
    assert broken(history, **LENIENT) == set() if is_allowed else "verdict-is-final" in broken(history, **LENIENT)


def test_a_slow_operator_is_also_watched_for_longer():
    slow = EMBEDDED.allowing(60)
    assert (slow.reaction, slow.quiet) == (EMBEDDED.reaction + 60, EMBEDDED.quiet + 60)


def test_each_relaxation_is_named_with_its_source():
    assert [each.key for each in relaxations(REFERENCE.document)] == ["roles.Coordinator.max"]
    lenient = REFERENCE.contract.terms.model_copy(update={**LENIENT, "sources": {"reactionTime": "the FAQ"}})
    listed = {
        each.key: each.source for each in relaxations(REFERENCE.document.model_copy(update={"contract": lenient}))
    }
    assert listed == {
        "reactionTime": "the FAQ",
        **dict.fromkeys(["cleanupDelay", "runningMeans", "retryRestarts", "roles.Coordinator.max"], lenient.source),
        "decidingContainers": lenient.source,
        **dict.fromkeys(
            ["afterVerdict", "onDeletion", "evictionMayFail", "evictionMaySucceed", "orderedConditions"],
            "the specification's default",
        ),
    }


@pytest.mark.parametrize(("phase_of_pods", "is_broken"), [("Failed", False), ("Running", True)])
def test_a_job_may_read_as_finished_before_its_verdict_only_if_nothing_runs(phase_of_pods, is_broken):
    def seen(resource, uid, status, **labels):
        metadata = {"uid": uid, "name": uid, "labels": {JOB_LABEL: "1", **labels}}
        return Observation(resource=resource, object={"metadata": metadata, "status": status})

    spark = load_profile("spark-application")
    entries = [
        Submission(job=1, namespace="n", name="app", shape=JobShape(roles={"driver": 1})),
        seen("pod", "driver", {"phase": "Running"}, **{"spark-role": "driver"}),
        *[Step(action=Action.FAIL_POD, job=1, replica=("driver", 0), pod="driver")] * (not is_broken),
        seen("pod", "driver", {"phase": phase_of_pods}),
        *(seen("job", "app", {"applicationState": {"state": each}}) for each in ("SUBMISSION_FAILED", "FAILED")),
    ]
    history = History(Header(case="any", level="core", operator="spark-application"), entries)
    rules = {each.rule for each in judge(history, spark.contract, spark.reader).violations}
    assert ("finished-means-never-again" in rules) == is_broken
