"""A platform's bundle: a folder for each run, and the files above them."""

import json
from collections.abc import Mapping

from conformance.model.platform import Match, Platform, Statement
from conformance.model.results import Report
from conformance.platforms.ai_conformance import EVIDENCE_PAGE, evidence_page
from conformance.platforms.front_page import front_html, front_junit, front_markdown, rows_of
from conformance.platforms.statement import statement_of
from conformance.reports.digests import SUMS, digest, sums_text
from conformance.reports.folder import encoded
from conformance.verify.stored_run import PLATFORM, StoredRun

FRONT_PAGE = "index.html"
JUNIT = "platform.xml"
FRONT_FILES = (PLATFORM, FRONT_PAGE, "summary.md", JUNIT, EVIDENCE_PAGE)


def reports_in(bundle: StoredRun, platform: Platform) -> dict[str, Report]:
    return {each.profile: bundle.inner(each.profile).report() for each in platform.operators if not each.why_no_run}


def assessed(platform: Platform, reports: Mapping[str, Report]) -> Platform:
    """With all that follows from its runs."""
    statements = {name: statement_of(report) for name, report in reports.items()}
    operators = [
        each.model_copy(
            update={
                "statement": statements.get(each.profile)
                or Statement(match=Match.UNDECIDED, obstacles=[each.why_no_run or ""])
            }
        )
        for each in platform.operators
    ]
    worst = min((each.statement.match for each in operators), key=list(Match).index, default=Match.UNDECIDED)
    return platform.model_copy(update={"operators": operators, "match": worst})


def front_files(bundle: StoredRun, platform: Platform, reports: Mapping[str, Report]) -> dict[str, bytes]:
    """The digests come last, and cover each run's own list of digests."""
    rows = rows_of(platform, reports)
    texts = [
        json.dumps(platform.to_json(), indent=2) + "\n",
        front_html(platform, rows),
        front_markdown(platform, rows),
        front_junit(rows),
        evidence_page(platform, {name: (bundle.inner(name), report) for name, report in reports.items()}),
    ]
    files = dict(zip(FRONT_FILES, map(encoded, texts), strict=True))
    of_runs = {f"{name}/{SUMS}": bundle.inner(name).read(SUMS) or b"" for name in reports}
    return files | {SUMS: encoded(sums_text({name: digest(data) for name, data in (files | of_runs).items()}))}
