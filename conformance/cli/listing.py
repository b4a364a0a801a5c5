"""`list`: what the suite ships."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from conformance.model.base import Json
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile, shipped_names
from conformance.rules.catalogue import RULES


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("what", choices=list(_LISTS))
    parser.add_argument("--json", action="store_true", help='an array of objects, each with an "id"')


def execute(options: Namespace) -> int:
    gather, columns = _LISTS[options.what]
    items = gather()
    if options.json:
        print(json.dumps(items, indent=2))
        return 0
    widths = [max(len(item[column]) for item in items) for column in columns]
    for item in items:
        print("  ".join(item[column].ljust(width) for column, width in zip(columns, widths, strict=True)).rstrip())
    return 0


def _cases() -> list[Json]:
    from conformance.cases.catalogue import all_cases  # brings in pytest

    return [
        {
            "id": info.id,
            "name": info.name,
            "level": info.level,
            "family": info.family,
            "summary": info.summary,
            "rules": info.headline,
            "needs": info.needs,
        }
        for info in (case.info for case in all_cases())
    ]


def _rules() -> list[Json]:
    keys = ("id", "level", "family", "statement", "reason", "features")
    return [
        {key: getattr(rule, key) for key in keys} | {"source": asdict(rule.source) if rule.source else None}
        for rule in RULES.values()
    ]


def _operators() -> list[Json]:
    documents = {name: load_profile(name).document for name in shipped_names()}
    return [
        {"id": name, "title": each.title, **each.resource.to_json(), "features": list(each.features)}
        for name, each in documents.items()
    ]


def _defects() -> list[Json]:
    profiles = {name: load_profile(name) for name in shipped_names()}
    return [
        {"id": name, "operator": operator, **defect.to_json()}
        for operator, profile in profiles.items()
        if "defects" in profile.sources[0].value  # those that extend it have the same
        for name, defect in defects_of(profile).items()
    ]


_LISTS = {
    "cases": (_cases, ("id", "level", "summary")),
    "rules": (_rules, ("id", "level", "statement")),
    "operators": (_operators, ("id", "apiVersion", "title")),
    "defects": (_defects, ("id", "summary")),
}
