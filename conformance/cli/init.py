"""`init`: draft a profile from a CRD and one sample job."""

import json
import os
import re
import shlex
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

from conformance.authoring.draft import draft_profile
from conformance.authoring.editor_schema import profile_schema
from conformance.authoring.job_api import read_job_api
from conformance.errors import UsageError
from conformance.model.text import printable
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.redaction import HIDDEN, Redactor


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--crd", metavar="SOURCE", help="manifests with the job's CRD: a file, folder, URL or chart")
    parser.add_argument("--sample", type=Path, metavar="FILE", help="a job with every role; best one that has finished")
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: <kind>.yaml, which must not exist")
    parser.add_argument("--schema", action="store_true", help="only print the profile's JSON Schema, for an editor")


def execute(options: Namespace) -> int:
    if options.schema:
        print(json.dumps(profile_schema(), indent=2))
        return 0
    if not (options.crd and options.sample):
        raise UsageError("Give the job's CRD with --crd SOURCE, and one job with --sample FILE.")
    api = read_job_api(options.crd, options.sample)
    out: Path = options.out or Path(re.sub(r"\W", "", str(api.sample["kind"]).lower()) + ".yaml")
    redactor, source = Redactor.for_content(api.sample), _seen_from(out, options.crd)
    draft = draft_profile(replace(api, sample=redactor.data(api.sample)), redactor.text(source))
    _write_new(out, draft)
    if HIDDEN in draft:
        print(
            f"The draft says {HIDDEN} for each URL of the sample, and for what looked like a secret. Delete each, or "
            "put a variable such as {{ apiToken }} there. Its other values were copied: read `job` before you share it."
        )
    try:
        load_profile(str(out.absolute()))
    except UsageError as error:
        raise UsageError(f"Wrote {out}, which needs a correction before it can be used. {error}") from error

    print(printable(f"Wrote {out}. Read what it marks CHECK, and then try it:"))
    path = f"./{out}" if len(out.parts) == 1 and out.suffix != ".yaml" else str(out)
    print(printable(f"  job-conformance doctor --operator {shlex.quote(path)} --set binary=PATH"))
    for name in shipped_names():
        resource = load_profile(name).document.resource
        if (resource.api_version, resource.kind) == (api.sample["apiVersion"], api.sample["kind"]):
            print(f"The shipped profile {name} is for the same kind. One that differs from it is at best `partial`.")
    return 0


def _seen_from(profile: Path, source: str) -> str:
    """A profile's paths start at its own folder."""
    if not os.path.exists(local := Path(source).expanduser()):  # noqa: PTH110 - pathlib raises on a long name
        return source
    local, folder = local.resolve(), profile.parent.resolve()
    unrelated = os.path.commonpath([local, folder]) == local.anchor
    return str(local) if unrelated else os.path.relpath(local, folder)


def _write_new(path: Path, text: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.exists():
            raise UsageError(f"{path} exists, and is left as it is. Name another file with --out.")
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {path}: {error.strerror}. Name another file with --out.") from error
