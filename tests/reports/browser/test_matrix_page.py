import re
import shutil

import pytest
from playwright.sync_api import expect

from tests.reports.browser.reading import (
    DESKTOP,
    PHONE,
    by_id,
    covered_while_pressing,
    fits_the_window,
    needs_poppler,
    printed,
    shown,
)
from tests.reports.runs import ARCHIVES, FAILING, PASSING, RULE, Run

pytestmark = pytest.mark.browser


@pytest.fixture
def matrix(cli, tmp_path):
    def write(*folders):
        assert cli("matrix", *folders, "--out", tmp_path)[0] == 0
        return tmp_path / "matrix.html"

    return write


@pytest.fixture
def copies(run, tmp_path):
    return lambda number: [shutil.copytree(run.path, tmp_path / f"copy{n:02}") for n in range(number)]


def test_a_cell_opens_its_case(visit, run, matrix, viewport):
    page = visit(matrix(run.path), viewport=viewport)
    page.get_by_role("searchbox").fill("one-worker")
    page.locator("tbody a:visible").click()
    expect(by_id(page, PASSING).locator(".chart")).to_be_visible()


def test_no_cell_is_blank_and_each_run_has_its_counts(visit, run, matrix, tmp_path, viewport):
    mended, narrow = Run(tmp_path / "mended"), Run(tmp_path / "narrow")
    mended.case(FAILING).update(verdict="pass", violations=[])
    narrow.report |= {"selection": ["failed-batch-mid-task[middle]"]}
    narrow.report["cases"] = [narrow.case("failed-batch-mid-task[middle]")]
    mended.save()
    narrow.save()
    page = visit(matrix(run.path, mended.path, narrow.path), viewport=viewport)
    assert page.locator(".findings .outcome").all_inner_texts() == ["1 case", "held", "not tested"]
    expect(by_id(page, FAILING).locator("td").last).to_contain_text("not run")
    expect(page.get_by_text("not tested: the finding's cases were not run")).to_be_visible()
    head = " ".join(page.locator("thead th").first.inner_text().split())
    assert head == "reference on Kubernetes v1.34.3 (run) nonconformant cannot certify 1 fail 4 pass 1 not applicable"


def test_a_finding_leads_to_its_cases_and_to_each_runs_page(visit, run, matrix, tmp_path, viewport):
    earlier = Run(tmp_path / "earlier", ARCHIVES[0])
    page = visit(matrix(run.path, earlier.path), viewport=viewport)
    page.get_by_role("searchbox").fill("reported Succeeded while")
    page.get_by_role("link", name=RULE).click()
    finding, *cases = shown(page)
    assert (finding.startswith(f"finding/{RULE}"), cases) == (True, [FAILING])
    page.get_by_role("link", name="1 case").first.click()
    expect(page.locator(".issue")).to_be_in_viewport()
    page.go_back()
    assert shown(page) == [finding, FAILING]
    page.get_by_role("link", name="1 case").last.click()
    expect(by_id(page, FAILING).locator("summary")).to_be_in_viewport()


def test_on_a_phone_each_cell_names_its_run_and_nothing_lies_to_the_side(visit, matrix, copies):
    page = visit(matrix(*copies(5)), viewport=PHONE)
    cells = by_id(page, FAILING).locator("td")
    assert [text.split() for text in cells.all_inner_texts()] == [["✕", f"copy{n:02}"] for n in range(5)]
    assert page.locator("th, td").evaluate_all("all => all.every(each => each.getBoundingClientRect().right <= 360)")
    assert fits_the_window(page)


@pytest.mark.parametrize("viewport", [DESKTOP, {"width": 800, "height": 500}, PHONE], ids=["desktop", "small", "phone"])
def test_the_focus_never_goes_under_the_head_or_the_names(visit, matrix, copies, viewport):
    page = visit(matrix(*copies(8)), viewport=viewport)
    page.locator("tbody a").last.focus()
    assert covered_while_pressing(page, "Shift+Tab", 60) == []


@needs_poppler
@pytest.mark.parametrize("runs", [6, 20])
def test_on_paper_every_run_has_every_cell(visit, matrix, copies, runs):
    page = visit(matrix(*copies(runs)))
    text = " ".join(" ".join(printed(page)).split())
    assert len(set(re.findall(r"\(copy\d\d\)", text))) == runs
    assert (text.count("1 case"), text.count("✓")) == (runs, 4 * runs + 1)  # one is in the key
    assert text.count("nonconformant") == runs
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 1000})  # A4, within its margins
    assert page.locator("td:visible").evaluate_all("all => all.every(each => each.offsetWidth > 60)")
    assert fits_the_window(page)
