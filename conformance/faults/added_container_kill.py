"""A container that the operator added to a pod dies before it has reported, as when it runs out of memory."""

from dataclasses import dataclass

from conformance.errors import SetupError
from conformance.faults.base import Fault, Victim
from conformance.model.case import Requirement
from conformance.model.features import Feature
from conformance.model.history import Action
from conformance.model.text import listing


@dataclass(frozen=True)
class AddedContainerKill(Fault[Victim]):
    code: int = 0  # with which the program exits afterwards

    needs = (Feature.POD_LOSS,)
    applies = (Requirement.ADDED_CONTAINER,)
    evidence = (Action.KILL_ADDED_CONTAINER,)
    acts_on_nodes = True

    def start(self, victim: Victim) -> None:
        waiter, played = victim.waiter, victim.waiter.added_containers
        names = waiter.job_client.profile.document.workload.added_containers.keys()

        def are(state: str) -> bool:
            statuses = victim.raw["status"].get("containerStatuses") or []
            return names <= {each["name"] for each in statuses if state in each["state"]}

        what = f"run {listing(names)}, which `workload.addedContainers` names"
        victim.await_pod(lambda pod: are("running") and played.have_started(pod), what)
        victim.record(Action.KILL_ADDED_CONTAINER, code=self.code, detail=listing(names))
        for name in names:
            (played.kill if played.described else waiter.run_client.kill_container)(victim.raw, name)
        victim.await_pod(lambda pod: pod.stopped or are("terminated"), f"show the end of {listing(names)}")
        try:
            waiter.job_client.tell(victim.raw, f"exit/{self.code}")
        except SetupError:
            waiter.recorder.sync()
            if victim.pod.live and victim.pod.status.running:  # or the operator has stopped it first
                raise
        victim.await_pod(lambda pod: pod.stopped, "end")
