"""A test for each state of the table, with a variant for each step."""

from conformance.cases.steps_in_states.pairs import all_pairs
from conformance.cases.steps_in_states.states import STATES
from conformance.declaring import as_test

for _state in STATES:
    _name = f"test_while_{_state.replace('-', '_')}"
    _cases = [pair.case() for pair in all_pairs() if pair.state == _state and pair.is_generated]
    globals()[_name] = as_test(_cases)
