import io
import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from markdown_it import MarkdownIt

from conformance.errors import UsageError
from conformance.model.history import Header, History
from conformance.model.history_format import parse_history
from conformance.model.results import CaseResult, ClusterFacts, Report, Shard
from conformance.model.text import printable
from conformance.model.verdict import Verdict
from conformance.profiles.loading import load_profile
from conformance.reports.allure_results import run_wide_files
from conformance.reports.bundle import views
from conformance.reports.explanation import Story, explanation, story_of
from conformance.reports.picture.drawing import draw
from conformance.reports.progress import TerminalProgress
from conformance.reports.run_result import concluded
from conformance.reports.schemas import history_schema, report_schema
from conformance.reports.timeline import Moment
from conformance.verify.specifications import current_specification
from conformance.verify.stored_run import open_run
from tests.reports.runs import FAILING, HOSTILE, PASSING, Run


class Elements(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def test_markup_and_escapes_stay_text_in_every_output(cli, run, tmp_path):
    clean = Run(tmp_path / "clean")
    run.make_hostile()
    printed = [cli("verify", run.path), cli("matrix", run.path, "--out", run.path), cli("diff", clean.path, run.path)]
    assert printed[0][0] == 0, printed[0]
    files = {path.name: path.read_text() for path in run.path.rglob("*") if path.is_file()}
    files |= run_wide_files(Report.model_validate(run.report))
    for text in [*files.values(), *(output for _, output in printed)]:
        assert text == printable(text)
    assert not any(line.startswith("::") for _, output in printed for line in output.splitlines())
    assert all("=" in line for line in files["environment.properties"].splitlines())

    for name in ("report.html", "matrix.html"):
        page = Elements(files[name])
        assert (page.tags.count("script"), "img" in page.tags, "onerror" in page.attributes) == (1, False, False)
    assert printable(HOSTILE) in Elements(files["report.html"]).text
    summary = Elements(MarkdownIt("commonmark").enable("table").render(files["summary.md"]))
    assert not {"script", "img", "a"} & set(summary.tags)
    assert " ".join(printable(HOSTILE).split()) in summary.text
    assert yaml.safe_load(files["certification.yaml"])["implementation"]["vendor"] == printable(HOSTILE)
    assert ElementTree.fromstring(files["junit.xml"]).find(".//error").get("message") == printable(HOSTILE)


def whole_run(run, **changes):
    """Every case passed, on kind."""
    required = current_specification().cases
    cases = [
        CaseResult(id=each.id, level=each.level, family="", summary="", seconds=1, verdict="pass") for each in required
    ]
    report = Report.model_validate(run.report)
    whole = {"cases": cases, "cluster": ClusterFacts(kind="kind"), "selection": []}
    report = report.model_copy(update=whole)
    return concluded(report.model_copy(update={key: change(report) for key, change in changes.items()}), required)


def test_a_whole_passing_run_on_a_real_node_certifies(run):
    files = views(whole_run(run), {}, "")
    certification = yaml.safe_load(files["certification.yaml"])
    assert (certification["certifies"], certification["obstacles"]) == (True, [])
    assert (certification["core"]["result"], certification["extended"]["result"]) == ("success", "success")
    assert "job conformance: conformant</title>" in files["badge.svg"]
    assert not any("cannot certify" in text.lower() for text in files.values())


@pytest.mark.parametrize(
    ("changes", "result", "why"),
    [
        ({"cluster": lambda _: ClusterFacts(kind="embedded")}, "conformant", "stand-in node"),
        ({"cluster": lambda _: ClusterFacts(kind="none")}, "conformant", "only the task layer"),
        ({"operator": lambda r: r.operator.model_copy(update={"generated_crd": True})}, "conformant", "CRD was gen"),
        ({"operator": lambda r: r.operator.model_copy(update={"departures": ["roles"]})}, "partial", "departs"),
        ({"cases": lambda r: [case for case in r.cases if case.id != PASSING]}, "partial", "left out 1 core case"),
        ({"shard": lambda _: Shard(number=1, of=2)}, "partial", "shard 1/2"),
    ],
)
def test_a_run_that_cannot_certify_says_so_everywhere(run, changes, result, why):
    files = views(whole_run(run, **changes), {}, "")
    assert yaml.safe_load(files["certification.yaml"])["certifies"] is False
    assert f"{result}, cannot certify" in files["badge.svg"]
    for name in ("certification.yaml", "report.html", "summary.md"):
        assert "cannot certify" in files[name].lower()
        assert why in files[name]


def test_a_run_of_the_core_cases_alone_is_conformant(run):
    report = whole_run(run, cases=lambda r: [case for case in r.cases if case.level == "core"])
    assert (report.result, report.reasons) == ("conformant", [])


def test_a_claim_whose_cases_were_left_out_is_unproven(run):
    report = whole_run(run, cases=lambda r: [case for case in r.cases if case.id != "ttl-passes[zero]"])
    certification = yaml.safe_load(views(report, {}, "")["certification.yaml"])
    assert (certification["features"]["ttl"], certification["features"]["deadline"]) == ("unproven", "kept")
    assert certification["extended"]["result"] == "partial"


def test_the_schemas_accept_a_real_run_and_refuse_mistakes(run):
    report, history = (jsonschema.Draft202012Validator(schema()) for schema in (report_schema, history_schema))
    report.validate(run.report)
    lines = [json.loads(line) for path in run.path.glob("histories/*") for line in path.read_text().splitlines()]
    for entry in {(line["type"], line.get("action"), line.get("resource")): line for line in lines}.values():
        history.validate(entry)
    assert not report.is_valid({**run.report, "result": "fine"})
    assert not history.is_valid({"seconds": 1})


def test_a_later_history_format_asks_for_an_upgrade():
    with pytest.raises(UsageError, match="Upgrade"):
        parse_history('{"type": "header", "schemaVersion": 99, "newKey": 1}', "file")


def test_the_picture_has_each_lane_and_marks_the_violation(run):
    page = run.text("report.html")
    picture = page[page.index(f'<details id="{FAILING}"') :].partition("</details>")[0]
    for lane in ("step", "operator", "coordinator 0", "worker 0", "worker 1", "Running", "Succeeded"):
        assert f'<div class="lane"><b>{lane}</b>' in picture
    assert picture.count("<b>violation</b>") == 1
    assert page.index(f'<details id="{FAILING}"') == page.index("<details id=")
    assert '<div class="lane"><b>task 0</b>' in page


def for_each_of_300_workers(entry):
    if getattr(entry, "resource", None) != "pod":
        return [entry]
    copies = [entry.model_copy(deep=True) for _ in range(300)]
    for number, copy in enumerate(copies):
        copy.object["metadata"]["uid"] += str(number)
        copy.object["metadata"]["labels"]["reference.job-conformance.test/index"] = str(number)
    return copies


def test_the_picture_of_a_large_job_stays_small(run):
    history = parse_history(run.history(PASSING).read_text(), PASSING)
    entries = [copy for entry in history.entries for copy in for_each_of_300_workers(entry)]
    large, reader = History(history.header, entries), load_profile("reference").reader
    result = CaseResult.model_validate(run.case(PASSING))
    picture = draw(result, large, story_of(result, large, reader), reader)
    assert "<b>300 worker pods</b>" in picture
    assert len(picture) < 10_000


def test_the_picture_shows_a_kind_of_entry_that_it_does_not_know(run):
    history = History(Header(case=PASSING, level="core", operator="any"), [object()])
    story = Story([Moment(0, 0.5, "novelty", "something new happens")], None)
    picture = draw(CaseResult.model_validate(run.case(PASSING)), history, story, load_profile("reference").reader)
    assert "<b>novelty</b>" in picture
    assert "<span>something new happens</span>" in picture


@pytest.mark.parametrize(
    "command", ["\n::error::x", "\n   ::error::x", "\u2028::error::x", " ##[error]x", "\nPASS all"]
)
def test_an_operators_text_gives_the_terminal_no_line_and_no_command(run, command):
    report = open_run(run.path).report()
    (case,) = [case for case in report.cases if case.id == FAILING]
    quoting = [case.violations[0].model_copy(update={"message": f"The conditions are [A{command}]."})] * 2
    results = [
        case.model_copy(update={"violations": quoting}),
        *(
            case.model_copy(update={"verdict": verdict, "violations": [], "reason": f"It said: {command}"})
            for verdict in (Verdict.INCONCLUSIVE, Verdict.NOT_APPLICABLE)
        ),
    ]
    finding = report.findings[0].model_copy(update={"message": quoting[0].message})
    progress = TerminalProgress(terminal := io.StringIO())
    for result in results:
        progress.case_ended(result, explanation(result, Story([], None), "again"))
    progress.end(report.model_copy(update={"findings": [finding]}), {}, run.path)
    lines = terminal.getvalue().splitlines()
    assert [line for line in lines if line.lstrip().startswith("::") or "##[" in line or line.startswith("PASS")] == []
    assert terminal.getvalue().count(command[-5:]) == 3  # the finding, and the two reasons
