"""Every shipped case, without a pytest collection."""

import importlib
import inspect
from collections.abc import Mapping, Sequence
from functools import cache

from conformance.assets import CASES
from conformance.declaring import Case
from conformance.errors import UsageError, nearest
from conformance.model.case import CaseInfo
from conformance.model.selection import dealt, is_named, parse_shard
from conformance.model.settings import Settings
from conformance.model.text import counted, listing
from conformance.model.verdict import Level


@cache
def all_cases() -> list[Case]:
    modules = [importlib.import_module(f"conformance.cases.{path.stem}") for path in sorted(CASES.glob("test_*.py"))]
    return [case for module in modules for case in cases_in(vars(module))]


def shipped_case(case_id: str) -> Case:
    cases = {case.info.id: case for case in all_cases()}
    if variants := [each for each, case in cases.items() if case.info.variant and case.info.name == case_id]:
        raise UsageError(f"The case {case_id} has variants. Give one of {listing(variants, most=8)}.")
    if case_id not in cases:
        raise UsageError(f"No case has the id {case_id!r}.{nearest(case_id, cases)} Give one NAME or NAME[variant].")
    return cases[case_id]


def cases_in(module: Mapping[str, object]) -> list[Case]:
    functions = dict.fromkeys(filter(inspect.isfunction, module.values()))
    return [case for function in functions for case in vars(function).get("cases", [])]


def is_selected(info: CaseInfo, settings: Settings) -> bool:
    """By `--case` and `--level`, whatever the shard."""
    return is_named(info.id, settings.cases) and (settings.level == "all" or info.level is not Level.EXTENDED)


def select(settings: Settings, offered: Sequence[CaseInfo] | None = None) -> list[CaseInfo]:
    infos = [case.info for case in all_cases()] if offered is None else offered
    known = {name: None for info in infos for name in (info.name, info.id)}
    for name in settings.cases:
        if name not in known:
            raise UsageError(
                f"Unknown case {name!r}.{nearest(name, known)} `job-conformance list cases` names them all."
            )
    selected = [info for info in infos if is_selected(info, settings)]
    if not selected:
        raise UsageError("None of the named cases is a core case. Leave out `--level core`.")
    ids, shipped = {info.id for info in selected}, {case.info.id for case in all_cases()}
    hand = dealt(parse_shard(settings.shard), ids & shipped, ids - shipped)
    if not hand:
        raise UsageError(f"--shard {settings.shard} gets none of the {counted(len(ids), 'case')}. Use fewer shards.")
    return [info for info in selected if info.id in hand]
