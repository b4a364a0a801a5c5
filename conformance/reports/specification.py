"""docs/specification.md, from the rules and the cases."""

from collections.abc import Iterator, Sequence

from conformance.model.case import CaseInfo
from conformance.model.features import PROMISES
from conformance.rules.catalogue import FAMILIES, SPECIFICATION_VERSION

_PREAMBLE = f"""\
# Job status specification {SPECIFICATION_VERSION}

<!-- Generated from conformance/rules and conformance/cases by `make docs`. -->

What a job operator must report, in the words MUST and SHOULD of RFC 2119. Every rule judges the history of
every case. [How cases are judged](judging.md) defines the terms: work and support roles, fatal, bounded time.

Each MUST names its source: an API's text, a project's guide or code, or a report that was treated as a bug. A source
speaks of its own project, and the rule asks the same of every operator that it binds. The summaries are model-written.

| level | binds |
|---|---|
| core | every operator |
| extended | an operator whose profile claims one of the rule's features |
| advisory | nobody: it is reported, and fails a case only with `--strict` |
"""


def specification(cases: Sequence[CaseInfo]) -> str:
    return "\n".join([_PREAMBLE, *_rules(), *_features(), *_cases(cases)])


def _rules() -> Iterator[str]:
    for family in FAMILIES:
        yield f"## {family.title}\n\n{family.meaning}\n"
        for rule in family.rules:
            binds = f" ({', '.join(f'`{feature}`' for feature in rule.features)})" if rule.features else ""
            yield f"### {rule.id}\n\n*{rule.level.capitalize()}*{binds}. {rule.statement}\n\nWhy: {rule.reason}\n"
            if source := rule.source:
                yield f"Source: [{source.title}]({source.url}). {source.summary}\n"


def _features() -> Iterator[str]:
    yield "## Features\n\nA case that needs a feature which the profile does not claim is `not-applicable`.\n"
    yield "| feature | promise |\n|---|---|"
    yield from (f"| `{feature}` | {promise} |" for feature, promise in PROMISES.items())


def _cases(cases: Sequence[CaseInfo]) -> Iterator[str]:
    yield "\n## Cases\n\nSome variants need more than is listed, and are then never core.\n"
    yield "| case | level | variants | needs | what it shows |\n|---|---|---|---|---|"
    for name in dict.fromkeys(case.name for case in cases):
        variants = [case for case in cases if case.name == name]
        first = variants[0]
        needs = [f"`{need}`" for need in first.needs if all(need in each.needs for each in variants)]
        yield f"| `{name}` | {first.stated_level} | {len(variants)} | {', '.join(needs)} | {first.summary} |"
    yield ""
