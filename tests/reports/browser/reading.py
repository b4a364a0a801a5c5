"""What a reader sees of a page, on the screen and on paper."""

import shutil
import subprocess

import pytest

DESKTOP, PHONE = {"width": 1280, "height": 720}, {"width": 360, "height": 740}
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")

# Its first line: an inline element's box may have holes.
_FOCUS_IS_COVERED = """() => {
  const focused = document.activeElement, [box] = focused.getClientRects();
  const points = [[box.left + 3, box.top + 3], [box.left + box.width / 2, box.top + Math.min(box.height / 2, 20)]];
  return points.some((point) => !focused.contains(document.elementFromPoint(...point))) && focused.outerHTML;
}"""


def by_id(page, name):
    return page.locator(f'[id="{name}"]')


def shown(page):
    """The rows that the filter leaves."""
    return page.locator("[data-verdicts]:visible").evaluate_all("all => all.map(each => each.id)")


def fits_the_window(page):
    return page.evaluate("document.documentElement.scrollWidth") == page.viewport_size["width"]


def covered_while_pressing(page, key, times):
    """The elements that got the focus where it cannot be seen."""
    covered = []
    for _ in range(times):
        page.keyboard.press(key)
        covered += filter(None, [page.evaluate(_FOCUS_IS_COVERED)])
    return covered


def printed(page):
    """The text of each sheet."""
    done = subprocess.run(["pdftotext", "-", "-"], input=page.pdf(format="A4"), capture_output=True, check=True)
    return done.stdout.decode().split("\f")
