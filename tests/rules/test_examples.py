"""For each rule, one case as the reference operator went through it with a defect and without."""

import gzip
from functools import cache

import pytest

from conformance.model.history_format import parse_history
from conformance.model.symptom import Symptom
from conformance.profiles.loading import load_profile
from conformance.rules.catalogue import RULES
from conformance.rules.judge import judge
from tools.rule_examples import EXAMPLES

profile_of = cache(load_profile)


def example(rule, ending):
    return parse_history(gzip.decompress((EXAMPLES / f"{rule}.{ending}.jsonl.gz").read_bytes()).decode(), rule)


def judged(rule, ending):
    history = example(rule, ending)
    profile = profile_of(history.header.operator)
    return judge(history, profile.contract, profile.reader, strict=True)


@pytest.mark.parametrize("rule", RULES)
def test_a_history_breaks_the_rule(rule):
    judgement = judged(rule, "broken")
    assert judgement.verdict == "fail"
    assert rule in {violation.rule for violation in judgement.violations}


@pytest.mark.parametrize("rule", RULES)
def test_a_history_keeps_the_rule(rule):
    judgement = judged(rule, "kept")
    assert (judgement.verdict, judgement.violations, judgement.reason) == ("pass", [], None)


def test_an_untrue_event_is_told_by_its_reason_and_in_no_situation():
    rule = "events-agree-with-the-verdict"
    (found,) = (each for each in judged(rule, "broken").violations if each.rule == rule)
    assert str(Symptom.of(found)) == f"{rule}:JobSucceeded/any"
