"""The profile's JSON Schema, for an editor's completion and squiggles. The loader checks much more."""

from collections.abc import Iterator

from conformance.model.base import Json
from conformance.profiles.schema import ProfileDocument


def profile_schema() -> Json:
    schema = ProfileDocument.model_json_schema(by_alias=True)
    required = schema["required"]
    # A list replaces its parent's as a whole, so its items are always complete.
    list_items = {each["items"].get("$ref") for each in _subschemas(schema) if isinstance(each.get("items"), dict)}
    complete = [model for name, model in schema["$defs"].items() if f"#/$defs/{name}" in list_items]
    for each in list(_subschemas(schema)):
        if not any(each is model for model in complete):
            _allow_overriding(each)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **schema,
        "title": "job-conformance profile",
        "if": {"anyOf": [{"required": ["extends"]}, {"required": ["tasks"]}]},
        "else": {"required": required},
    }


def _allow_overriding(schema: Json) -> None:
    """With `extends`, a key may be left to the parent, or be removed with null."""
    schema.pop("required", None)
    for key in ("properties", "patternProperties"):
        if key in schema:
            schema[key] = {name: _or_null(each) for name, each in schema[key].items()}
    if isinstance(schema.get("additionalProperties"), dict):
        schema["additionalProperties"] = _or_null(schema["additionalProperties"])


def _or_null(schema: Json) -> Json:
    if {"type": "null"} in schema.get("anyOf", []):
        return schema
    help_text = {"description": schema["description"]} if "description" in schema else {}
    return {**help_text, "anyOf": [schema, {"type": "null"}]}


def _subschemas(schema: Json) -> Iterator[Json]:
    yield schema
    named = [each for key in ("$defs", "properties", "patternProperties") for each in schema.get(key, {}).values()]
    for each in [*named, *schema.get("anyOf", []), schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(each, dict):
            yield from _subschemas(each)
