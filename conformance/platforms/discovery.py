"""Which shipped kinds of job a cluster serves, and where their operators run."""

import shlex
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from conformance.cases.catalogue import all_cases, select
from conformance.clusters.existing.options import parse_cluster_options
from conformance.errors import SetupError, UsageError, nearest
from conformance.kube.client import DEPLOYMENTS, PODS, Api, Forbidden, Kind
from conformance.model.settings import Settings
from conformance.model.text import listing
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.session.option_checks import check_options_fit, check_runs_on_real_nodes


@dataclass(frozen=True)
class PlatformSettings:
    shared: Settings  # by every run
    operators: tuple[str, ...]  # none: all that the cluster serves
    deployments: Mapping[str, str]  # by profile, like the next
    versions: Mapping[str, str]
    at_once: int | None

    def __post_init__(self) -> None:
        known = shipped_names()
        for name in [*self.operators, *self.deployments, *self.versions]:
            if name not in known or not load_profile(name).document.has_job_api:
                raise UsageError(
                    f"{name!r} is not a shipped profile for a kind of job.{nearest(name, known)} "
                    "`job-conformance list operators` shows them, and `run` takes your own."
                )


def served_profiles(api: Api) -> list[str]:
    """One for each kind. Of several, the one that the others extend."""
    by_kind: dict[Kind, str] = {}
    for profile in sorted(map(load_profile, shipped_names()), key=lambda each: len(each.sources)):
        if profile.document.has_job_api:
            by_kind.setdefault(kind_of(profile), profile.name)
    versions = {kind.api_version for kind in by_kind}
    served = {
        Kind(version, each["name"])
        for version in versions
        for each in (api.find(Kind(version, "").path()) or {}).get("resources", [])
    }
    return sorted(name for kind, name in by_kind.items() if kind in served)


def kind_of(profile: Profile) -> Kind:
    return Kind(profile.document.resource.api_version, profile.document.resource.plural)


def runs_for(settings: PlatformSettings, api: Api | None) -> list[Settings]:
    """Each is checked, so that a mistake stops the command before the first run. `api` is None for no cluster."""
    names = _chosen(settings, served_profiles(api) if api else None)
    if unused := [name for name in [*settings.deployments, *settings.versions] if name not in names]:
        raise UsageError(f"--deployment or --operator-version names {listing(unused)}, which is not run. Leave it out.")
    runs = [
        replace(
            settings.shared,
            operator=name,
            deployment=settings.deployments.get(name) or (_deployment_of(load_profile(name), api) if api else None),
            operator_version=settings.versions.get(name),
        )
        for name in names
    ]
    check_shared(settings)
    for run in runs:
        parse_cluster_options(run)
        check_runs_on_real_nodes(load_profile(run.operator))
    return runs


def check_shared(settings: PlatformSettings) -> None:
    check_options_fit(settings.shared)
    parse_cluster_options(settings.shared)
    select(settings.shared, [case.info for case in all_cases()])


def why_unfit(run: Settings, api: Api) -> str | None:
    """A profile's contract may rest on variables that it gives its operator. Without them it would accuse falsely."""
    install = load_profile(run.operator).document.install
    deployment = parse_cluster_options(run).deployment or install.deployment
    if not (install.env and deployment):
        return None
    with suppress(Forbidden):
        scale = api.find(DEPLOYMENTS.path(deployment.namespace, deployment.name, "scale"))
        pods = api.items(PODS.path(deployment.namespace), labelSelector=scale["status"]["selector"]) if scale else []
        containers = [container for pod in pods for container in pod["spec"]["containers"]]
        given = {(each["name"], each.get("value")) for container in containers for each in container.get("env", [])}
        if containers and (
            lacking := [f"{key}={value}" for key, value in install.env.items() if (key, value) not in given]
        ):
            return (
                f"It is not run, since its profile needs settings that it lacks. For the length of the run: kubectl -n "
                f"{deployment.namespace} set env deployment/{deployment.name} {shlex.join(lacking)}"
            )
    return None


def of_other_kinds(names: Iterable[str], than: Iterable[str]) -> list[str]:
    kinds = {kind_of(load_profile(name)) for name in than}
    return [name for name in names if kind_of(load_profile(name)) not in kinds]


def _chosen(settings: PlatformSettings, served: list[str] | None) -> list[str]:
    if served is None:
        if not settings.operators:
            raise UsageError("Give --context, so that the cluster's operators are found, or name each with --operator.")
    elif absent := of_other_kinds(settings.operators, than=served):
        raise SetupError(
            f"The cluster does not serve the jobs of {listing(absent)}. Install that, or choose among "
            f"{listing(served, most=len(served))}."
        )
    return list(dict.fromkeys(settings.operators)) or served or []


def _deployment_of(profile: Profile, api: Api) -> str | None:
    """Platforms move an operator to a namespace of their own, and mostly keep its name."""
    if usual := profile.document.install.deployment:
        with suppress(Forbidden):
            namesakes = api.items(DEPLOYMENTS.path(), fieldSelector=f"metadata.name={usual.name}")
            if len(namesakes) == 1:
                return f"{namesakes[0]['metadata']['namespace']}/{usual.name}"
    return None
