"""Turn a function that drives a job into a parametrized pytest test."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, update_wrapper
from pathlib import Path
from typing import Any

import pytest

from conformance.assets import CASES
from conformance.errors import UsageError, nearest
from conformance.faults.base import AnyFault, company_for
from conformance.harness.trial import Trial
from conformance.model.case import CaseInfo, Company, JobRequest, Requirement
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.premise import Premise
from conformance.model.verdict import Level
from conformance.rules.own import FAMILY, every_rule

Body = Callable[..., None]
RUN_FIXTURE = "run_conformance_case"
CASE_ARGUMENT = "conformance_case"


@dataclass(frozen=True)
class Case:
    info: CaseInfo
    play: Callable[[Trial], None]


class Variant:
    """Arguments for the case's function, and what this variant declares beyond the case."""

    def __init__(
        self,
        *needs: Feature,
        faults: Sequence[AnyFault] = (),
        job: JobRequest | None = None,
        applies: Sequence[Requirement] = (),
        premise: Sequence[Premise | Action] = (),
        company: Company | None = None,
        slow: bool = False,
        **arguments: Any,
    ) -> None:
        self.needs = needs
        self.faults = faults
        self.job = job or JobRequest()
        self.applies = applies
        self.premise = premise
        self.company = company
        self.slow = slow
        self.arguments = arguments


def case(
    *headline: str,
    level: Level = Level.EXTENDED,
    needs: Sequence[Feature] = (),
    faults: Sequence[AnyFault] = (),
    job: JobRequest | None = None,
    applies: Sequence[Requirement] = (),
    premise: Sequence[Premise | Action] = (),
    company: Company = Company.SHARED,
    slow: bool = False,
    variants: Mapping[str, Variant] | None = None,
) -> Callable[[Body], Body]:
    """`headline` names the rules that the case is about. The function's name is its id and must never change."""
    rules = every_rule()
    for rule in headline:
        if not isinstance(rule, str):
            raise UsageError('@case needs parentheses, with the ids of its rules if any: @case("reaches-a-verdict").')
        if rule not in rules:
            remedy = nearest(rule, rules) or " Define it above the case, or see `job-conformance list rules`."
            raise UsageError(f"@case: there is no rule {rule!r}.{remedy}")

    def declare(body: Body) -> Body:
        name = body.__name__.removeprefix("test_").replace("_", "-")
        summary = " ".join((inspect.getdoc(body) or "").split())
        is_own = not Path(inspect.getfile(inspect.unwrap(body))).resolve().is_relative_to(CASES)
        named: Mapping[str, Variant] = variants or {"": Variant()}
        cases = [
            Case(
                with_faults(
                    CaseInfo(
                        name=name,
                        variant=label or None,
                        summary=summary,
                        family=FAMILY if is_own else rules[headline[0]].family,
                        headline=headline,
                        needs=tuple(dict.fromkeys([*needs, *variant.needs])),
                        company=variant.company or company,
                        slow=slow or variant.slow,
                        stated_level=level,
                        is_own=is_own,
                        job=(job or JobRequest()) | variant.job,
                        applies=(*applies, *variant.applies),
                        premise=tuple(dict.fromkeys([*premise, *variant.premise])),
                    ),
                    [*faults, *variant.faults],
                ),
                partial(body, **variant.arguments),
            )
            for label, variant in named.items()
        ]
        given = {name for variant in named.values() for name in variant.arguments}
        return as_test(cases, [name for name in _required(body)[1:] if name not in given], body)

    return declare


def with_faults(info: CaseInfo, faults: Sequence[AnyFault]) -> CaseInfo:
    """The case needs what its faults need, and must show their evidence. They choose its company, unless it has."""
    return replace(
        info,
        needs=tuple(dict.fromkeys([*info.needs, *(need for fault in faults for need in fault.needs)])),
        applies=(*info.applies, *(each for fault in faults for each in fault.applies)),
        equipment=tuple(dict.fromkeys([*info.equipment, *(each for fault in faults for each in fault.equipment)])),
        acts_on_nodes=info.acts_on_nodes or any(fault.acts_on_nodes for fault in faults),
        premise=tuple(dict.fromkeys([*info.premise, *(part for fault in faults for part in fault.evidence)])),
        company=company_for(faults) if info.company is Company.SHARED else info.company,
    )


def as_test(cases: Sequence[Case], fixtures: Sequence[str] = (), body: Body | None = None) -> Body:
    """It has the name, the place and the marks of the `body`."""

    def test(**arguments: Any) -> None:
        __tracebackhide__ = True
        arguments.pop(RUN_FIXTURE)(arguments.pop(CASE_ARGUMENT), **arguments)

    if body:
        update_wrapper(test, body)
    names = (RUN_FIXTURE, CASE_ARGUMENT, *fixtures)
    signature = inspect.Signature([inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY) for name in names])
    vars(test).update(cases=list(cases), __signature__=signature, __test__=True)
    ids = [each.info.variant or pytest.HIDDEN_PARAM for each in cases]
    parametrized: Body = pytest.mark.parametrize(CASE_ARGUMENT, cases, ids=ids)(test)
    return parametrized


def _required(body: Body) -> list[str]:
    parameters = inspect.signature(body).parameters.values()
    variadic = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    return [each.name for each in parameters if each.default is each.empty and each.kind not in variadic]
