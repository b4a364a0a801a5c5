"""An operator that was in the cluster before the run, and must be there after it."""

import signal
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from conformance.clusters.existing import permissions
from conformance.clusters.existing.cluster import ExistingCluster
from conformance.clusters.existing.marker import Restoration, runs_in
from conformance.errors import NotPermitted, SetupError
from conformance.kube.client import DEPLOYMENTS, PODS, TOKEN_REVIEWS, Forbidden, Kind
from conformance.kube.rerouting import Route
from conformance.model.settings import Settings
from conformance.operators.absent import NoOperator
from conformance.operators.base import Operator
from conformance.operators.crash_reports import CrashReports
from conformance.operators.in_pods import DeploymentOperator
from conformance.profiles.profile import Profile
from conformance.profiles.schema import DeploymentName

_DISRUPTION_NEEDS: list[permissions.Need] = [(Kind(DEPLOYMENTS.api_version, "deployments/scale"), ["patch"])]
_REROUTING_NEEDS: list[permissions.Need] = [(DEPLOYMENTS, ["get", "patch"])]
_PROXY_NEEDS: list[permissions.Need] = [
    (PODS, ["create", "get"]),
    (Kind("v1", "pods/portforward"), ["create", "get"]),
    (TOKEN_REVIEWS, ["create"]),
]


def check_disruption_is_allowed(settings: Settings) -> None:
    if not settings.allow_disruption:
        raise NotPermitted("The case stops the operator, or may crash it. Permit that with --allow-disruption.")


def find_installed(profile: Profile, cluster: ExistingCluster, say: Callable[[str], None]) -> Operator:
    install, given = profile.document.install, cluster.cluster_options.deployment
    name = DeploymentName(namespace=given.namespace, name=given.name) if given else install.deployment
    if name is None and install.built_in:
        version = cluster.access.version
        return UnseenOperator(f"kube-controller-manager {version}", "It is part of the cluster's control plane.")
    if name is None:
        why = "Its profile names no Deployment."
    else:
        try:
            if cluster.api.find(DEPLOYMENTS.path(name.namespace, name.name, "scale")):
                return InstalledOperator(cluster, name)
            why = f"There is no Deployment {name.namespace}/{name.name}."
        except Forbidden:
            why = f"This context's user may not read the Deployment {name.namespace}/{name.name}, or its pods."
    if given:
        raise SetupError(f"{why} Correct --deployment, or the user's roles.")
    why += " If it runs in this cluster, name it with --deployment NAMESPACE/NAME."
    say(f"The operator is out of sight, so it cannot be stopped and a crash would go unseen. {why}")
    return UnseenOperator("unknown", why)


class UnseenOperator(NoOperator):
    """It serves jobs from where the run cannot reach, such as a managed control plane."""

    def __init__(self, identity: str, why: str) -> None:
        super().__init__(identity)
        self._why = why

    def check_stoppable(self) -> None:
        raise NotPermitted(f"The case stops the operator, which this run cannot do. {self._why}")


class InstalledOperator(DeploymentOperator):
    """Its size is written to the run's marker before it is changed, so that `clean` can restore it."""

    def __init__(self, cluster: ExistingCluster, name: DeploymentName) -> None:
        super().__init__(cluster, name, lock=None)  # its lease is not ours to delete
        self.crash_reports = CrashReports(is_shared=True)
        self._existing = cluster
        self._restoration = Restoration(name.namespace, name.name, self._replicas)
        self._title = f"the Deployment {name.namespace}/{name.name}"
        self._mutex = threading.Lock()
        self._closed = False
        self._scaled_to: int | None = None
        self._refuse_if_disturbed()
        if cluster.settings.allow_disruption:
            permissions.require(self._api, _DISRUPTION_NEEDS, name.namespace, name.name, purpose="--allow-disruption")
        if cluster.settings.proxy == "on":
            permissions.require(self._api, _REROUTING_NEEDS, name.namespace, name.name, purpose="--proxy on")
            permissions.require(self._api, _PROXY_NEEDS, cluster.marker.namespace, purpose="--proxy on")

    def check_stoppable(self) -> None:
        check_disruption_is_allowed(self._existing.settings)

    def start(self) -> None:
        was_down = self._scaled_to == 0
        revived = was_down and self._wanted_replicas() > 0
        self._scale(self._replicas)
        if revived:
            raise SetupError(
                f"Something scaled {self._title} up while a case needed it down. "
                "Pause whatever manages it, such as a GitOps controller, for the length of the run."
            )

    def stop(self, how: signal.Signals) -> None:
        self.check_stoppable()
        super().stop(how)

    def start_standby(self) -> None:
        self.check_stoppable()
        permissions.require(self._api, [(PODS, ["delete"])], self._name.namespace, purpose="A change of leader")
        super().start_standby()

    def log_text(self) -> str:
        """Only the lines about this run's namespaces: the rest are about other people's jobs."""
        ours = self._existing.marker.namespace
        return "".join(line for line in super().log_text().splitlines(keepends=True) if ours in line)

    def reroute(self, route: Route | None) -> None:
        with self._mutex:
            self._restoration = self._restoration._replace(rerouted=True)
            self._existing.marker.note_restoration(self._restoration)
        super().reroute(route)

    def close(self) -> None:
        # In a thread, which a second Ctrl-C does not reach and which Python waits for.
        with ThreadPoolExecutor(1) as pool:
            pool.submit(self._restore).result()

    def _restore(self) -> None:
        with self._mutex:
            self._closed = True
            try:
                self._put_back()
            except SetupError as error:
                remedy = self._existing.how_to_clean
                raise SetupError(f"The operator may still be down: {self._title}. {error}\n{remedy}") from error

    def _scale(self, replicas: int) -> None:
        with self._mutex:
            if self._closed:
                raise SetupError("The run is over, so the operator is left as it is.")
            if replicas == self._replicas and not self._restoration.rerouted:
                return self._put_back()
            self._existing.marker.note_restoration(self._restoration)
            self._scaled_to = replicas
            return super()._scale(replicas)

    def _put_back(self) -> None:
        if self._existing.marker.restoration:
            self._restoration.carry_out(self._api)
            self._scaled_to = None
            self._existing.marker.note_restoration(None)

    def _wanted_replicas(self) -> int:
        return int(self._api.get(f"{self._path}/scale")["spec"].get("replicas", 0))

    def _refuse_if_disturbed(self) -> None:
        for run in runs_in(self._api):
            if run.restoration and run.restoration[:2] == self._restoration[:2]:
                raise SetupError(
                    f"Run {run.id} has changed {self._title}, and has not yet put it back. "
                    f"Wait for that run, unless it was killed. {self._existing.how_to_clean}"
                )
        if not self._wanted_replicas():
            raise SetupError(f"The operator is not running: {self._title} has 0 replicas. Scale it up.")
