from collections.abc import Callable

from conformance.api import Case


def test_added(conduct: Callable[[Case], None], conformance_case: Case) -> None:
    """The plugin gives it a variant for each case that `--scenarios` or `--own` adds."""
    conduct(conformance_case)
