"""What a snapshot proves."""

import json
from pathlib import Path

import pytest

from conformance.rules.catalogue import RULES
from tests.audit.fixtures import (
    END,
    at,
    audit_text,
    batch_job,
    batch_pod,
    broken,
    condition,
    failed_tfjob,
    indexed_job,
    indexed_pod,
    judged,
    left_open,
    obj,
    pod,
    tfjob,
    tfpod,
)

SERVER = tfpod("ps", 0)
DONE = [tfpod("worker", 0, 0), tfpod("worker", 1, 0)]
RUNNING = [tfpod("worker", 0), tfpod("worker", 1)]
AGAIN = tfpod("worker", 1, suffix="-b", created=60)
ONE_SUCCESS = {"Worker": {"succeeded": 1}}
MUCH_LATER = tfjob(None, {}, name="later", status={"startTime": at(7200)})
LATER_BATCH_JOB = batch_job(None, {"startTime": at(7200)}) | {"metadata": {"name": "later", "namespace": "ml"}}


def with_conditions(*conditions):
    return tfjob(status={"conditions": [condition(name, END, *more) for name, *more in map(str.split, conditions)]})


def restarted(times, last, index=0):
    state = {"waiting": {}}, {"terminated": {"exitCode": 1, "startedAt": at(last)}}
    container = {"name": "tensorflow", "restartCount": times, "state": state[0], "lastState": state[1]}
    return tfpod("worker", index, status={"containerStatuses": [container]})


def started(seconds):
    container = {"name": "tensorflow", "state": {"running": {"startedAt": at(seconds)}}}
    return tfpod("worker", 1, status={"containerStatuses": [container]})


def with_one_more(job, more):
    job["status"]["conditions"].insert(1, more)
    return job


def limited(verdict, limit, reason="", **options):
    job = tfjob(verdict, {}, restart="OnFailure", spec={"runPolicy": {"backoffLimit": limit}}, **options)
    job["status"]["conditions"][-1]["message"] = reason
    return job


def by_owner(made):
    owner = {"kind": "TFJob", "name": "mnist", "uid": "uid-mnist", "controller": True}
    return made | {"metadata": made["metadata"] | {"labels": {"tf_job_name": "mnist"}, "ownerReferences": [owner]}}


LIMIT = "BackoffLimitExceeded"
WAITING = [
    tfpod(role, n, status={"phase": "Pending", "containerStatuses": []})
    for role, n in (("ps", 0), ("worker", 0), ("worker", 1))
]
SUSPENDED = tfjob(None, {}, spec={"runPolicy": {"suspend": True}}, status={"conditions": [condition("Suspended", 9)]})
EVENT = obj("v1", "Event", "e", None, None) | {"involvedObject": {"uid": "uid-mnist"}, "reason": "TFJobFailed"}
QUOTA = condition("Blocked", 1) | {"message": 'pods "mnist-worker-1" is forbidden: exceeded quota: gpus'}
PROOFS = [
    ("verdicts-exclude-each-other", [with_conditions("Created", "Failed", "Succeeded")]),
    ("created-comes-first", [with_conditions("Running False", "Created", "Succeeded")]),
    ("verdict-comes-last", [with_conditions("Created", "Succeeded", "Suspended")]),
    ("condition-types-are-unique", [with_conditions("Created", "Succeeded", "Succeeded")]),
    ("finished-job-is-not-running", [with_conditions("Created", "Running", "Succeeded")]),
    ("completion-time-is-set", [tfjob(status={"completionTime": None})]),
    ("start-time-is-set", [tfjob(status={"startTime": None})]),
    ("times-run-forwards", [tfjob(status={"startTime": at(END + 1)})]),
    ("events-agree-with-the-verdict", [tfjob(), EVENT]),
    ("counts-are-kept", [tfjob(counts={"PS": {}, "Worker": {}})]),
    ("counts-are-kept", [tfjob("Failed", {}), SERVER, tfpod("worker", 0), tfpod("worker", 1, 1)]),
    ("exits-are-counted", [tfjob(counts=ONE_SUCCESS), *DONE, tfpod("ps", 0, 0, 9)]),
    ("exits-are-counted", [batch_job("Complete", {"succeeded": 2}, completions=3)]),
    ("counts-are-not-inflated", [tfjob(counts={"Worker": {"succeeded": 3}})]),
    ("counts-are-not-negative", [tfjob(None, {"Worker": {"active": -1}})]),
    ("success-needs-finished-work", [tfjob(counts={"Worker": {"active": 1, "failed": 1}})]),
    ("success-needs-finished-work", [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0)]),
    ("success-needs-finished-work", [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0, 1)]),
    ("success-needs-finished-work", [batch_job("Complete", {}, backoffLimit=0), batch_pod("a", 1)]),
    ("fatal-failure-forbids-success", [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0, 0), tfpod("worker", 1, 1, 60)]),
    ("failure-needs-a-cause", [tfjob("Failed", {}), SERVER, *RUNNING]),
    ("success-needs-finished-work", [tfjob(counts=ONE_SUCCESS), by_owner(tfpod("worker", 0))]),
    ("success-needs-finished-work", [tfjob(counts=ONE_SUCCESS), tfpod("worker", 0, 1, status={"phase": "Running"})]),
    ("success-needs-finished-work", [
        batch_job("Complete", {"succeeded": 2}, completions=2), batch_pod("a", 0),
        batch_pod("b", 1, status={"phase": "Succeeded"})
    ]),
    ("success-needs-finished-work", [tfjob(counts={"Worker": {"failed": 2}}, spec={"enableDynamicWorker": True})]),
    ("failure-needs-a-cause", [batch_job("Failed", {}, "DeadlineExceeded", activeDeadlineSeconds=3600)]),
    ("failure-needs-a-cause", [batch_job("Failed", {"succeeded": 1}), batch_pod("a", 0, 9)]),
    ("timely-work-beats-the-deadline", [
        batch_job("Failed", {"succeeded": 1}, activeDeadlineSeconds=99), batch_pod("a", 0, 9)
    ]),
    ("retries-are-not-cut-short", [batch_job("Failed", {"failed": 6}, LIMIT)]),
    ("retries-are-not-cut-short", [limited("Failed", 9), SERVER, restarted(2, 200), RUNNING[1]]),
    ("retries-stop-at-the-limit", [batch_job("Failed", {"failed": 8}, LIMIT)]),
    ("retries-stop-at-the-limit", [
        batch_job(None, {"failed": 2}, backoffLimit=1), batch_pod("a", 1, 9), batch_pod("b", 1, 30),
        batch_pod("c", created=60)
    ]),
    ("retries-stop-at-the-limit", [limited(None, 3), restarted(30, 7200), MUCH_LATER]),
    ("running-ends-with-the-last-pod", [tfjob(None, {}), *WAITING, MUCH_LATER]),
    ("suspended-job-runs-no-pods", [SUSPENDED, SERVER, MUCH_LATER]),
    ("finished-job-starts-no-pods", [batch_job("Failed", {"failed": 7}), batch_pod("a", created=END + 60)]),
    ("counts-are-kept", [batch_job("Failed", {"failed": 7}), batch_job("Failed", {})]),
    ("counts-are-kept", [tfjob(None, ONE_SUCCESS), tfjob("Failed", {})]),
    ("progress-is-counted", [batch_job(None, {"succeeded": n}, completions=3) for n in (2, 1)]),
    ("success-needs-finished-work", [
        tfjob(counts=ONE_SUCCESS), pod("mnist-worker-0", {"training.kubeflow.org/job-name": "mnist"}, 1)
    ]),
    ("one-pod-per-replica", [tfjob(None, {}), *RUNNING, tfpod("worker", 0, suffix="-b")]),
    ("finished-work-is-not-rerun", [tfjob(None, {}), tfpod("worker", 1, 0, 9), AGAIN]),
    ("final-failure-is-not-retried", [tfjob(None, {}), tfpod("worker", 1, 1, 9), AGAIN]),
    ("finished-job-starts-no-pods", [tfjob(), tfpod("worker", 0, created=END + 60)]),
    ("reaches-a-verdict", [tfjob(None, {}), *DONE, MUCH_LATER]),
    ("cleanup-removes-pods", [tfjob(spec={"runPolicy": {"cleanPodPolicy": "Running"}}), SERVER, MUCH_LATER]),
    ("deadline-is-enforced", [tfjob(None, {}, spec={"runPolicy": {"activeDeadlineSeconds": 60}}), SERVER, MUCH_LATER]),
    ("ttl-is-enforced", [tfjob(spec={"runPolicy": {"ttlSecondsAfterFinished": 60}}), MUCH_LATER]),
    ("live-pods-are-not-counted-succeeded", [tfjob(), tfpod("worker", 0, 0), tfpod("worker", 1)]),
    ("active-returns-to-zero", [tfjob(counts={"Worker": {"succeeded": 2, "active": 1}}), *DONE]),
    ("transition-time-follows-its-cause", [tfjob(status={"conditions": [condition("Succeeded", 2)]}), *DONE]),
    ("finished-work-is-not-rerun", [tfjob(None, {}, restart="ExitCode"), tfpod("worker", 1, 0, 9), AGAIN]),
    ("interim-conditions-are-true", [indexed_job(None, {}, "SuccessCriteriaMet"), indexed_pod(0, 0), indexed_pod(1)]),
    ("interim-conditions-are-true", [indexed_job(None, {}, "FailureTarget"), indexed_pod(0, 0), indexed_pod(1)]),
    ("interim-conditions-are-true", [indexed_job("Complete", {"succeeded": 2}, "FailureTarget")]),
    ("success-needs-finished-work", [
        indexed_job("Complete", {"succeeded": 1, "completedIndexes": "0,1"}, "SuccessCriteriaMet"), indexed_pod(1, 1)
    ]),
    ("completion-time-marks-the-end", [tfjob(None, {}, status={"completionTime": at(END)}), SERVER, *RUNNING]),
    ("stopped-pod-is-not-active", [
        tfjob(None, {"Worker": {"active": 2}}), SERVER, RUNNING[0], DONE[1], MUCH_LATER
    ]),
    ("observed-generation-is-true", [tfjob(status={"observedGeneration": 2}, generation=1)]),
    ("listed-indexes-are-true", [indexed_job(None, {"completedIndexes": "0-1999999999"}), indexed_pod(1)]),
    ("listed-indexes-are-true", [
        indexed_job(None, {"completedIndexes": ""}), indexed_pod(0, 0), indexed_pod(1), LATER_BATCH_JOB
    ]),
    ("failure-names-its-cause", [failed_tfjob("mnist-worker-0 has failed"), SERVER, RUNNING[0], tfpod("worker", 1, 1)]),
    ("failure-names-its-cause", [failed_tfjob("exit code 137"), SERVER, RUNNING[0], tfpod("worker", 1, 1)]),
    ("block-is-withdrawn", [with_one_more(tfjob(), QUOTA), MUCH_LATER]),
    ("block-is-withdrawn", [with_one_more(tfjob(None, {}), QUOTA), SERVER, RUNNING[0], started(9), MUCH_LATER]),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "objects"), PROOFS, ids=[rule for rule, _ in PROOFS])
def test_a_snapshot_breaks_just_the_rule_that_it_proves_broken(rule, objects):
    assert broken(*objects) == [rule]


def test_every_rule_with_a_snapshot_form_has_a_proof_and_is_in_the_manual():
    ids = {rule.id for rule in RULES.values() if rule.snapshot_check}
    of_steps = {
        "dependencies-come-first",
        "nothing-follows-a-failure",
        "each-workers-state-is-true",
    }  # test_workflows.py
    assert ids - of_steps - {rule for rule, _ in PROOFS} == {
        "verdict-is-final",
        "completion-time-is-final",
        "state-field-agrees",
    }
    manual = (Path(__file__).parents[2] / "docs" / "audit.md").read_text()
    assert [rule for rule in ids if f"`{rule}`" not in manual] == []


def test_a_limit_that_was_used_up_settles_a_failure():
    assert judged(batch_job("Failed", {"failed": 7}, LIMIT)).outcome_judged
    assert broken(limited(None, 3), restarted(4, 7190), MUCH_LATER) == []


def test_a_quota_that_may_have_denied_pods_until_just_now_is_no_finding():
    job = with_one_more(tfjob(None, {}), QUOTA)
    assert broken(job, SERVER, RUNNING[0], MUCH_LATER) == []
    assert broken(job, SERVER, RUNNING[0], started(7190), MUCH_LATER) == []


def test_a_generation_that_is_not_yet_observed_is_only_pointed_out():
    objects = [tfjob(None, {}, status={"observedGeneration": 1}, generation=2), SERVER, *RUNNING, MUCH_LATER]
    assert broken(*objects) == []
    assert "observedGeneration stayed at 1" in left_open(*objects)["observed-generation-is-true"]


@pytest.mark.parametrize(
    ("per", "verdict", "restarts", "rules"),
    [
        ("job", "Failed", 2, []),
        (None, "Failed", 2, []),
        ("replica", "Failed", 2, ["retries-are-not-cut-short"]),
        ("job", None, 3, ["retries-stop-at-the-limit"]),
        (None, None, 3, []),
        ("replica", None, 3, []),
    ],
)
def test_replicas_share_a_retry_limit_as_the_contract_says(tmp_path, per, verdict, restarts, rules):
    profile = tmp_path / "mine.yaml"
    profile.write_text(json.dumps({"extends": "tfjob", "contract": {"retryLimitPer": per}}))
    pods = [SERVER, restarted(restarts, 200), restarted(restarts, 200, index=1)]
    result = audit_text(json.dumps([limited(verdict, 4), *pods, MUCH_LATER]), str(profile))
    assert [finding.rule for finding in result.jobs[0].findings] == rules


def test_a_worker_that_exited_well_after_the_verdict_shows_that_it_came_early():
    finding = judged(tfjob(), tfpod("worker", 0, 0, END + 60)).findings[0]
    assert finding.message == (
        "The job reported Succeeded while worker 0 was still running: it exited at 12:06:00, after 12:05:00."
    )


def test_a_job_that_succeeds_at_creation_and_counts_nothing_is_a_false_success():
    status = {"conditions": [condition("Created", 0), condition("Succeeded", 1)], "completionTime": at(1)}
    assert broken(tfjob(counts={}, status=status)) == ["success-needs-finished-work"]


def test_the_main_container_is_found_behind_a_proxy_that_runs_on():
    worker = tfpod("worker", 0, 0, status={"phase": "Running"})
    worker["spec"]["containers"].insert(0, {"name": "proxy"})
    worker["status"]["containerStatuses"].insert(0, {"name": "proxy", "state": {"running": {}}})
    assert broken(tfjob(), worker) == []
    worker["status"]["containerStatuses"][1]["state"] = {"running": {}}
    assert "success-needs-finished-work" in broken(tfjob(), worker)


@pytest.mark.parametrize("order", [1, -1])
def test_versions_of_a_watched_job_are_one_job_in_the_order_of_their_revisions(order):
    versions = [tfjob(resourceVersion="99"), tfjob("Failed", resourceVersion="100")]
    (job,) = audit_text("\n".join(map(json.dumps, versions[::order]))).jobs
    assert [finding.message for finding in job.findings] == [
        "The job had succeeded, and then reported created and failed."
    ]


def test_advice_fails_a_job_only_when_strict():
    result = audit_text(json.dumps([tfjob(), tfpod("worker", 0, 0), tfpod("worker", 1)]))
    assert (result.failing(), result.failing(strict=True)) == ([], result.jobs)
