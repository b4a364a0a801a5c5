"""A job in each state of the table is handed from an earlier build of the operator to the one under test."""

from conformance.cases.steps_in_states.states import STATES
from conformance.cases.steps_in_states.upgrades import upgrade_case
from conformance.declaring import as_test

test_upgraded_while = as_test([upgrade_case(state) for state in STATES])
