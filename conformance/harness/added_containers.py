"""On the stand-in node, plays the containers that an operator adds to its pods. A real node runs the real ones."""

import signal
from collections.abc import Callable, Iterator
from functools import partial

from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.harness.job_client import JobClient
from conformance.harness.recorder import Recorder
from conformance.model.base import Json
from conformance.model.history import Action
from conformance.profiles.templates import fill


class AddedContainers:
    def __init__(self, job_client: JobClient, recorder: Recorder) -> None:
        self._job_client = job_client
        self._recorder = recorder
        is_stand_in = not job_client.access.can.real_nodes
        self.described = job_client.profile.document.workload.added_containers if is_stand_in else {}
        self._started: set[tuple[str, str]] = set()  # by pod and name
        self._ended: set[tuple[str, str]] = set()

    def tasks(self, job: JobTrace) -> Iterator[tuple[PodLife, Callable[[], None]]]:
        for pod in (each for each in job.pods.values() if self.described and not each.is_terminated):
            statuses = (self._recorder.latest(pod.uid).get("status") or {}).get("containerStatuses") or []
            running = {each["name"] for each in statuses if "running" in (each.get("state") or {})}
            for name in running & self.described.keys():
                if (pod.uid, name) not in self._started:
                    yield pod, partial(self._start, pod, name)
                elif pod.status.exit_code is not None and (pod.uid, name) not in self._ended:
                    yield pod, partial(self._end, pod, name)

    def have_started(self, pod: PodLife) -> bool:
        return all((pod.uid, name) in self._started for name in self.described)

    def kill(self, pod: Json, name: str) -> None:
        self._job_client.tell(pod, f"exit/{128 + signal.SIGKILL}", container=name)

    def _start(self, pod: PodLife, name: str) -> None:
        self._play(pod, name, "atStart", self.described[name].at_start, "ignore-sigterm")
        self._started.add((pod.uid, name))

    def _end(self, pod: PodLife, name: str) -> None:
        self._play(pod, name, "atEnd", self.described[name].at_end, "exit/0")
        self._ended.add((pod.uid, name))

    def _play(self, pod: PodLife, name: str, key: str, objects: list[Json], command: str) -> None:
        client, raw = self._job_client, self._recorder.latest(pod.uid)
        context = {**client.profile.variables, "pod": raw}
        for each in fill(objects, context, ["workload", "addedContainers", name, key]):
            client.api.apply(each, raw["metadata"]["namespace"])
        if not pod.taken(Action.LOSE_NODE):  # such a pod is only said to run
            self._job_client.tell(raw, command, container=name)
