"""Which of pytest's items are cases, for which operator, and which of them a run takes."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pytest

from conformance.assets import CASES
from conformance.cases.catalogue import all_cases, select
from conformance.cases.scenarios import scenario_cases
from conformance.declaring import CASE_ARGUMENT, RUN_FIXTURE, Case
from conformance.errors import UsageError
from conformance.model.case import CaseInfo
from conformance.model.settings import Settings
from conformance.model.verdict import Level
from conformance.profiles.loading import load_profile
from conformance.rules.own import RULE_FILES
from conformance.session.scheduling import starting_order

CASE = pytest.StashKey[Case]()
OPERATOR = pytest.StashKey[str]()  # its profile's name
_MARKS = {
    "conformance": "a case of job-conformance",
    Level.CORE: "a case that every operator must pass",
    Level.EXTENDED: "a case of a feature, or of a rare situation",
    Level.OWN: "a case of your own",
}


class Collection:
    """A pytest plugin. It gives each case an item for each operator, with the keywords and marks that select it."""

    def __init__(self, runs: Sequence[Settings]) -> None:
        """The runs differ only in their operators. Raises UsageError for a bad profile or scenario file."""
        self._shared = runs[0]
        self._settings: dict[str, Settings] = {}
        for settings in runs:
            profile = load_profile(settings.operator, settings.variables)
            if profile.name in self._settings:
                raise UsageError(f"Two profiles are named {profile.name}, so their reports would mix. Rename one file.")
            out = settings.out / profile.name if settings.out and len(runs) > 1 else settings.out
            self._settings[profile.name] = replace(settings, out=out)
            self._scenarios = scenario_cases(settings.scenarios, profile.contract.policies)
        for path in self._shared.own:
            if not path.exists():
                raise UsageError(f"--own: there is no file or folder {path.resolve()}. Check the path.")
        self.own_paths = [path.resolve() for path in self._shared.own]
        self.collected: list[pytest.Item] = []  # every case, also those that are deselected later
        self._seen: set[tuple[int, str]] = set()

    def pytest_configure(self, config: pytest.Config) -> None:
        for name, meaning in _MARKS.items():
            config.addinivalue_line("markers", f"{name}: {meaning}")

    @pytest.hookimpl(tryfirst=True)
    def pytest_generate_tests(self, metafunc: pytest.Metafunc) -> None:
        if RUN_FIXTURE in metafunc.fixturenames and len(self._settings) > 1:
            metafunc.parametrize(RUN_FIXTURE, list(self._settings), indirect=True)
        if _is_for_scenarios(metafunc.definition):
            ids = [case.info.variant for case in self._scenarios]
            metafunc.parametrize(CASE_ARGUMENT, self._scenarios, ids=ids)

    def pytest_itemcollected(self, item: pytest.Item) -> None:
        if not isinstance(case := _parameters(item).get(CASE_ARGUMENT), Case):
            return
        operator = str(_parameters(item).get(RUN_FIXTURE, next(iter(self._settings))))
        if (id(case), item.name) in self._seen:
            return  # another file imports it
        self._seen.add((id(case), item.name))
        case = _with_variant_of(item, case, operator)
        item.stash[CASE], item.stash[OPERATOR] = case, operator
        item.extra_keyword_matches.add(case.info.id)
        item.add_marker("conformance")
        item.add_marker(case.info.level.value)
        self.collected.append(item)

    def offered(self) -> list[CaseInfo]:
        """All that `--case`, `--shard` and `--known-failures` may name, whichever of it pytest has collected."""
        operator = next(iter(self._settings))
        collected = [item.stash[CASE].info for item in self.collected if item.stash[OPERATOR] == operator]
        shipped = [case.info for case in [*all_cases(), *self._scenarios]]
        offered = shipped + [info for info in collected if info.is_own]
        for infos, remedy in (offered, "Rename your function."), (collected, "A run takes each case once."):
            for case_id, times in Counter(info.id for info in infos).items():
                if times > 1:
                    raise UsageError(f"Another case has the id {case_id}. {remedy}")
        return offered

    def narrow(self, config: pytest.Config, items: list[pytest.Item]) -> dict[str, list[pytest.Item]]:
        """Leave in `items` the cases that the options select, behind all other tests. Gives them by operator."""
        cases = [item for item in items if CASE in item.stash]
        items[:] = [item for item in items if CASE_ARGUMENT not in _parameters(item)]
        wanted = {info.id for info in select(self._shared, self.offered())} if self.collected else set()
        config.hook.pytest_deselected(items=[item for item in cases if item.stash[CASE].info.id not in wanted])
        by_operator: dict[str, list[pytest.Item]] = {}
        for item in sorted((item for item in cases if item.stash[CASE].info.id in wanted), key=_turn):
            by_operator.setdefault(item.stash[OPERATOR], []).append(item)
        items += [item for each in by_operator.values() for item in each]
        return by_operator

    def settings_of(self, operator: str) -> Settings:
        """With every file of the user's that pytest found by itself, so that a command made from them finds it too."""
        files = [*(item.path for item in self.collected if item.stash[CASE].info.is_own), *RULE_FILES.values()]
        found = [Path(os.path.relpath(file)) for file in dict.fromkeys(files) if not is_within(file, self.own_paths)]
        return replace(self._settings[operator], own=(*self._shared.own, *sorted(found)))


def is_within(file: Path, paths: Iterable[Path]) -> bool:
    return any(map(file.resolve().is_relative_to, paths))


def is_shipped(node: pytest.Item) -> bool:
    return node.path.is_relative_to(CASES)


def _is_for_scenarios(definition: pytest.Item) -> bool:
    return is_shipped(definition) and definition.name == "test_scenario"


def _parameters(item: pytest.Item) -> Mapping[str, object]:
    return item.callspec.params if hasattr(item, "callspec") else {}


def _with_variant_of(item: pytest.Item, case: Case, operator: str) -> Case:
    """pytest's own parameters make variants of a user's case."""
    if not (case.info.is_own and isinstance(item, pytest.Function)):
        return case
    if not _parameters(item).keys() - {CASE_ARGUMENT, RUN_FIXTURE}:
        return case
    label = item.callspec.id.removeprefix(f"{operator}-" if RUN_FIXTURE in _parameters(item) else "")
    return replace(case, info=replace(case.info, variant=re.sub(r"[^\w.-]", "_", label)))


def _turn(item: pytest.Item) -> tuple[int, ...]:
    """A user's cases come last, and keep pytest's order."""
    info = item.stash[CASE].info
    return (True,) if info.is_own else (False, *starting_order(info))
