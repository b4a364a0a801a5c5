"""Write the files that are generated from the source."""

import json
from functools import cache
from pathlib import Path

from conformance.cases.catalogue import all_cases
from conformance.model.scenario import Scenario
from conformance.onboarding.editor_schema import profile_schema
from conformance.reports.schemas import history_schema, report_schema
from conformance.reports.specification import specification
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.verification.edition import edition_record

ROOT = Path(__file__).parents[1]


@cache
def generated_files() -> dict[str, str]:
    schemas = {
        "profile": profile_schema(),
        "scenario": Scenario.model_json_schema(),
        "report": report_schema(),
        "history": history_schema(),
    }
    return {
        "docs/specification.md": specification([case.info for case in all_cases()]),
        f"manifests/specifications/{SPECIFICATION_VERSION}.json": edition_record(),
        **{f"schemas/{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()},
    }


if __name__ == "__main__":
    for name, text in generated_files().items():
        (ROOT / name).write_text(text)
