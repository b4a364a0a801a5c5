"""Histories of Kubernetes' own defects that kubectl can show, by the rule that each breaks."""

from pathlib import Path

from tools.reproducers import recorded, reproducer_from

_OF_RULES = Path(__file__).parents[1] / "rules/recorded"
HISTORIES = {
    "failure-needs-a-cause": _OF_RULES / "kubernetes-1.34.3/two-features.suspend-deadline.jsonl.gz",
    "resumption-is-reported": _OF_RULES / "kubernetes-1.33.4/suspended-mid-run.once.jsonl.gz",
    "stopped-pod-is-not-active": Path(__file__).with_name("recorded") / "batch-job-1.33.4-back-off.jsonl.gz",
}


def script_for(rule):
    return reproducer_from(recorded(HISTORIES[rule]), rule).script
