"""From a run's settings to its cluster."""

from dataclasses import replace

from conformance.clusters.absent import NoCluster
from conformance.clusters.base import Cluster
from conformance.clusters.capabilities import CAPABILITIES
from conformance.clusters.embedded import releases
from conformance.clusters.embedded.cluster import EmbeddedCluster
from conformance.clusters.embedded.programs import NAMES, own_programs
from conformance.clusters.existing.cluster import ExistingCluster
from conformance.clusters.existing.options import parse_cluster_options
from conformance.clusters.kind.cluster import KindCluster, node_image
from conformance.clusters.kind.engine import engine, missing_tool
from conformance.errors import UsageError
from conformance.host.workspace import Workspace
from conformance.kube.kubeconfig import check_context
from conformance.model import timeouts
from conformance.model.settings import ClusterKind, Settings
from conformance.profiles.profile import Profile


def choose_cluster(settings: Settings, profile: Profile) -> tuple[ClusterKind, str | None]:
    """With the reason, where `auto` chose."""
    if not profile.document.has_job_api:
        return "none", None
    if settings.cluster == "kind" and (missing := missing_tool()):
        raise UsageError(f"{missing}, or use --cluster embedded.")
    if settings.cluster != "auto":
        return settings.cluster, None
    if settings.control_plane:
        return "embedded", "--control-plane is given"
    if profile.variables["binary"] or "binary" in settings.kueue_set:
        return "embedded", "a binary is set"
    if missing := missing_tool():
        return "embedded", missing.partition(":")[0]
    return "kind", f"{engine().capitalize()} and kind work"


def checked_settings(kind: ClusterKind, settings: Settings, profile: Profile) -> Settings:
    """With the version of Kubernetes settled. Raises UsageError if such a cluster cannot be had."""
    version = settings.kubernetes
    if kind == "embedded":
        version = version or profile.document.install.kubernetes or releases.DEFAULT_VERSION
    settings = replace(settings, kubernetes=version and releases.parse_version(version))
    if kind == "embedded":
        if settings.control_plane and settings.keep:
            raise UsageError("--keep could hand the next run a stale build of --control-plane. Leave one of them out.")
        if len(own_programs(settings.control_plane)) < len(NAMES):
            releases.check_available(settings.kubernetes or "")
    elif kind == "kind":
        node_image(settings)
    elif kind == "existing":
        parse_cluster_options(settings)
        check_context(settings.context or "")
    return settings


def timeouts_on(kind: ClusterKind, profile: Profile) -> timeouts.Timeouts:
    usual = timeouts.REAL_NODES if CAPABILITIES[kind].real_nodes else timeouts.EMBEDDED
    return usual.allowing(profile.contract.terms.reaction_time)


def new_cluster(kind: ClusterKind, settings: Settings, profile: Profile, workspace: Workspace, run_id: str) -> Cluster:
    scaled = timeouts_on(kind, profile).scaled(settings.timeout_scale)
    if kind == "embedded":
        return EmbeddedCluster(
            workspace, scaled, settings.kubernetes or "", keep=settings.keep, folder=settings.control_plane
        )
    if kind == "existing":
        return ExistingCluster(workspace, scaled, settings, profile, run_id)
    return KindCluster(workspace, scaled, settings) if kind == "kind" else NoCluster(workspace, scaled)
