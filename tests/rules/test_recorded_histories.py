"""Histories that the suite recorded from the real operators."""

import gzip
from pathlib import Path

import pytest

from conformance.model.history_format import parse_history
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge

RECORDED = Path(__file__).parent / "recorded"
ORDERING = {"created-comes-first", "conditions-keep-their-order", "verdict-comes-last"}


def recorded(operator, case):
    return parse_history(gzip.decompress((RECORDED / operator / f"{case}.jsonl.gz").read_bytes()).decode(), case)


def broken_rules(operator, case):
    history = recorded(operator, case)
    profile = load_profile(history.header.operator)
    judgement = judge(history, profile.contract, profile.reader)
    assert judgement.verdict in ("pass", "fail")
    return [violation.rule for violation in judgement.violations]


@pytest.mark.parametrize(
    ("operator", "case", "headline"),
    [
        ("mxnet-operator-3d0112d", "scheduler-exits-early.before-a-worker-fails", "success-needs-finished-work"),
        ("mxnet-operator-3d0112d", "worker-only.others-zero-succeeded", "success-needs-finished-work"),
        ("tf-operator-v0.3.0", "counts-survive-completion.succeeded-cleanup-default", "counts-are-kept"),
        ("pytorch-operator-46e8cb6", "operator-restart-after-completion.succeeded", "created-comes-first"),
    ],
)
def test_a_founding_bug_makes_the_headline(operator, case, headline):
    assert broken_rules(operator, case)[0] == headline


def test_a_batch_job_whose_status_is_stuck_after_a_resumption_is_caught():
    assert broken_rules("kubernetes-1.33.4", "suspended-mid-run.once")[0] == "resumption-is-reported"


def test_the_fixed_tf_operator_keeps_its_counts():
    assert broken_rules("tf-operator-55308d49", "counts-survive-completion.succeeded-cleanup-default") == []


def test_the_fixed_pytorch_operator_keeps_its_order():
    assert not ORDERING.intersection(
        broken_rules("pytorch-operator-ebf3318b", "operator-restart-after-completion.succeeded")
    )


def test_a_replica_that_was_live_at_the_verdict_may_be_counted_whatever_it_does_later():
    assert broken_rules("tf-operator-55308d49", "contrary-exit-after-verdict.succeeded") == []


@pytest.mark.parametrize(
    ("refusals", "broken"), [("[PyTorchJobFailedValidation]", []), ("[]", ["replicas-are-started"])]
)
def test_a_job_that_the_operator_itself_rejects_is_owed_no_pods(tmp_path, refusals, broken):
    (tmp_path / "mine.yaml").write_text(f"extends: pytorchjob\nstatus: {{refusals: {refusals}}}")
    profile = load_profile(str(tmp_path / "mine.yaml"))
    history = recorded("training-operator-v1.7.0", "worker-only.others-zero-failed")
    assert [each.rule for each in judge(history, profile.contract, profile.reader).violations] == broken


def test_work_whose_pod_was_lost_before_it_began_may_get_another():
    assert broken_rules("kuberay-v1.7.0", "while-unscheduled.evicted") == []


def test_an_attempt_that_a_deadline_ends_before_it_has_a_pod_may_count_as_failed():
    assert "counts-are-not-inflated" not in broken_rules("kuberay-v1.7.0", "while-terminating.deadline")


@pytest.mark.parametrize(
    "case", ["while-suspending.annotated", "pod-is-stuck-at-a-suspension", "deleted-program-exits-zero"]
)
def test_a_job_may_keep_its_quota_until_its_last_pod_has_gone(case):
    assert broken_rules("appwrapper-v1.2.1", case) == []
