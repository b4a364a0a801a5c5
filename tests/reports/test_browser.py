import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reports.runs import FAILING, PASSING, RULE

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    """The system's Chromium, or else the one that `playwright install chromium` fetches."""
    found = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser):
    """Opens a file. The test fails if the page asks for another, logs an error or runs foreign code."""
    incidents, pages = [], []

    def open_page(path, **options):
        pages.append(page := browser.new_page(**options))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or incidents.append(request.url))
        page.on("requestfailed", lambda request: incidents.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: incidents.append(str(happening)))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert incidents == []


def shown(page):
    return page.locator("details:visible").evaluate_all("all => all.map(each => each.id)")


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
    assert (PASSING in shown(page), "failed-batch-mid-task[middle]" in shown(page)) == (False, True)
    page.get_by_role("searchbox").fill("no such case")
    expect(page.get_by_text("No case matches.")).to_be_visible()
    page.locator(f"[data-rule={RULE}]").click()
    assert shown(page) == [FAILING]


def test_hostile_text_fits_a_phone_in_dark_mode(visit, run):
    page = visit(run.make_hostile().path / "report.html", viewport={"width": 360, "height": 740}, color_scheme="dark")
    page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    expect(page.locator("body")).to_have_css("background-color", "rgb(15, 19, 25)")
    expect(page.locator("h1")).to_contain_text("<script>alert(2)</script>")


def test_the_page_reads_without_scripts(visit, run):
    page = visit(run.path / "report.html", java_script_enabled=False)
    assert page.locator("details[open] .chart").is_visible()
    assert not page.locator(".filters").is_visible()


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_the_pdf_has_the_certificate_on_one_page_and_every_case_whatever_the_filter(visit, run):
    page = visit(run.path / "report.html")
    page.get_by_role("radio", name="Pass").check()
    printed = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(format="A4"), capture_output=True, check=True)
    first, _, rest = printed.stdout.decode().partition("\f")
    for words in ("Nonconformant", "This run cannot certify", "Declared contract", "Claimed features", "resize"):
        assert words in first
    assert all(case["id"] in rest for case in run.report["cases"])
    assert "Both levels" not in rest


def test_a_cell_of_the_matrix_opens_its_case(visit, run, cli, tmp_path):
    cli("matrix", run.path, "--out", tmp_path)
    page = visit(tmp_path / "matrix.html", viewport={"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.get_by_role("searchbox").fill("one-worker")
    page.locator("tbody a:visible").click()
    expect(page.locator(f'[id="{PASSING}"] .chart')).to_be_visible()
