"""`matrix`: several runs side by side, as matrix.html and matrix.md."""

import os
from argparse import ArgumentParser, Namespace
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from conformance.reports.bundle import PAGE, REPORT
from conformance.reports.folder import OutputFolder, holds_scenarios
from conformance.reports.matrix import Column, matrix_html, matrix_markdown
from conformance.reports.page import anchors_in
from conformance.reports.progress import print_lines
from conformance.verify.specifications import checked_report
from conformance.verify.stored_run import open_run

_FILES = {"matrix.html": matrix_html, "matrix.md": matrix_markdown}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="DIR", help="each run's folder or archive")
    parser.add_argument("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")


def execute(options: Namespace) -> int:
    out: Path = options.out
    runs = [path for path in options.runs if not _is_other_output(path)] or options.runs
    columns = [_column(path, source, out) for path, source in zip(runs, _sources(runs), strict=True)]
    with closing(OutputFolder(out, "matrix")) as folder:
        folder.open(_FILES)
        for name, make in _FILES.items():
            folder.write(name, make(columns))
        folder.replace_earlier()
    print_lines(f"Wrote {out / name}" for name in _FILES)
    return 0


def _is_other_output(path: Path) -> bool:
    """`results/*` also matches what an earlier call wrote, and the folders of `explore` and `replay`."""
    return path.name in _FILES or (holds_scenarios(path) and not (path / REPORT).exists())


def _sources(runs: list[Path]) -> list[str]:
    """The folders' names, if those tell the runs apart."""
    names = [path.absolute().name for path in runs]
    return names if len(set(names)) == len(names) else [str(path) for path in runs]


def _column(path: Path, source: str, out: Path) -> Column:
    run = open_run(path)
    page = run.path / PAGE
    link = quote(os.fsencode(os.path.relpath(page, out))) if page.is_file() else None
    anchors = anchors_in((run.read(PAGE) or b"").decode(errors="replace"))
    return Column(checked_report(run), source, link, anchors)
