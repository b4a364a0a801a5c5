"""Which cases are likely to catch a mutant, going by the planted defects."""

import ast
from collections import Counter
from functools import cache

from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from tools.mutation.sampling import SOURCE


@cache
def planted_cases(function: str | None = None) -> Counter[str]:
    """How many defects each case is meant for: of those that override a method of this name, or of all."""
    defects = defects_of(load_profile("reference"))
    names = _defects_in(function.rpartition(".")[2]) if function else list(defects)
    return Counter(defects[name].case for name in names)


def _defects_in(method: str) -> list[str]:
    return [
        ast.literal_eval(decorator.args[0])
        for path in sorted(SOURCE.glob("defects/*.py"))
        for part in ast.parse(path.read_text()).body
        if isinstance(part, ast.ClassDef) and any(getattr(each, "name", None) == method for each in part.body)
        for decorator in part.decorator_list
        if isinstance(decorator, ast.Call)
    ]
