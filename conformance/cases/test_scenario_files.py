from collections.abc import Callable

from conformance.cases import Case


def test_scenario(conduct: Callable[[Case], None], conformance_case: Case) -> None:
    """The plugin gives it a variant for each file that `--scenarios` names."""
    conduct(conformance_case)
