"""Each step meets each state of the model in which it can happen."""

import pytest

from conformance.cases.catalogue import all_cases
from conformance.cases.steps_in_states.pairs import all_pairs
from conformance.cases.steps_in_states.states import STATES
from conformance.expected.state import Stage
from conformance.expected.units import UnitState
from conformance.model.scenario import LOSS_VERBS
from conformance.model.verdict import Level

CASES = {case.info.id: case.info for case in all_cases()}
POSSIBLE = [pair for pair in all_pairs() if not pair.why_impossible]


def test_the_table_has_every_state_of_the_model():
    assert {state.stage for state in STATES.values()} - {None} == set(Stage)
    # Only a unit that waits for one which has failed is skipped, and no operator has a part in that yet.
    assert {state.unit for state in STATES.values()} == set(UnitState) - {UnitState.SKIPPED}


def test_the_table_has_every_way_to_lose_a_pod():
    assert {pair.last_step.do for pair in POSSIBLE} >= set(LOSS_VERBS)


def test_each_possible_pair_has_a_case():
    assert [pair for pair in POSSIBLE if pair.case_id not in CASES] == []


@pytest.mark.parametrize("state", STATES)
def test_a_generated_case_is_extended_and_must_show_its_pair(state):
    for pair in (each for each in POSSIBLE if each.is_generated and each.state == state):
        info = CASES[pair.case_id]
        assert (info.level, pair.premise in info.premise) == (Level.EXTENDED, True)
