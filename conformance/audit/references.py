"""Where to go from a finding: the case that provokes it, and what is known of it in that operator."""

from functools import cache

from conformance.cases.catalogue import all_cases
from conformance.model.features import Feature
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from conformance.reports.known_defects import KnownDefect, known_defects


def known_for(profile: str, rule: str) -> list[KnownDefect]:
    return [defect for defect in known_defects() if profile in defect.profiles and rule in defect.rules]


@cache
def case_for(rule: str, features: frozenset[Feature]) -> str | None:
    """One that has caught such a defect of the reference operator, or else one that is about the rule."""
    cases = [case.info for case in all_cases() if features.issuperset(case.info.needs)]
    proven = [
        each.case.partition("[")[0] for each in defects_of(load_profile("reference")).values() if each.rule == rule
    ]
    names = {info.name for info in cases}
    return next(
        (name for name in (*proven, *(info.name for info in cases if rule in info.headline)) if name in names), None
    )
