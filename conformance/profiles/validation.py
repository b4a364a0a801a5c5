"""Validate YAML against a model, and name the file, the line and the remedy when it does not fit."""

from collections.abc import Sequence
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from conformance.errors import UsageError, nearest
from conformance.profiles.yaml_source import Location, YamlSource

ModelT = TypeVar("ModelT", bound=BaseModel)


def validate(model: type[ModelT], value: object, sources: Sequence[YamlSource]) -> ModelT:
    """`sources` are the files that `value` was merged from, the overriding one first."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        errors = [(_location_in(value, details), details) for details in error.errors()]
        # A misspelt key also makes a required one go missing; the misspelling is the cause.
        location, first = min(errors, key=lambda each: each[1]["type"] != "extra_forbidden")
        if "[key]" not in first["loc"]:
            # A key with several forms has an error for each. The form that was meant is read the furthest.
            below = [(at, details) for at, details in errors if at[: len(location)] == location]
            location, first = max([(location, first), *below], key=lambda each: len(each[0]))
        raise mistake(sources, location, _explain(model, first, location)) from error


def mistake(sources: Sequence[YamlSource], location: Location, problem: str) -> UsageError:
    source = max(sources, key=lambda each: each.find(location)[0])
    key = ".".join(map(str, location))
    return UsageError(f"{source.path}, line {source.find(location)[1]}: {key + ': ' if key else ''}{problem}")


def _location_in(value: Any, details: ErrorDetails) -> Location:
    """Without the steps that are pydantic's own, such as the name of a union's member."""
    location = []
    for step in details["loc"]:
        if step in (value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()):
            location.append(step)
            value = value[step]
    return [*location, details["loc"][-1]] if details["type"] == "missing" else location


def _explain(model: type[BaseModel], details: ErrorDetails, location: Location) -> str:
    kind = details["type"]
    if kind == "extra_forbidden":
        keys = _keys_at(model, location[:-1])
        return "unknown key." + (nearest(str(location[-1]), keys) or f" The keys here are {', '.join(keys)}.")
    if kind == "missing":
        return "this key is required. Add it."
    if kind in ("enum", "literal_error"):
        return _explain_choice(details["input"], str(details.get("ctx", {}).get("expected", "")))
    if kind in ("model_type", "dict_type"):
        return "expected keys and values here."
    hint = " Put it in quotes." if kind == "string_type" and isinstance(details["input"], int | float) else ""
    return f"{details['msg'].removeprefix('Value error, ')}.{hint}"


def _explain_choice(given: object, expected: str) -> str:
    """`expected` is pydantic's list of the choices, in which only text has quotes."""
    choices = expected.replace(" or ", ", ").split(", ")
    words = [each.strip("'") for each in choices if each.startswith("'")]
    if isinstance(given, str) and not words:
        return f"{given!r} is text, and this key takes a number. Write {expected}, without quotes."
    if not isinstance(given, str) and str(given) in words:
        return f"{given!r} is not text. Put it in quotes."
    return f"{given!r} is unknown." + (nearest(str(given), words) or f" Use {expected}.")


def _keys_at(model: type[BaseModel], location: Location) -> list[str]:
    annotation: Any = model
    for step in location:
        if inner := _model_in(annotation):
            fields = {field.alias or name: field for name, field in inner.model_fields.items()}
            annotation = fields[str(step)].annotation if str(step) in fields else None
        else:
            container = next((a for a in (annotation, *get_args(annotation)) if get_origin(a) in (dict, list)), None)
            annotation = get_args(container)[-1] if container else None
    inner = _model_in(annotation)
    return [field.alias or name for name, field in inner.model_fields.items()] if inner else []


def _model_in(annotation: Any) -> type[BaseModel] | None:
    options = () if get_origin(annotation) in (dict, list) else (annotation, *get_args(annotation))
    return next((a for a in options if isinstance(a, type) and issubclass(a, BaseModel)), None)
