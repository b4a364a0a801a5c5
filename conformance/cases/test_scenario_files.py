from collections.abc import Callable

from conformance.api import Case


def test_scenario(run_conformance_case: Callable[[Case], None], conformance_case: Case) -> None:
    """The plugin gives it a variant for each file of `--scenarios`."""
    run_conformance_case(conformance_case)
