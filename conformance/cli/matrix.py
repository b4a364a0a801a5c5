"""`matrix`: several runs side by side, as matrix.html and matrix.md."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path
from urllib.parse import quote

from conformance.errors import UsageError
from conformance.reports.bundle import PAGE
from conformance.reports.folder import encoded, holds_only_scenarios, is_foreign
from conformance.reports.matrix import Column, matrix_html, matrix_markdown
from conformance.reports.progress import print_lines
from conformance.verify.stored_run import open_run
from conformance.verify.summing_up import checked_report

_MARK = "Job conformance matrix"  # the title of both files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", type=Path, metavar="DIR", help="each run's folder or archive")
    parser.add_argument("--out", type=Path, default=Path("results"), metavar="DIR", help="default: results")


def execute(options: Namespace) -> int:
    out: Path = options.out
    # `results/*` also matches what an earlier call wrote, and the folders of `explore` and `replay`.
    others = [path for path in options.runs if path.name in ("matrix.html", "matrix.md") or holds_only_scenarios(path)]
    runs = [path for path in options.runs if path not in others] or options.runs
    columns = [_column(path, out) for path in runs]
    files = {out / "matrix.html": matrix_html(columns), out / "matrix.md": matrix_markdown(columns)}
    try:
        for file in files:
            if is_foreign(file, _MARK):
                raise UsageError(f"{file} is not a matrix, and is left as it is. Choose another folder with --out.")
        out.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            file.write_bytes(encoded(text))
    except OSError as error:
        raise UsageError(f"Cannot write to {out}: {error.strerror}. Choose another folder with --out.") from error
    print_lines(f"Wrote {file}" for file in files)
    return 0


def _column(path: Path, out: Path) -> Column:
    run = open_run(path)
    page = run.path / PAGE
    link = quote(os.fsencode(os.path.relpath(page, out))) if page.is_file() else None
    return Column(checked_report(run), run.path.absolute().name, link)
