"""One cluster with the operator in it, for the length of a run."""

import secrets
import signal
from collections.abc import Callable
from contextlib import ExitStack, suppress

from conformance.clusters.absent import NoCluster
from conformance.clusters.api import PODS, ApiError
from conformance.clusters.base import Cluster
from conformance.clusters.embedded.cluster import EmbeddedCluster
from conformance.clusters.kind import KindCluster
from conformance.clusters.waiting import wait_until
from conformance.clusters.workspace import Workspace, tail
from conformance.errors import SetupError
from conformance.harness.plan import Plan
from conformance.harness.site import Site
from conformance.model import timeouts
from conformance.model.case import Company
from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.operators.absent import NoOperator
from conformance.operators.base import Operator
from conformance.operators.installation import install_operator
from conformance.operators.installed import check_disruption_is_allowed
from conformance.operators.task_layer import TaskLayer, prepare_task_layer
from conformance.profiles.arranging import arrange


class Environment:
    cluster: Cluster
    operator: Operator
    tasks: TaskLayer | None

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.run_id = secrets.token_hex(3)
        self.workspace = Workspace()
        self._undo = ExitStack()
        self._undo.callback(self.workspace.close)

    def start(self, say: Callable[[str], None] = lambda _: None) -> None:
        """On return the operator serves. `close` is due even if this fails."""
        if self.plan.cluster == "none":
            return self._start_without_cluster(say)
        why = f" ({self.plan.why})" if self.plan.why else ""
        say(f"Starting the {self.plan.cluster} cluster{why}")
        self.cluster = self._new_cluster()
        self._undo.callback(self.cluster.close)
        self.cluster.start()
        say(f"Starting {self.plan.profile.name} on Kubernetes {self.cluster.access.version}")
        self.operator = install_operator(self.plan.installation, self.cluster)
        self._undo.callback(self.operator.close)
        self.operator.start()
        self.tasks = prepare_task_layer(self.plan.profile, self.cluster, say)
        return self.await_serving()

    def close(self) -> None:
        self._undo.close()

    def operator_log(self) -> str:
        return self.operator.log_text() if hasattr(self, "operator") else ""

    def check_permitted(self, company: Company) -> None:
        """Raise NotPermitted if this run may not do to the operator what the company's cases do."""
        if company in (Company.SIGKILL, Company.SIGTERM):
            self.operator.check_stoppable()
        elif company is not Company.SHARED and self.plan.cluster == "existing":
            check_disruption_is_allowed(self.plan.settings)

    def revive_operator(self) -> None:
        """After a crash. An operator that was there before the run is left to its own Deployment."""
        if self.plan.cluster != "existing":
            self.operator.stop(signal.SIGKILL)
            self.operator.start()
        self.await_serving()

    def stop_operator(self, how: signal.Signals) -> None:
        self.operator.stop(how)

    def restart_operator(self) -> None:
        self.operator.start()
        self.await_serving()

    def await_serving(self) -> None:
        """Only a job that gets pods shows that the webhooks answer and the controller has its lease."""
        profile, cluster = self.plan.profile, self.cluster
        known_incidents = len(self.operator.incidents())
        site = Site(cluster.api, cluster.access, profile, self.run_id)
        shape = JobShape(roles=arrange(profile.contract, workers=1, support=False, others="required"))

        def unless_dead(test: Callable[[], object]) -> Callable[[], object]:
            def guarded() -> object:
                for incident in self.operator.incidents()[known_incidents:]:
                    raise SetupError(f"The operator did not start: {incident.detail}")
                return test()

            return guarded

        def submit() -> bool:
            try:
                site.submit(Submission(job=0, namespace=namespace, name="first", shape=shape))
            except ApiError as error:
                if error.is_refusal:
                    raise SetupError(
                        f"The profile's simplest job was refused: {error.message}. Correct the profile's `job`."
                    ) from error
                raise
            return True

        try:
            namespace = site.new_namespace()
            patience = cluster.timeouts.startup
            wait_until(unless_dead(submit), patience, "the API server to accept a job")
            has_pods = unless_dead(lambda: cluster.api.items(PODS.path(namespace)))
            wait_until(has_pods, patience, "the operator to create a pod for its first job")
        except SetupError as error:
            cluster.check_health()
            raise SetupError(f"{error}\nThe end of its log:\n{tail(self.operator.log_text())}") from error
        finally:
            with suppress(SetupError):
                site.clear()

    def _start_without_cluster(self, say: Callable[[str], None]) -> None:
        self.cluster = NoCluster(self.workspace, timeouts.EMBEDDED.scaled(self.plan.settings.timeout_scale))
        self.cluster.start()
        self.tasks = prepare_task_layer(self.plan.profile, self.cluster, say)
        self.operator = NoOperator(self.tasks.identity if self.tasks else "")

    def _new_cluster(self) -> Cluster:
        settings = self.plan.settings
        if self.plan.cluster == "embedded":
            scaled = timeouts.EMBEDDED.scaled(settings.timeout_scale)
            return EmbeddedCluster(self.workspace, scaled, settings.kubernetes or "")
        return KindCluster(self.workspace, timeouts.REAL_NODES.scaled(settings.timeout_scale), settings)
