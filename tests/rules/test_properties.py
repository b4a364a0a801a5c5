import json

from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

from conformance.model.history import History, Observation, Trouble
from conformance.model.history_format import format_history, parse_history
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge
from tests.rules.honest_operator import legal_histories

PROFILE = load_profile("reference")
seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))


def judged(header, entries):
    return judge(History(header, entries), PROFILE.contract, PROFILE.reader)


def with_swapped_verdict(history):
    def swap(entry):
        if not isinstance(entry, Observation) or entry.resource != "job":
            return entry
        text = json.dumps(entry.object).replace("Succeeded", "\0").replace("Failed", "Succeeded")
        return entry.model_copy(update={"object": json.loads(text.replace("\0", "Failed"))})

    return [swap(entry) for entry in history.entries]


def has_one_possible_verdict(history):
    """No pod was lost, and either every exit was a success or the first exit of all ended the job badly."""
    steps = [entry for entry in history.entries if entry.type == "step"]
    never_retried = history.entries[0].shape.options.restart == "never"
    return all(step.code == 0 for step in steps) or (never_retried and bool(steps[0].code))


@settings(seeded, max_examples=250)
@given(legal_histories())
def test_the_rules_accept_any_legal_history(history):
    judgement = judged(history.header, history.entries)
    assert (judgement.verdict, judgement.violations, judgement.reason) == ("pass", [], None)


@settings(seeded, max_examples=60)
@given(legal_histories())
def test_the_opposite_verdict_is_caught(history):
    assume(has_one_possible_verdict(history))
    broken = {violation.rule for violation in judged(history.header, with_swapped_verdict(history)).violations}
    assert broken & {"failure-needs-a-cause", "fatal-failure-forbids-success", "success-needs-finished-work"}


@settings(seeded, max_examples=80)
@given(legal_histories(), st.data())
def test_a_gap_is_never_a_pass_or_an_accusation(history, data):
    at = data.draw(st.integers(0, len(history.entries) - 1))
    survivors = [e for e in history.entries[at:] if e.type != "observation" or data.draw(st.booleans())]
    judgement = judged(history.header, [*history.entries[:at], Trouble(detail="A gap."), *survivors])
    assert (judgement.verdict, judgement.reason) == ("inconclusive", "A gap.")


@settings(seeded, max_examples=60)
@given(legal_histories(), st.data())
def test_a_gap_that_hides_a_lie_is_inconclusive_and_a_later_one_is_no_excuse(history, data):
    assume(has_one_possible_verdict(history))
    lying = with_swapped_verdict(history)
    first_lie = next(at for at, entry in enumerate(lying) if entry != history.entries[at])
    at = data.draw(st.integers(0, len(lying) - 1))
    verdict = judged(history.header, [*lying[:at], Trouble(detail="A gap."), *lying[at:]]).verdict
    assert verdict == ("inconclusive" if at <= first_lie else "fail")


@settings(seeded, max_examples=60)
@given(legal_histories(), st.data())
def test_a_history_that_was_cut_off_is_inconclusive(history, data):
    kept = data.draw(st.integers(0, len(history.entries) - 1))
    assert judged(history.header, history.entries[:kept]).verdict == "inconclusive"


@settings(seeded, max_examples=20)
@given(legal_histories())
def test_a_history_reads_back_as_it_was_written(history):
    assert parse_history(format_history(history), "made-up") == history
