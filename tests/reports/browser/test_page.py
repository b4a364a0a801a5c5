import re

import pytest
from playwright.sync_api import expect

from conformance.model.features import PROMISES
from conformance.model.history import Action, Step
from conformance.model.history_format import format_history, parse_history
from conformance.model.results import ClusterFacts, Report
from conformance.model.verdict import Verdict, Violation
from conformance.reports.bundle import views
from conformance.reports.command import for_one_case
from conformance.reports.run_result import concluded
from conformance.rules.catalogue import RULES
from conformance.verify.specifications import current_specification
from tests.reports.browser.reading import (
    PHONE,
    by_id,
    covered_while_pressing,
    fits_the_window,
    needs_poppler,
    printed,
    shown,
)
from tests.reports.runs import FAILING, PASSING, RULE

pytestmark = pytest.mark.browser
CLIPBOARD = ["clipboard-read", "clipboard-write"]
EXTENDED = "failed-batch-mid-task[middle]"
ADVICE = "success-is-no-warning"


def page_of(report, folder):
    (folder / "report.html").write_text(views(report, {}, "")["report.html"])
    return folder / "report.html"


def case_of(report, case_id):
    return next(case for case in report.cases if case.id == case_id)


def copied_by(page, owner, button):
    owner.get_by_role("button", name=button).click()
    expect(page.get_by_role("status")).to_have_text("Copied.")
    return page.evaluate("navigator.clipboard.readText()")


def open_cases(page):
    return page.locator("#cases details[open]").evaluate_all("all => all.map(each => each.id)")


@pytest.fixture
def report(run):
    return Report.model_validate(run.report)


@pytest.fixture
def certificate(report, tmp_path):
    """The page of a whole run on kind, in which every case passed and one broke an advisory rule."""
    required, passed = current_specification().cases, case_of(report, PASSING)
    cases = [passed.model_copy(update={"id": each.id, "level": each.level}) for each in required]
    advice = Violation(rule=ADVICE, level="advisory", message="It warned.", entry=0)
    cases[-1] = cases[-1].model_copy(update={"advisories": [advice]})
    whole = report.model_copy(update={"cases": cases, "cluster": ClusterFacts(kind="kind", kubernetes="v1.33.4")})
    whole = concluded(whole, required)
    return whole, page_of(whole, tmp_path)


def test_the_result_comes_first_and_the_violation_is_marked_where_the_job_succeeded(visit, run):
    page = visit(run.path / "report.html")
    expect(page.locator(".result")).to_be_in_viewport()
    expect(page.locator(".result")).to_have_text("Nonconformant")
    assert shown(page)[0] == FAILING
    chart = page.locator("details[open] .chart")
    mark = chart.locator(".marks s").first.bounding_box()["x"]
    succeeded = chart.locator(".lane", has=page.locator("b:text-is('Succeeded')")).locator("i").first.bounding_box()
    worker = chart.locator(".lane", has_text="worker 0").locator("i.running").bounding_box()
    assert mark == pytest.approx(succeeded["x"], abs=2)
    assert worker["x"] < mark < worker["x"] + worker["width"]


def test_the_filters_narrow_the_cases(visit, run):
    page = visit(run.path / "report.html")
    page.get_by_role("radio", name="Pass").check()
    assert (PASSING in shown(page), FAILING in shown(page)) == (True, False)
    page.get_by_label("Level").select_option("extended")
    assert (PASSING in shown(page), EXTENDED in shown(page)) == (False, True)
    page.get_by_role("searchbox").fill("no such case")
    expect(page.get_by_text("No case matches.")).to_be_visible()


def test_a_finding_shows_and_copies_its_issue_text_and_its_command(visit, run, report, viewport):
    issue, command = run.text("findings/1.md"), for_one_case(report.command, FAILING)
    page = visit(run.path / "report.html", viewport=viewport, permissions=CLIPBOARD)
    finding = page.locator("article")
    assert copied_by(page, finding, "Copy issue text") == issue
    assert copied_by(page, finding, "Copy command") == command
    finding.get_by_text("The command and the issue text").click()
    assert [each.inner_text() for each in finding.locator("pre:visible").all()] == [command, issue]
    assert fits_the_window(page)


def test_copying_works_without_the_clipboard_interface_and_says_when_it_fails(visit, run):
    page = visit(run.path / "report.html", permissions=CLIPBOARD)
    page.evaluate("delete Clipboard.prototype.writeText")
    assert copied_by(page, page.locator("article"), "Copy issue text") == run.text("findings/1.md")
    page.evaluate("() => { document.execCommand = () => false }")
    page.get_by_role("button", name="Copy issue text").click()
    expect(page.get_by_role("status")).to_contain_text("The browser refused to copy.")


def test_the_links_of_a_case_and_of_a_finding_open_them(visit, run, report, viewport):
    path, finding_id = run.path / "report.html", f"finding/{report.findings[0].id}"
    page = visit(path, viewport=viewport, permissions=CLIPBOARD)
    by_id(page, PASSING).locator("summary").click()
    links = {name: copied_by(page, by_id(page, name), "Copy link") for name in (PASSING, finding_id)}
    for name, content in ((PASSING, ".chart"), (finding_id, ".issue")):
        page.goto("about:blank")
        page.goto(links[name])
        expect(by_id(page, name).locator(content)).to_be_in_viewport()


def test_the_address_follows_what_is_open_and_filtered(visit, run, viewport):
    page = visit(run.path / "report.html", viewport=viewport)
    for name in (FAILING, EXTENDED, PASSING):
        by_id(page, name).locator("summary").click()
    assert page.evaluate("location.hash").startswith("#all-succeed%5Bone-worker%5D?")
    page.get_by_role("radio", name="Pass").check()
    page.get_by_label("Level").select_option("core")
    page.get_by_role("searchbox").fill("all-succeed[one")
    address = page.evaluate("location.href")
    page.goto("about:blank")
    page.goto(address)
    assert (shown(page), sorted(open_cases(page))) == ([PASSING], [PASSING, EXTENDED])
    expect(page.get_by_role("radio", name="Pass")).to_be_checked()
    expect(page.get_by_label("Level")).to_have_value("core")
    expect(page.get_by_role("searchbox")).to_have_value("all-succeed[one")
    expect(by_id(page, PASSING).locator("summary")).to_be_in_viewport()


def test_an_address_that_is_cut_off_or_stale_hides_nothing(visit, run):
    page = visit(run.path / "report.html", "#all-succeed%5?verdict=fine&level=high&finding=gone&open=gone")
    assert len(shown(page)) == len(run.report["cases"])
    assert page.get_by_label("Finding", exact=True).evaluate("each => each.selectedIndex") == 0
    page.goto(page.url.partition("#")[0] + f"#{PASSING}?verdict=fail")
    expect(by_id(page, PASSING).locator(".chart")).to_be_visible()


def test_a_finding_replaces_the_filter_with_its_own_cases_and_back_undoes_that(visit, report, tmp_path, viewport):
    twins = [case_of(report, FAILING).model_copy(update={"id": name}) for name in ("its-own", "of-the-same-rule")]
    finding = report.findings[0].model_copy(update={"cases": [FAILING, "its-own"]})
    report = report.model_copy(update={"cases": [*report.cases, *twins], "findings": [finding]})
    page = visit(page_of(report, tmp_path), viewport=viewport)
    page.get_by_role("radio", name="Pass").check()
    page.get_by_label("Level").select_option("extended")
    for _ in range(2):  # the second time, the address does not change
        page.get_by_role("link", name=finding.message).click()
        assert shown(page) == [FAILING, "its-own"]
        expect(by_id(page, FAILING).locator("summary")).to_be_in_viewport()
    page.go_back()
    expect(by_id(page, EXTENDED)).to_be_visible()
    assert FAILING not in shown(page)


def test_the_search_finds_messages_and_reasons(visit, run, viewport):
    page = visit(run.path / "report.html", viewport=viewport)
    page.get_by_role("searchbox").fill("reported Succeeded while worker 0")
    assert shown(page) == [FAILING]
    page.get_by_role("searchbox").fill("does not claim the feature")
    assert shown(page) == ["finished-child-is-collected"]


def test_a_certificate_says_what_it_certifies_and_states_each_rule_and_feature(visit, certificate, viewport):
    report, path = certificate
    page = visit(path, viewport=viewport)
    scope = page.locator("section", has=page.get_by_role("heading", name="What is certified"))
    assert "reference operator on Kubernetes v1.33.4, against specification" in scope.inner_text()
    assert set(report.rules.values()) == {"held", "broken", "not-exercised"}
    said = {result: by_id(page, f"rules/{result}").inner_text() for result in set(report.rules.values())}
    for rule, result in report.rules.items():
        statement = re.escape(RULES[rule].statement.replace("`", ""))
        assert re.search(rf"(?m)^{rule} .*\n{statement}$", said[result]), rule
    features = page.locator("#features").inner_text()
    assert [name for name, promise in PROMISES.items() if f"{name}\n{promise}" not in features] == []
    for name, support in (("ttl", "kept"), ("submitter", "not claimed")):
        scope.locator("dl div", has_text=f"Features {support}").get_by_text(name, exact=True).click()
        expect(by_id(page, f"feature/{name}").get_by_label(support)).to_be_in_viewport()
    assert fits_the_window(page)
    expect(by_id(page, f"rule/{RULE}")).to_contain_text(f"core · in {len(report.cases)} cases")
    by_id(page, f"rule/{ADVICE}").get_by_role("link", name="in 1 case").click()
    assert shown(page) == [report.cases[-1].id]


@pytest.mark.parametrize("width", [1280, 780, 360], ids=["desktop", "wrapped bar", "phone"])
def test_the_focus_never_goes_under_the_filter_bar(visit, report, tmp_path, width):
    more = [case_of(report, PASSING).model_copy(update={"id": f"case-{n}", "verdict": Verdict.PASS}) for n in range(25)]
    doubt = more[0].model_copy(update={"id": "doubt", "verdict": Verdict.INCONCLUSIVE, "reason": "Slow."})
    path = page_of(report.model_copy(update={"cases": [*report.cases, *more, doubt]}), tmp_path)
    page = visit(path, "#case-24", viewport={"width": width, "height": 500})
    by_id(page, "case-24").locator("summary").focus()
    assert covered_while_pressing(page, "Shift+Tab", 25) == []
    page.get_by_role("searchbox").fill("one-worker")
    expect(by_id(page, PASSING)).to_be_in_viewport()


def test_a_shortened_timeline_lists_every_step_that_the_picture_numbers(visit, run, viewport):
    history = parse_history(run.history(PASSING).read_text(), PASSING)
    last = history.entries[-1].seconds
    history.entries.extend(Step(action=Action.ANNOTATE, job=1, seconds=last + n) for n in range(40))
    run.history(PASSING).write_text(format_history(history))
    page = visit(run.rewrite(judge_again=False).path / "report.html", f"#{PASSING}", viewport=viewport)
    case = by_id(page, PASSING)
    pinned = [int(text.rstrip("+")) for text in case.locator("u.step").all_inner_texts()]
    listed = [int(text.split()[1]) for text in case.locator(".story .step b").all_inner_texts()]
    assert "…" in case.locator(".story time").all_inner_texts()
    assert listed == list(range(1, 43))
    assert {1} < set(pinned) <= set(listed)


def test_hostile_text_fits_a_phone_in_dark_mode(visit, run):
    page = visit(run.make_hostile().path / "report.html", viewport=PHONE, color_scheme="dark", permissions=CLIPBOARD)
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert fits_the_window(page)
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")
    expect(page.locator("h1")).to_contain_text("<script>alert(2)</script>")
    assert copied_by(page, page.locator("article").first, "Copy issue text") == run.text("findings/1.md")


def test_the_page_reads_without_scripts(visit, run):
    page = visit(run.path / "report.html", java_script_enabled=False)
    assert page.locator("details[open] .chart").is_visible()
    assert page.locator(".filters:visible, button:visible").count() == 0
    page.get_by_text("The command and the issue text").click()
    assert page.locator(".issue").is_visible()


@needs_poppler
def test_the_pdf_has_the_certificate_on_one_page_and_every_case_whatever_the_filter(visit, run):
    page = visit(run.path / "report.html")
    page.get_by_role("radio", name="Pass").check()
    first, *others = printed(page)
    for words in ("Nonconformant", "This run cannot certify", "Declared contract", "Features unproven", "resize"):
        assert words in first
    rest = " ".join(" ".join(others).split())
    assert all(case["id"] in rest for case in run.report["cases"])
    assert PROMISES["resize"] in rest
    assert "Any level" not in rest
    assert "Copy" not in rest
