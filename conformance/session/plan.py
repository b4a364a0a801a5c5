"""Everything about a run that can be settled, or refused, before a cluster starts."""

from dataclasses import dataclass, replace

from conformance.clusters.capabilities import CAPABILITIES, Capabilities
from conformance.clusters.factory import checked_settings, choose_cluster
from conformance.errors import UsageError
from conformance.model.settings import ClusterKind, Settings
from conformance.operators.installation import Installation, plan_installation
from conformance.operators.kueue import plan_kueue
from conformance.profiles.deriving import derive
from conformance.profiles.given_job import read_job
from conformance.profiles.loading import load_profile
from conformance.profiles.profile import Profile
from conformance.profiles.safe_values import schema_of
from conformance.session.option_checks import (
    check_nothing_is_to_be_installed,
    check_options_fit,
    check_runs_on_real_nodes,
    without_unfit_options,
)


@dataclass(frozen=True)
class Plan:
    settings: Settings
    profile: Profile
    cluster: ClusterKind
    why: str | None  # why `auto` chose this cluster
    installation: Installation
    earlier: Installation | None = None  # the build from which cases upgrade
    kueue: Installation | None = None
    about_the_job: tuple[str, ...] = ()  # what was kept of the one that --job names, and what was not

    @property
    def can(self) -> Capabilities:
        return CAPABILITIES[self.cluster]

    @property
    def resolved_settings(self) -> Settings:
        """With `auto` decided, so that a command made from them does the same again."""
        if not self.can.has_api:
            return self.settings
        return without_unfit_options(replace(self.settings, cluster=self.cluster))


def make_plan(settings: Settings) -> Plan:
    profile = load_profile(settings.operator, settings.variables)
    job = settings.job and read_job(settings.job, [profile])
    plan = _plan_for(settings, profile)
    if not job:
        return plan
    derived = derive(profile, job, schema_of(profile.document.resource, plan.installation.objects))
    return replace(plan, profile=derived.profile, about_the_job=tuple(derived.lines()))


def _plan_for(settings: Settings, profile: Profile) -> Plan:
    check_options_fit(settings)
    cluster, why = choose_cluster(settings, profile)
    can = CAPABILITIES[cluster]
    if not can.has_api:
        return Plan(settings, profile, cluster, why, Installation(profile, "task-driver", []))
    if can.real_nodes:
        check_runs_on_real_nodes(profile)
    if can.is_shared:
        check_nothing_is_to_be_installed(profile)
    installation = (
        Installation(profile, "installed", []) if can.is_shared else plan_installation(profile, can, settings)
    )
    earlier = _earlier_build(settings, installation, can) if settings.upgrade_from else None
    kueue = plan_kueue(profile, can, settings) if settings.kueue or settings.kueue_set else None
    return Plan(checked_settings(cluster, settings, profile), profile, cluster, why, installation, earlier, kueue)


def _earlier_build(settings: Settings, own: Installation, can: Capabilities) -> Installation:
    try:
        profile = load_profile(settings.operator, settings.variables | settings.upgrade_from)
        earlier = plan_installation(profile, can, settings)
    except UsageError as error:
        raise UsageError(f"For the earlier build: {str(error).replace('--set', '--upgrade-from')}") from error
    if earlier.method != own.method:
        raise UsageError(
            f"The earlier build would run as a {earlier.method}, and yours as a {own.method}. "
            "Give --upgrade-from the same kind of build as --set."
        )
    for key in ("binary", "image"):
        if key in settings.upgrade_from and own.method != ("process" if key == "binary" else "deployment"):
            raise UsageError(
                f"--upgrade-from {key}: this run's operator is a {own.method}, which takes none. Leave it out."
            )
    return earlier


def why_no_proxy(plan: Plan) -> str | None:
    """None if the fault proxy can stand between this operator and its API server."""
    if plan.settings.proxy == "off":
        return "The fault proxy is switched off."
    if plan.can.is_shared and plan.settings.proxy != "on":
        return "An existing cluster gets the fault proxy only with --proxy on."
    if plan.installation.method == "built-in" and not plan.can.is_on_host:
        return "The fault proxy cannot serve a controller of the cluster's own control plane. Use --cluster embedded."
    return None
