"""The cluster that a kubeconfig context names."""

from conformance.assets import WORKLOAD
from conformance.clusters.base import Cluster, ClusterAccess, Launch
from conformance.clusters.existing import permissions
from conformance.clusters.existing.marker import Marker
from conformance.clusters.existing.options import ObjectName, parse_cluster_options
from conformance.errors import NotPermitted, SetupError
from conformance.host.workspace import Workspace
from conformance.kube.client import BATCH_JOBS, CONFIG_MAPS, PODS, Api, ApiError, Kind, Unreachable
from conformance.kube.kubeconfig import read_kubeconfig
from conformance.kube.namespaces import NamespaceContents
from conformance.model.base import Json
from conformance.model.settings import Settings
from conformance.model.timeouts import Timeouts
from conformance.profiles.profile import Profile
from conformance.profiles.workload_pod import PROGRAM_FILE, PROGRAM_MAP

_SECRETS = Kind("v1", "secrets")
_PULL_SECRET_TYPES = ("kubernetes.io/dockerconfigjson", "kubernetes.io/dockercfg")


def connect(context: str, workspace: Workspace, timeout: float) -> tuple[Api, str]:
    """The context's API server, and its version."""
    api = Api(read_kubeconfig(None, context, workspace.folder("pki")), timeout)
    try:
        return api, api.get("/version")["gitVersion"]
    except (ApiError, Unreachable, ValueError, KeyError) as error:
        raise SetupError(
            f"Cannot use the cluster of context {context} at {api.endpoint.server}. {error}\n"
            f"Log in again if need be, and check it with: kubectl --context {context} version"
        ) from error


class ExistingCluster(Cluster):
    def __init__(
        self, workspace: Workspace, timeouts: Timeouts, settings: Settings, profile: Profile, run_id: str
    ) -> None:
        super().__init__(workspace, timeouts)
        self.settings = settings
        self.cluster_options = parse_cluster_options(settings)
        self._profile = profile
        self._run_id = run_id
        self._is_marked = False

    def start(self) -> None:
        self.api, version = connect(self.settings.context or "", self.workspace, self.timeouts.request)
        needs = permissions.case_needs(self._served_job_kind())
        permissions.require(self.api, permissions.NAMESPACE_NEEDS)
        objects = [(_SECRETS, self._copy_of(secret)) for secret in self.cluster_options.pull_secrets]
        if self.cluster_options.placement.mounts_program:
            program = {PROGRAM_FILE: (WORKLOAD / PROGRAM_FILE).read_text(encoding="utf-8")}
            objects.append((CONFIG_MAPS, {"metadata": {"name": PROGRAM_MAP}, "data": program, "immutable": True}))
        contents = NamespaceContents(self.cluster_options.namespace_labels, objects)

        self.marker = Marker(self.api, self._run_id)
        self._is_marked = True  # first: an interrupted request may yet have arrived
        self.marker.create(contents)
        # Asked in a namespace of ours, since some platforms grant rights to whoever creates one.
        needs += [(kind, ["create"]) for kind in dict(objects)]
        needs += [(BATCH_JOBS, ["list", "watch"])] if self._profile.document.job.child_jobs else []
        needs += [(PODS, ["create"])] if self._profile.document.workload.creates else []
        permissions.require(self.api, needs, self.marker.namespace)
        self.access = ClusterAccess(
            "existing",
            version,
            self.api.endpoint,
            self.cluster_options.placement,
            self.timeouts,
            outlives_run=True,
            contents=contents,
        )

    def close(self) -> None:
        if not self._is_marked:
            return
        try:
            self.marker.remove_run()
        except SetupError as error:
            raise SetupError(f"The run's namespaces could not be deleted. {error}\n{self.how_to_clean}") from error

    @property
    def how_to_clean(self) -> str:
        return f"Put the cluster right with: job-conformance clean --context {self.settings.context}"

    def built_in_controller(self, name: str) -> Launch:
        raise NotPermitted("The controller manager of an existing cluster is out of the suite's reach.")

    def check_health(self) -> None:
        self.api.text("/readyz")  # which every user may read, unlike /readyz/etcd

    def _served_job_kind(self) -> Kind:
        resource = self._profile.document.resource
        served = (self.api.find(Kind(resource.api_version, "").path()) or {}).get("resources", [])
        if not any(each["name"] == resource.plural for each in served):
            raise SetupError(
                f"The cluster of context {self.settings.context} does not serve {resource.plural} in "
                f"{resource.api_version}. The suite installs nothing in an existing cluster: install the operator "
                "there first, or use --cluster kind."
            )
        return Kind(resource.api_version, resource.plural)

    def _copy_of(self, name: ObjectName) -> Json:
        permissions.require(self.api, [(_SECRETS, ["get"])], *name, purpose=f"--pull-secret {name}")
        secret = self.api.find(_SECRETS.path(*name))
        if secret is None:
            raise SetupError(f"--pull-secret {name}: there is no such Secret. Check its namespace and name.")
        if secret.get("type") not in _PULL_SECRET_TYPES:
            raise SetupError(
                f"--pull-secret {name} is of type {secret.get('type')}, which holds no registry login. "
                "Make one with `kubectl create secret docker-registry`."
            )
        return {"metadata": {"name": name.name}, "type": secret["type"], "data": secret["data"]}
