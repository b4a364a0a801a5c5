"""One cluster with the operator in it, for the length of a run."""

import secrets
import signal
from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from typing import TYPE_CHECKING, Self

from conformance.clusters.base import Cluster
from conformance.clusters.existing.cluster import ExistingCluster
from conformance.clusters.factory import new_cluster
from conformance.errors import ConformanceError, NotApplicable, NotPermitted, SetupError
from conformance.harness.job_client import JobClient
from conformance.host.run_registry import RegistryEntry, RunResources
from conformance.host.workspace import Workspace
from conformance.kube.waiting import Say
from conformance.model.case import CaseInfo, Company, Equipment
from conformance.model.features import Feature
from conformance.model.text import indented
from conformance.operators.absent import NoOperator
from conformance.operators.base import Operator
from conformance.operators.in_pods import DeploymentOperator
from conformance.operators.installation import Installation, install_operator
from conformance.operators.installed import check_disruption_is_allowed, find_installed
from conformance.operators.kueue import Kueue
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.redaction import Redactor
from conformance.session.first_job import FirstJob
from conformance.session.plan import Plan, why_no_proxy
from conformance.tasks.layer import TaskLayer, prepare_task_layer

if TYPE_CHECKING:
    from conformance.proxy.server import FaultProxy

_USUAL_NODES = 3
_REMEDIES = {
    Equipment.EARLIER_BUILD: "The run has no earlier build. Name one with --upgrade-from.",
    Equipment.SPARE_NODE: "The cluster has no node to spare. A new one of Kubernetes 1.26 or later has, by default.",
    Equipment.KUEUE: "The run has no Kueue. Ask for it with --kueue.",
}


class Environment:
    cluster: Cluster
    operator: Operator
    tasks: TaskLayer | None
    proxy: "FaultProxy | None" = None
    kueue: Kueue | None = None

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.run_id = secrets.token_hex(3)
        self.workspace = Workspace()
        self._undo = ExitStack()
        self._undo.callback(self.workspace.close)
        self._proxy_undo = ExitStack()  # closed after the operator
        self._registry_entry: RegistryEntry | None = None
        self._has_seen_an_outage = False
        self._wrong_deployment: SetupError | None = None
        self.authorization = ""
        self.earlier_identity: str | None = None  # of the build from which cases upgrade
        self.redactor = Redactor.for_run(plan.profile)
        self.listener: Say = lambda _: None
        self.why_no_proxy = why_no_proxy(plan)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if isinstance(error, ConformanceError):
            error.args = (self.redactor.text(str(error)),)  # it may quote the operator's log
        self.close()

    def say(self, text: str) -> None:
        self.listener(indented(self.redactor.text(text)))

    def start(self, say: Say = lambda _: None, cases: Collection[CaseInfo] | None = None) -> None:
        """It equips itself for these cases, or else as the settings say. `close` is due even if this fails."""
        self.listener, say = say, self.say
        cases = cases if cases is None else [each for each in cases if not why_not_applicable(each, self.plan.profile)]
        self._wanted = set(Equipment) if cases is None else {each for info in cases for each in info.equipment}
        self._nodes = self.plan.settings.nodes or (1 if cases is None else _USUAL_NODES)
        for line in self.plan.about_the_job:
            say(line)
        if not self.plan.can.has_api:
            return self._start_without_cluster(say)
        why = f" ({self.plan.why})" if self.plan.why else ""
        context = self.plan.settings.context
        say(f"Using the cluster of context {context}" if context else f"Starting the {self.plan.cluster} cluster{why}")
        self._claim_cluster()
        self.cluster.say = say
        self.cluster.start()
        self.authorization = self.cluster.access.endpoint.authorization or ""
        self.redactor = Redactor.for_run(self.plan.profile, self.authorization)
        self._undo.callback(self._proxy_undo.close)
        needed = any(Feature.API_FAULTS in info.needs for info in cases or ())
        with_proxy = self.why_no_proxy is None and (needed or self.plan.settings.proxy == "on")
        is_on_host = self.plan.installation.method in ("process", "built-in")
        if isinstance(self.cluster, ExistingCluster):
            say(f"Using {self.plan.profile.name} as it is installed on Kubernetes {self.cluster.access.version}")
            self.operator = find_installed(self.plan.profile, self.cluster, say)
        else:
            say(f"Starting {self.plan.profile.name} on Kubernetes {self.cluster.access.version}")
            if with_proxy and is_on_host:
                self._start_proxy(None)
            self.operator = install_operator(self.plan.installation, self.cluster, say)
        self._undo.callback(lambda: self.operator.close())  # whichever runs by then
        if with_proxy and isinstance(self.operator, DeploymentOperator):
            self._start_proxy(self.operator)
        elif with_proxy and not is_on_host:
            self.why_no_proxy = "The fault proxy needs the operator's Deployment, which is out of this run's sight."
        self.operator.start()
        if self.plan.kueue and Equipment.KUEUE in self._wanted:
            say("Starting Kueue")
            self.kueue = Kueue(self.plan.kueue, self.cluster, say)
            self._undo.callback(self.kueue.close)
            self.kueue.start()
        self.tasks = prepare_task_layer(self.plan.profile, self.cluster, say)
        self.await_serving(and_workload=self.plan.can.real_nodes)
        if self.proxy and not self.proxy.fault_table.has_seen_a_write:
            self.proxy, self.why_no_proxy = None, "The operator reaches the API server without passing the fault proxy."
        return None

    def close(self) -> None:
        left_nothing = False
        try:
            self._undo.close()
            left_nothing = True
        finally:
            if self._registry_entry:
                self._registry_entry.close(left_nothing=left_nothing)

    def replace_operator(self, plan: Plan, *, patience: float | None = None) -> None:
        """Run the same operator with other variables, in the cluster that is already up."""
        self.plan = plan
        self.install(plan.installation)
        self.operator.start()
        self.tasks = prepare_task_layer(plan.profile, self.cluster, lambda _: None)
        self.await_serving(patience=patience)

    def install(self, installation: Installation) -> None:
        """In place of the present operator and its manifests. It is not started."""
        old = self.operator
        route = old.route if isinstance(old, DeploymentOperator) else None
        old.close()
        self.operator = install_operator(installation, self.cluster, self.say)
        if route and isinstance(self.operator, DeploymentOperator):
            self.operator.reroute(route)

    def operator_log(self) -> str:
        """Each crash's whole report, and then the end of the log."""
        return (
            "".join([*self.operator.crash_reports.texts(), self.operator.log_text()])
            if hasattr(self, "operator")
            else ""
        )

    @property
    def equipment(self) -> set[Equipment]:
        has = (self.plan.earlier, self.cluster.spare_nodes, self.kueue)
        return {each for each, is_there in zip(Equipment, has, strict=True) if is_there}

    def check_permitted(self, info: CaseInfo) -> None:
        """Raise NotApplicable if this run lacks what the case needs, or may not do to the operator what it does."""
        company = info.company
        if Equipment.SPARE_NODE in info.equipment and self.plan.can.is_shared:
            raise NotPermitted("On a cluster that is shared, the suite leaves the nodes alone.")
        for missing in (each for each in info.equipment if each not in self.equipment):
            raise NotApplicable(_REMEDIES[missing])
        if company in (Company.SIGKILL, Company.SIGTERM):
            self.operator.check_stoppable()
        elif company is not Company.SHARED and self.plan.can.is_shared:
            check_disruption_is_allowed(self.plan.settings)

    def revive_operator(self) -> None:
        """After a crash. An operator that was there before the run is left to its own Deployment."""
        if not self.plan.can.is_shared:
            self.operator.stop(signal.SIGKILL)
            self.operator.start()
        self.await_serving()

    def stop_operator(self, how: signal.Signals) -> None:
        if self._wrong_deployment:
            raise self._wrong_deployment
        self.operator.stop(how)
        if not self.stopping_is_proven:
            job = FirstJob(self.new_job_client(), self.cluster, self.operator, self.say, and_workload=False)
            if job.is_served_within(self.cluster.timeouts.catch_up):
                self._wrong_deployment = SetupError(
                    "A fresh job was served while the operator's Deployment had no pod, so that is not the operator. "
                    "Correct --deployment, or `install.deployment` in the profile."
                )
                raise self._wrong_deployment
            self._has_seen_an_outage = True

    @property
    def stopping_is_proven(self) -> bool:
        """A process is the one that the run started. A Deployment is only the one that somebody named."""
        return self._has_seen_an_outage or not isinstance(self.operator, DeploymentOperator)

    def await_serving(self, *, and_workload: bool = False, patience: float | None = None) -> None:
        job = FirstJob(self.new_job_client(), self.cluster, self.operator, self.say, and_workload=and_workload)
        try:
            job.run(patience or self.cluster.timeouts.startup)
        except SetupError as error:
            if self.proxy and self.proxy.tunnel and (failure := self.proxy.tunnel.failure):
                raise SetupError(f"{error}\nNo port-forward reaches the fault proxy's relay: {failure}") from error
            raise

    def new_job_client(self) -> JobClient:
        return JobClient(self.cluster.api, self.cluster.access, self.plan.profile, self.run_id)

    def _claim_cluster(self) -> None:
        self.cluster = self._new_cluster()
        self._registry_entry = RegistryEntry(
            RunResources(
                self.run_id, str(self.workspace.path), self.cluster.temporary_name(), self.plan.settings.context
            )
        )
        self._undo.callback(self.cluster.close)

    def _start_proxy(self, deployment: DeploymentOperator | None) -> None:
        from conformance.session.proxy_setup import before_deployment, before_host_process  # aiohttp is slow to import

        if deployment is None:
            self.proxy = before_host_process(self.cluster, self.plan.profile, self._proxy_undo)
            return
        try:
            self.proxy = before_deployment(self.cluster, self.new_job_client(), deployment, self.say, self._proxy_undo)
        except NotApplicable as refusal:
            self.why_no_proxy = str(refusal)

    def _start_without_cluster(self, say: Say) -> None:
        self.cluster = self._new_cluster()
        self.cluster.start()
        self.tasks = prepare_task_layer(self.plan.profile, self.cluster, say)
        self.operator = NoOperator(self.tasks.identity if self.tasks else "")

    def _new_cluster(self) -> Cluster:
        plan = self.plan
        settings = replace(plan.settings, nodes=self._nodes if Equipment.SPARE_NODE in self._wanted else 1)
        return new_cluster(plan.cluster, settings, plan.profile, self.workspace, self.run_id)
