"""The bugs that an operator can be told to have, so that the suite can be shown to catch them."""

from conformance.errors import UsageError, nearest
from conformance.model.base import Model
from conformance.profiles.profile import Profile
from conformance.profiles.validation import validate
from conformance.profiles.yaml_source import read_document

NO_DEFECT = "none"


class Defect(Model):
    summary: str
    rule: str  # the rule that must catch it
    case: str  # in this case
    operator: str | None = None  # the style that it shows in, if not in all
    source: str | None = None  # the report or the code that it is modelled on


class _Catalogue(Model):
    defects: dict[str, Defect]


def defects_of(profile: Profile) -> dict[str, Defect]:
    if profile.document.defects is None:
        return {}
    source = read_document(profile.folder_of("defects") / profile.document.defects)
    return validate(_Catalogue, source.value, [source]).defects


def check_defect(profile: Profile) -> None:
    """Several are joined by commas."""
    names = profile.overrides.get("defect", NO_DEFECT)
    if names == NO_DEFECT or not profile.document.defects:
        return
    known = defects_of(profile)
    for name in names.split(","):
        if name not in known:
            raise UsageError(
                f"Unknown defect {name!r}.{nearest(name, known)} `job-conformance list defects` names them all."
            )
        style = known[name].operator
        if style and style not in (source.path.stem for source in profile.sources):
            raise UsageError(f"The defect {name} shows only in another style. Use --operator {style}.")
