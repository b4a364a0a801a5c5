"""For each rule, one case as the reference operator went through it with a defect and without."""

import gzip

import pytest

from conformance.model.history_format import parse_history
from conformance.profiles.loading import load_profile
from conformance.rules.catalogue import RULES
from conformance.rules.judge import judge
from tools.rule_examples import EXAMPLES

PROFILE = load_profile("reference")


def judged(name):
    history = parse_history(gzip.decompress((EXAMPLES / f"{name}.jsonl.gz").read_bytes()).decode(), name)
    return judge(history, PROFILE.contract, PROFILE.reader, strict=True)


@pytest.mark.parametrize("rule", RULES)
def test_a_history_breaks_the_rule(rule):
    judgement = judged(f"{rule}.broken")
    assert judgement.verdict == "fail"
    assert rule in {violation.rule for violation in judgement.violations}


@pytest.mark.parametrize("rule", RULES)
def test_a_history_keeps_the_rule(rule):
    judgement = judged(f"{rule}.kept")
    assert (judgement.verdict, judgement.violations, judgement.reason) == ("pass", [], None)
