"""Write the site of results: a matrix of the operators, and a page for each operator and each finding."""

import argparse
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import ChoiceLoader, FileSystemLoader
from markdown_it import MarkdownIt
from markupsafe import Markup

from conformance.model.baseline import Baseline
from conformance.model.history_format import format_history
from conformance.model.results import RuleResult, RunFinding
from conformance.profiles.loading import load_profile
from conformance.reports.baselines import defects_in
from conformance.reports.command import for_one_case
from conformance.reports.markup import environment
from conformance.reports.page import URGENCY
from conformance.reports.reproducers.script import CONSENT, Reproducer
from conformance.rules.catalogue import FAMILIES, RULES, SPECIFICATION_VERSION
from tools.baseline import Judged, kept_history
from tools.results_page import explaining, result_of, shipped_baselines, upstream_of

_LINK_TO_A_DOC = re.compile(r"\[([^]]*)\]\((?!https:)[^)]*\)")


class Cell(NamedTuple):
    """What a baseline shows of one family of rules."""

    broken: list[str]
    held: int


def site_files(baselines: Sequence[Baseline]) -> dict[str, str]:
    families = [family for family in FAMILIES if any(any(_cell(each, family.title)) for each in baselines)]
    files = {"index.html": _render("index.html", baselines=baselines, families=families, cell=_cell)}
    for baseline in baselines:
        shown = [defect for finding in baseline.findings for defect in explaining(baseline, finding)]
        others = [defect for defect in defects_in(baseline) if defect not in shown]
        pages = {"index.html": _render("operator.html", baseline=baseline, others=others)}
        pages |= {name: text for finding in baseline.findings for name, text in _finding_files(baseline, finding)}
        files |= {f"{baseline.recording.profile}/{name}": text for name, text in pages.items()}
    return files


def stem_of(finding: RunFinding) -> str:
    """From its id, so that its address lasts."""
    return re.sub(r"[:/]", "--", finding.id).replace("+", ".")[:200]


def _cell(baseline: Baseline, family: str) -> Cell:
    """An advisory breaks nothing."""
    binding = {rule for finding in baseline.findings for rule in [finding.rule, *finding.also_breaks]}
    results = {
        rule: result for rule, result in baseline.rules.items() if rule in RULES and RULES[rule].family == family
    }
    return Cell(
        [rule for rule in results if rule in binding], sum(each is RuleResult.HELD for each in results.values())
    )


def _finding_files(baseline: Baseline, finding: RunFinding) -> Iterator[tuple[str, str]]:
    profile, stem = load_profile(baseline.recording.profile), stem_of(finding)
    histories = [kept_history(profile.name, case) for case in baseline.examples[finding.id]]
    # Today's rules may find nothing in the history of an earlier specification.
    judged = [
        each for history in histories if (each := Judged.of(history, profile)) and finding.rule in each.result.rules
    ]
    views = [each.view_of(finding.rule, profile) for each in judged]
    reproducer = views[-1].reproducers[finding.rule] if views else Reproducer(why_none="its rule has changed since")
    yield f"{stem}.jsonl", format_history(histories[0])
    if reproducer.script:
        yield f"{stem}.sh", reproducer.script
    page = _render(
        "finding.html",
        baseline=baseline,
        finding=finding,
        rule=RULES.get(finding.rule),
        summary=judged[0].result.summary if judged else "",
        picture=Markup(views[0].picture if views else ""),
        reproducer=reproducer,
        consent=CONSENT,
        again=for_one_case(f"job-conformance run --operator {profile.name}", finding.cases[0]),
    )
    yield f"{stem}.html", page


def _render(template: str, **values: object) -> str:
    shared, markdown = environment(), MarkdownIt("js-default")  # which passes no HTML on
    loader = ChoiceLoader([FileSystemLoader(Path(__file__).parent), *filter(None, [shared.loader])])
    helpers = {
        "markdown": lambda text: Markup(markdown.renderInline(_LINK_TO_A_DOC.sub(r"\1", text))),
        **{each.__name__: each for each in (explaining, result_of, stem_of, upstream_of)},
    }
    page = shared.overlay(loader=loader).get_template(template)
    return page.render(verdicts=URGENCY, specification=SPECIFICATION_VERSION, **helpers, **values)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("dist/site"), help="default: dist/site")
    out = parser.parse_args().out
    for name, text in site_files(shipped_baselines()).items():
        (out / name).parent.mkdir(parents=True, exist_ok=True)
        (out / name).write_text(text, encoding="utf-8")
    print(f"Wrote {out / 'index.html'}")


if __name__ == "__main__":
    main()
