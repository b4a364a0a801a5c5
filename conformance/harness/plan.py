"""Everything about a run that can be settled, or refused, before a cluster starts."""

from dataclasses import dataclass, replace

from conformance.clusters import kind
from conformance.clusters.embedded import releases
from conformance.clusters.engine import engine, missing_tool
from conformance.clusters.existing.wishes import parse_wishes
from conformance.clusters.kubeconfig import check_context
from conformance.errors import UsageError
from conformance.harness.fitting import check_nothing_is_to_be_installed, check_options_fit, without_unfit_options
from conformance.model.settings import ClusterKind, Settings
from conformance.operators.installation import Installation, plan_installation
from conformance.profiles.loading import load_profile
from conformance.profiles.profile import Profile


@dataclass(frozen=True)
class Plan:
    settings: Settings
    profile: Profile
    cluster: ClusterKind
    why: str | None  # why `auto` chose this cluster
    installation: Installation

    @property
    def resolved_settings(self) -> Settings:
        """With `auto` decided, so that a command made from them does the same again."""
        if self.cluster == "none":
            return self.settings
        return without_unfit_options(replace(self.settings, cluster=self.cluster))


def make_plan(settings: Settings) -> Plan:
    profile = load_profile(settings.operator, settings.variables)
    check_options_fit(settings)
    if not profile.document.has_job_api:
        return Plan(settings, profile, "none", None, Installation(profile, "task-driver", []))
    if settings.cluster == "existing":
        check_nothing_is_to_be_installed(profile)
        parse_wishes(settings)
        check_context(settings.context or "")
        installed = Installation(profile, "installed", [])
        return Plan(settings, profile, "existing", None, installed)
    if settings.kubernetes:
        settings = replace(settings, kubernetes=releases.parse_version(settings.kubernetes))
    cluster, why = _choose_cluster(settings, profile)
    installation = plan_installation(profile, cluster, settings)
    if cluster == "embedded":
        suited = profile.document.install.kubernetes or releases.DEFAULT_VERSION
        settings = replace(settings, kubernetes=settings.kubernetes or releases.parse_version(suited))
        releases.check_available(settings.kubernetes or "")
    elif cluster == "kind":
        kind.node_image(settings)
    return Plan(settings, profile, cluster, why, installation)


def why_no_proxy(plan: Plan) -> str | None:
    """None if the fault proxy can stand between this operator and its API server."""
    if plan.settings.proxy == "off":
        return "The fault proxy is switched off."
    if plan.cluster == "existing" and plan.settings.proxy != "on":
        return "An existing cluster gets the fault proxy only with --proxy on."
    if plan.installation.method == "built-in" and plan.cluster != "embedded":
        return "The fault proxy cannot serve a controller of the cluster's own control plane. Use --cluster embedded."
    return None


def _choose_cluster(settings: Settings, profile: Profile) -> tuple[ClusterKind, str | None]:
    if settings.cluster == "kind" and (missing := missing_tool()):
        raise UsageError(f"{missing}, or use --cluster embedded.")
    if settings.cluster != "auto":
        return settings.cluster, None
    if profile.variables["binary"]:
        return "embedded", "a binary is set"
    if missing := missing_tool():
        return "embedded", missing.partition(":")[0]
    return "kind", f"{engine().capitalize()} and kind work"
