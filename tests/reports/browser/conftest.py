import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.reports.browser.reading import DESKTOP, PHONE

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

    def open_page(path, fragment="", **options):
        pages.append(page := browser.new_page(**options))
        page.on("request", lambda request: request.url.startswith(("file:", "data:")) or incidents.append(request.url))
        page.on("requestfailed", lambda request: incidents.append(request.url))
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happening: incidents.append(str(happening)))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert incidents == []


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def viewport(request):
    return request.param
