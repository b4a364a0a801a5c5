"""The job that `--job` names, and the profile that is meant for it."""

from pathlib import Path

from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.model.text import listing
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.profiles.yaml_source import parse_documents, read_text

_MOST_BYTES = 16 << 20
_MOST_NODES = 2_000_000
_NAME = "given-job"


def read_job(path: Path, profiles: list[Profile]) -> Json:
    """The file's only job that one of these reads. It keeps nothing but its kind and its spec."""
    values = [each.value for each in parse_documents(read_text(path, _MOST_BYTES), path, _MOST_NODES)]
    objects = [each for value in values for each in _items(value) if isinstance(each, dict)]
    kinds = {_kind_of(profile) for profile in profiles}
    jobs = [each for each in objects if (str(each.get("apiVersion")), str(each.get("kind"))) in kinds]
    jobs = [each for each in jobs if not _is_a_helper(each)] or jobs
    if not jobs:
        found = listing(sorted({f"{each.get('kind')} ({each.get('apiVersion')})" for each in objects}), most=5)
        wanted = profiles[0].document.resource.kind if len(profiles) == 1 else "job of a kind that has a profile"
        raise UsageError(
            f"{path} holds no {wanted}{f', only {found}' if found else ''}. "
            "`job-conformance list operators` shows the kinds, and --operator adds yours."
        )
    if jobs[1:]:
        raise UsageError(f"{path} holds {len(jobs)} jobs, and --job takes one. Put that in a file of its own.")
    if not isinstance(jobs[0].get("spec"), dict):
        raise UsageError(f"The {jobs[0]['kind']} in {path} has no spec. Give the whole manifest.")
    return {key: jobs[0][key] for key in ("apiVersion", "kind", "spec")} | {"metadata": {"name": _NAME}}


def profile_for(path: Path) -> str:
    """Of the shipped ones for its kind, a variant that says that it is meant, or else the shortest name."""
    profiles = [load_profile(name) for name in sorted(shipped_names(), key=len)]
    job = read_job(path, [each for each in profiles if each.document.has_job_api])
    of_kind = [each for each in profiles if _kind_of(each) == (job["apiVersion"], job["kind"])]
    meant = (each for each in of_kind if each.reader.is_meant_for and each.reader.is_meant_for.read(job))
    return next(meant, of_kind[0]).name


def _items(value: object) -> list[object]:
    items = value.get("items") if isinstance(value, dict) else value
    return items if isinstance(items, list) else [value]


def _kind_of(profile: Profile) -> tuple[str, str]:
    return profile.document.resource.api_version, profile.document.resource.kind


def _is_a_helper(job: Json) -> bool:
    """A child of another job, as `kubectl get` lists it, or a hook of a chart."""
    metadata = job["metadata"] if isinstance(job.get("metadata"), dict) else {}
    annotations = metadata.get("annotations")
    return bool(metadata.get("ownerReferences")) or (isinstance(annotations, dict) and "helm.sh/hook" in annotations)
