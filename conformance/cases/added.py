"""The cases that a run's options add to the shipped ones: scenario files, and the user's own Python files."""

import runpy
import sys
import traceback
from collections import Counter
from functools import cache
from pathlib import Path

from conformance.api import Case
from conformance.cases.catalogue import all_cases, cases_in
from conformance.cases.scenarios import scenario_cases
from conformance.errors import UsageError
from conformance.model.settings import Settings
from conformance.profiles.loading import load_profile
from conformance.rules.own import OWN_RULES


def added_cases(settings: Settings) -> list[Case]:
    policies = load_profile(settings.operator, settings.variables).contract.policies if settings.scenarios else {}
    own = [case for path in settings.own for case in _load(path.resolve())]
    cases = [*scenario_cases(settings.scenarios, policies), *own]
    cases = list({id(case): case for case in cases}.values())  # a file may be named twice
    for case_id, times in Counter(case.info.id for case in [*all_cases(), *cases]).items():
        if times > 1:
            raise UsageError(f"Another case has the id {case_id}. Rename your function.")
    return cases


@cache
def _load(path: Path) -> list[Case]:
    """Its rules register themselves."""
    if not path.exists():
        raise UsageError(f"--own: there is no file or folder {path}. Check the path.")
    if path.is_dir():
        cases = [case for file in sorted(path.rglob("test_*.py")) for case in _load_file(file)]
    else:
        cases = _load_file(path)
    if not cases and not OWN_RULES:
        raise UsageError(f"--own: {path} has no @case and no @rule. In a folder, the files named test_*.py are read.")
    return cases


@cache
def _load_file(file: Path) -> list[Case]:
    if str(file.parent) not in sys.path:
        sys.path.insert(0, str(file.parent))  # as pytest does, for the helpers beside it
    try:
        return cases_in(runpy.run_path(str(file), run_name=file.stem))
    except Exception as error:  # a user's file can raise anything
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(file)]
        cause = str(error) if isinstance(error, UsageError) else f"{type(error).__name__}: {error}. Correct it there."
        raise UsageError(f"{file}{f', line {lines[-1]}' if lines else ''}: {cause}") from error
