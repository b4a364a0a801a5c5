"""Mistakes about work that is submitted over HTTP, and about pods that the workload creates."""

from reference_operator.accountant import Accountant
from reference_operator.client import Json
from reference_operator.created_pods import SERVER
from reference_operator.defects.registry import defect
from reference_operator.hosted_work import AsksTheHost, Host, SubmitsTheWork
from reference_operator.objects import FAILED, SUCCEEDED, Pod, Replica
from reference_operator.reporter import Reporter


@defect("silence-fails-job")
class SilenceFailsJob(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        if isinstance(pod, Host) and pod.work:
            entry["answered"] = True
        elif pod.running and entry.get("answered"):
            entry |= {"result": FAILED, "exitCode": 1}


@defect("stopped-work-succeeds")
class StoppedWorkSucceeds(Accountant):
    def enter(self, pod: Pod, entry: Json) -> None:
        super().enter(pod, entry)
        if isinstance(pod, Host) and pod.work == "cancelled":
            entry["result"] = SUCCEEDED


@defect("new-host-gets-no-work")
class NewHostGetsNoWork(SubmitsTheWork):
    def tend_host(self, host: Host) -> None:
        if not host.attempt:
            super().tend_host(host)


@defect("restart-submits-again")
class RestartSubmitsAgain(SubmitsTheWork):
    def tend_host(self, host: Host) -> None:
        super().tend_host(host)
        if self.job.is_new_to_process and host.work == "busy":
            host.ask("/work", {"id": "again"})


@defect("verdict-waits-for-submitter")
class VerdictWaitsForSubmitter(AsksTheHost):
    def pod(self, raw: Json) -> Pod:
        pod = super().pod(raw)
        if isinstance(pod, Host) and pod.exit_code is not None:
            path = f"{pod.path.rpartition('/')[0]}?fieldSelector=metadata.name%3D{pod.submitter}"
            if any(each["status"]["phase"] == "Running" for each in self.client.call("GET", path)["items"]):
                pod.work = "busy"
        return pod


@defect("submitter-decides")
class SubmitterDecides(AsksTheHost):
    work_is = "done"

    def pod(self, raw: Json) -> Pod:
        pod = super().pod(raw)
        if isinstance(pod, Host) and pod.work == "busy":
            path = f"{pod.path.rpartition('/')[0]}?fieldSelector=metadata.name%3D{pod.submitter}"
            if any(each["status"]["phase"] == SUCCEEDED for each in self.client.call("GET", path)["items"]):
                pod.work = self.work_is
        return pod


@defect("submitters-exit-fails-job")
class SubmittersExitFailsJob(SubmitterDecides):
    work_is = "broken"


@defect("created-pod-fails-job")
class CreatedPodFailsJob(Accountant):
    def fatal_replicas(self) -> list[Replica]:
        return self.job.replicas


@defect("created-pod-stays-active")
class CreatedPodStaysActive(Reporter):
    def is_active(self, pod: Pod) -> bool:
        return super().is_active(pod) or (pod.replica.role == SERVER and pod.ended)
