"""A user's own rules. They judge every history beside the shipped ones, and never enter the result."""

import inspect
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import overload

from conformance.errors import UsageError
from conformance.expected.trace import JobTrace
from conformance.model.features import Feature
from conformance.model.verdict import Level
from conformance.rules.catalogue import RULES
from conformance.rules.rule import Check, Rule, rule_from

FAMILY = "Your own"
OWN_RULES: dict[str, Rule] = {}
RULE_FILES: dict[str, Path] = {}


@overload
def rule(check: Check[JobTrace], /) -> Check[JobTrace]: ...
@overload
def rule(*, binds: Sequence[Feature] = ()) -> Callable[[Check[JobTrace]], Check[JobTrace]]: ...
def rule(
    check: Check[JobTrace] | None = None, /, *, binds: Sequence[Feature] = ()
) -> Check[JobTrace] | Callable[[Check[JobTrace]], Check[JobTrace]]:
    """The function's name, with dashes, is the rule's id. With `binds`, it holds only a profile that claims one."""

    def register(check: Check[JobTrace]) -> Check[JobTrace]:
        made = rule_from(check, JobTrace, Level.OWN, FAMILY, inspect.getdoc(check) or "", "", tuple(binds))
        # A file may be loaded twice, by pytest and by another file.
        file = Path(inspect.getfile(check)).resolve()
        if made.id in RULES or RULE_FILES.setdefault(made.id, file) != file:
            raise UsageError(f"@rule: another rule has the id {made.id}. Rename the function.")
        OWN_RULES[made.id] = made
        return check

    return register(check) if check else register


def every_rule() -> dict[str, Rule]:
    return RULES | OWN_RULES
