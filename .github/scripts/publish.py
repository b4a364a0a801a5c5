"""publish.py FOLDER STATUS: write a run's outputs and job summary, and exit with the step's status."""

import os
import sys
from pathlib import Path

from conformance.model.results import Report
from conformance.model.verdict import Verdict


def append(variable: str, text: str) -> None:
    with Path(os.environ[variable]).open("a", encoding="utf-8") as file:
        file.write(text)


def is_left_to_merge(report: Report, status: int) -> bool:
    """That no case applied, or that an expression never matched, may be true of a shard and not of the whole run."""
    return status in (2, 3) and report.timeout_scale >= 1 and not report.tally()[Verdict.INCONCLUSIVE]


def publish(folder: Path, status: int) -> int:
    report = Report.model_validate_json((folder / "report.json").read_bytes())
    summary, artifact = (folder / "summary.md").read_text(encoding="utf-8"), os.environ["ARTIFACT"].strip()
    if shard := report.shard:
        artifact = artifact and f"{artifact}-shard-{shard.number}-of-{shard.of}"
        title = f"Shard {shard}: {report.result}. The merged run has the whole result."
        summary = f"<details><summary>{title}</summary>\n\n{summary}\n</details>\n"
        if shard.of > 1 and is_left_to_merge(report, status):
            print("No case of this shard has a new failure or is inconclusive. The merged run decides the rest.")
            status = 0
    append("GITHUB_STEP_SUMMARY", summary)
    append("GITHUB_OUTPUT", f"result={report.result}\nartifact={artifact}\n")
    return status


if __name__ == "__main__":
    sys.exit(publish(Path(sys.argv[1]), int(sys.argv[2])))
