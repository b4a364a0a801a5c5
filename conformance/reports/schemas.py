"""The JSON Schemas of report.json, of platform.json and of a history's lines."""

from pydantic import TypeAdapter

from conformance.model.base import Json
from conformance.model.history import HISTORY_VERSION, Entry, Header
from conformance.model.platform import PLATFORM_VERSION, Platform
from conformance.model.results import REPORT_VERSION, Report

_DIALECT = "https://json-schema.org/draft/2020-12/schema"


def report_schema() -> Json:
    schema = Report.model_json_schema(by_alias=True)
    schema["required"] = ["schemaVersion", "result", "certifies", *schema["required"]]
    return {"$schema": _DIALECT, **schema, "title": f"job-conformance report.json, version {REPORT_VERSION}"}


def platform_schema() -> Json:
    title = f"job-conformance platform.json, version {PLATFORM_VERSION}"
    return {"$schema": _DIALECT, **Platform.model_json_schema(by_alias=True), "title": title}


def history_schema() -> Json:
    schema = TypeAdapter[Header | Entry](Header | Entry).json_schema(by_alias=True)
    for definition in schema["$defs"].values():
        # In Python the tag has a default. In a file it is what tells the entries apart.
        if "const" in definition.get("properties", {}).get("type", {}):
            definition["required"] = ["type", *definition.get("required", [])]
    return {
        "$schema": _DIALECT,
        "title": f"One line of a job-conformance history, version {HISTORY_VERSION}",
        "description": "The first line is the header, and every other line is an entry.",
        **schema,
    }
