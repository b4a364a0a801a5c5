"""The suite's own command for one case, with all that somebody on another machine needs to run it."""

import shlex
from collections.abc import Iterator

import yaml

from conformance.harness.admission import patch_between
from conformance.model.base import Json
from conformance.model.results import CaseResult, Report
from conformance.model.text import listing, one_line
from conformance.model.verdict import Level
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import HIDDEN
from conformance.reports.command import for_one_case, options_in, without
from conformance.reports.markdown import fenced, plain

_LONGEST_PROFILE = 15_000
_SCENARIO_CASE = "scenario["


def instructions(report: Report, case: CaseResult, profile: Profile | None) -> Iterator[str]:
    """Paragraphs of Markdown."""
    is_own = Level.OWN in (case.level, *(each.level for each in case.violations))
    needs_files = {"--own": is_own, "--scenarios": case.id.startswith(_SCENARIO_CASE)}
    command = without(report.command, [flag for flag, is_needed in needs_files.items() if not is_needed])
    flags, version = options_in(command), report.cluster.kubernetes
    # The default moves with each release of the suite and of kind.
    if version and report.cluster.kind in ("embedded", "kind") and not {"--kubernetes", "--node-image"} & flags.keys():
        command += f" --kubernetes {shlex.quote(version.removeprefix('v'))}"
    shared = ""
    if profile and report.option("--operator") not in shipped_names():
        shared, file = yaml.safe_dump(_document(report, profile), sort_keys=False, width=120), f"./{profile.name}.yaml"
        command = f"{without(command, ['--operator'])} --operator {shlex.quote(file)}"
        yield plain(f"Save this profile as {file}. A relative path in it starts beside that file.")
        is_short = len(shared) <= _LONGEST_PROFILE
        yield fenced(shared.rstrip(), "yaml") if is_short else "It is too long to show here: see `profile.yaml`."
    yield fenced(one_line(for_one_case(command, case.id)))
    if HIDDEN in command + shared:
        yield f"Put your own values in place of `{HIDDEN}` first."
    if named := [f"`{flag}`" for flag in needs_files if flag in flags]:
        yield f"It needs the files that are given with {listing(named)}."


def _document(report: Report, profile: Profile) -> Json:
    """As changes to a shipped profile where there is one, whose relative paths then keep their meaning."""
    own, name = profile.document.to_json(), report.operator.shipped_profile
    if name is None or name not in shipped_names():
        return own
    shipped = load_profile(name).document.to_json()
    shipped.pop("extends", None)
    changed = patch_between(shipped, own, shipped)
    # A profile that changes the roles inherits no policies.
    return {"extends": name, **changed, **({"policies": own["policies"]} if "roles" in changed else {})}
