"""Write the files that are generated from the source."""

import argparse
import json
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from conformance.authoring.editor_schema import profile_schema
from conformance.cases.catalogue import all_cases
from conformance.model.scenario import Scenario
from conformance.reports.schemas import history_schema, platform_schema, report_schema
from conformance.reports.specification import specification
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.verify.specifications import specification_record
from tools.results_page import results_page, shipped_baselines
from tools.steps_page import steps_page

ROOT = Path(__file__).parents[1]
# The SHA-256 digest of each released specification's record.
RELEASED = {
    "1.0": "431e148727dc41fa1cd288484cc3738c187e7954a0369971302fa3c62a4987cf",
    "2.0": "5faf906f2415d1753b404090911687b039364d7e6fa35bd3b57e2ed616d8f2f9",
}


@cache
def generated_files() -> dict[str, str]:
    schemas = {
        "profile": profile_schema(),
        "scenario": Scenario.model_json_schema(),
        "report": report_schema(),
        "platform": platform_schema(),
        "history": history_schema(),
    }
    return {
        "docs/specification.md": specification([case.info for case in all_cases()]),
        "docs/steps-in-states.md": steps_page(),
        "docs/results.md": results_page(shipped_baselines()),
        _record_name(): specification_record(),
        **{f"schemas/{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()},
    }


def main(arguments: Sequence[str] | None = None, root: Path = ROOT) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--amend", action="store_true", help="change the record of a specification that is not released"
    )
    amend = parser.parse_args(arguments).amend
    files, record = generated_files(), root / _record_name()
    differs = record.exists() and record.read_text(encoding="utf-8") != files[_record_name()]
    if differs and (SPECIFICATION_VERSION in RELEASED or not amend):
        print(
            f"The cases, rules or profiles differ from the record of specification {SPECIFICATION_VERSION}, by which "
            "stored runs are verified. Nothing was written. Raise SPECIFICATION_VERSION"
            + ("." if SPECIFICATION_VERSION in RELEASED else ", or, if it was never released, add ARGS=--amend."),
            file=sys.stderr,
        )
        return 1
    for name, text in files.items():
        (root / name).write_text(text, encoding="utf-8")
    return 0


def _record_name() -> str:
    return f"manifests/specifications/{SPECIFICATION_VERSION}.json"


if __name__ == "__main__":
    sys.exit(main())
