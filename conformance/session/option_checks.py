"""Refuse an option that the chosen cluster would ignore, so that no report claims what was not done."""

import json
import re
from dataclasses import replace

from conformance.errors import UsageError
from conformance.model.settings import ClusterKind, Settings, flag_for
from conformance.profiles.profile import STANDARD_VARIABLES, Profile

_DEFAULTS = Settings(operator="")
_OURS: tuple[ClusterKind, ...] = ("embedded", "kind")
_ONLY_EXISTING = (
    "context",
    "allow_disruption",
    "workload_image",
    "workload_port",
    "pull_secrets",
    "node_selectors",
    "tolerations",
    "namespace_labels",
    "deployment",
)
_FITS: dict[str, tuple[ClusterKind, ...]] = {
    **dict.fromkeys(_ONLY_EXISTING, ("existing",)),
    **dict.fromkeys(("node_image", "nodes", "kind_name"), ("kind",)),
    **dict.fromkeys(("kubernetes", "allow_open_ports", "keep", "upgrade_from", "kueue", "kueue_set"), _OURS),
    "control_plane": ("embedded",),
    "base_image": ("kind", "existing"),
}


def check_options_fit(settings: Settings) -> None:
    if settings.cluster == "existing" and not settings.context:
        raise UsageError(
            "--cluster existing needs --context NAME: the current context is never assumed. "
            "`kubectl config get-contexts` lists yours."
        )
    if settings.cluster == "existing" and settings.proxy == "on" and not settings.allow_disruption:
        raise UsageError(
            "--proxy on restarts the operator of an existing cluster, and sends its requests through this machine "
            "for the length of the run. Permit that with --allow-disruption."
        )
    for name in _unfit(settings):
        raise UsageError(
            f"{flag_for(name)} is for --cluster {' or '.join(_FITS[name])}, and this run has "
            f"--cluster {settings.cluster}. Change one of them."
        )


def without_unfit_options(settings: Settings) -> Settings:
    """For when `auto` has chosen."""
    return replace(settings, **{name: getattr(_DEFAULTS, name) for name in _unfit(settings)})


def check_nothing_is_to_be_installed(profile: Profile) -> None:
    """A variable that `install` uses cannot change an operator that is already there."""
    templates = " ".join(re.findall(r"\{[{%].*?[}%]\}", json.dumps(profile.document.install.to_json())))
    for key in profile.overrides:
        if key in STANDARD_VARIABLES or re.search(rf"\b{re.escape(key)}\b", templates):
            raise UsageError(
                f"--set {key} changes how the operator is installed, and --cluster existing uses the operator "
                "that is there as it is. Leave it out, or use --cluster kind."
            )


def check_runs_on_real_nodes(profile: Profile) -> None:
    if container := profile.document.workload.submitting_container:
        raise UsageError(
            f"A real node would run the command that the operator gives the container {container}, "
            "and the workload's image lacks that program. Use --cluster embedded."
        )


def _unfit(settings: Settings) -> list[str]:
    # `auto` takes kind's options, for the case that it chooses kind.
    possible = set(_OURS if settings.cluster == "auto" else [settings.cluster])
    given = [name for name in _FITS if getattr(settings, name) != getattr(_DEFAULTS, name)]
    return [name for name in given if possible.isdisjoint(_FITS[name])]
