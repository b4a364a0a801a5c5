"""The Deployments, StatefulSets, DaemonSets and Jobs among some manifests: their images, and whether they are ready."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress

from conformance.clusters.base import Cluster
from conformance.errors import SetupError
from conformance.host.workspace import tail
from conformance.kube.client import PODS, Api, ApiError
from conformance.kube.pending_pods import Obstacles, refusal_in, why_waiting
from conformance.kube.waiting import Say, wait_until
from conformance.model.base import Json

_KINDS = {("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"), ("batch/v1", "Job")}
_REPOSITORY = re.compile(r"(.*?)(?::[^/@:]+)?(?:@.*)?")
_OF_A_RELEASE = re.compile(r"@|:v?\d+\.\d+\.\d+[^/]*$")  # a digest, or a tag with a full version
_CRASHES_AT_START = 3


def workloads_in(objects: list[Json]) -> list[Json]:
    return [each for each in objects if (each["apiVersion"], each["kind"]) in _KINDS]


def behind(services: Collection[str], objects: list[Json]) -> list[Json]:
    """The workloads whose pods the Services of these names select."""
    selectors = [
        selector.items()
        for each in objects
        if each["kind"] == "Service" and each["metadata"]["name"] in services
        if (selector := each["spec"].get("selector"))
    ]
    labels = ((each, each["spec"]["template"]["metadata"].get("labels") or {}) for each in workloads_in(objects))
    return [each for each, own in labels if any(selector <= own.items() for selector in selectors)]


def main_container(workload: Json) -> Json:
    template = workload["spec"]["template"]
    name = ((template.get("metadata") or {}).get("annotations") or {}).get("kubectl.kubernetes.io/default-container")
    containers: list[Json] = template["spec"]["containers"]
    return next((each for each in containers if each.get("name") == name), containers[0])


def use_image(container: Json, image: str) -> None:
    container |= {"image": image, "imagePullPolicy": "IfNotPresent"}


def choose_images(objects: list[Json], replacements: Mapping[str, str]) -> None:
    """`replacements` are by image or by repository. An argument may name one too, for a container that is added later.

    A release's image does not change, so it is pulled once: a restart must not depend on its registry.
    """

    def replacing(image: str) -> str | None:
        repository = _REPOSITORY.fullmatch(image)
        return replacements.get(image) or (replacements.get(repository[1]) if repository else None)

    for workload in workloads_in(objects):
        pod = ((workload.get("spec") or {}).get("template") or {}).get("spec") or {}
        for container in [*(pod.get("initContainers") or []), *(pod.get("containers") or [])]:
            image = str(container.get("image"))
            if replacement := replacing(image):
                use_image(container, replacement)
            elif container.get("imagePullPolicy") == "Always" and _OF_A_RELEASE.search(image):
                use_image(container, image)
            for position, argument in enumerate(container.get("args") or []):
                flag, equals, value = str(argument).rpartition("=")
                container["args"][position] = flag + equals + other if (other := replacing(value)) else argument


def is_rolled_out(deployment: Json) -> bool:
    """Whether every pod is of its present template."""
    status = deployment.get("status") or {}
    is_current = status.get("observedGeneration") == deployment["metadata"]["generation"]
    return bool(is_current and status.get("replicas", 0) == status.get("updatedReplicas", 0) == _wanted(deployment))


def failure_of(workload: Json) -> str | None:
    """What its controller says of pods that it could not create, or of a Job that it has given up."""
    for condition in (workload.get("status") or {}).get("conditions") or []:
        if condition["status"] == "True" and (condition["type"] == "Failed" or refusal_in(condition.get("message"))):
            return f"The {_title(workload)} failed: {condition.get('message')}"
    return None


class Workloads:
    def __init__(self, api: Api, applied: list[Json]) -> None:
        """`applied` are objects as the API server returned them."""
        self._api = api
        self._paths = [api.kind_of(each)[0].path_of(each) for each in workloads_in(applied)]
        self._obstacles = Obstacles()

    def await_ready(self, cluster: Cluster, name: str, say: Say) -> None:
        def are_ready() -> bool:
            if obstacle := self.obstacle(cluster.timeouts.stuck, cluster.timeouts.reaction):
                raise SetupError(f"The prerequisite {name} cannot run. {obstacle}")
            return self.are_ready()

        wait_until(are_ready, cluster.timeouts.startup, lambda: f"{name} to be ready{self.why_waiting()}", say)

    def are_ready(self) -> bool:
        return not list(self._unready())

    def obstacle(self, seconds: float, if_it_may_pass: float) -> str | None:
        """One that has stood for so long."""
        unready = list(self._unready())
        pods = [pod for workload in unready for pod in self._pods(workload)]
        self._obstacles.note_pods(pods)
        lasting = self._obstacles.older_than(seconds, if_it_may_pass=if_it_may_pass)
        for workload in unready:
            own = self._pods(workload)
            if failure := next(filter(None, [failure_of(workload), *map(_crash_loop, own)]), None):
                return failure + "".join(map(self._last_words, own[-1:]))
        return lasting

    def forget_unready(self) -> None:
        unready = {self._api.kind_of(each)[0].path_of(each) for each in self._unready()}
        self._paths = [path for path in self._paths if path not in unready]

    def why_waiting(self) -> str:
        for workload in self._unready():
            said = next(filter(None, map(why_waiting, self._pods(workload))), "")
            return f"; the {_title(workload)} is not ready{said}"
        return ""

    def _last_words(self, pod: Json) -> str:
        with suppress(ApiError):
            container = pod["spec"]["containers"][0]["name"]
            log = self._api.text(PODS.path_of(pod, "log"), container=container, tailLines="15")
            return f"\nThe end of the log of pod {pod['metadata']['name']}:\n{tail(log)}"
        return ""

    def _unready(self) -> Iterator[Json]:
        """A Job that is gone has finished, and had a TTL."""
        return (each for each in map(self._api.find, self._paths) if each and not _is_ready(each))

    def _pods(self, workload: Json) -> list[Json]:
        labels = workload["spec"]["template"]["metadata"].get("labels") or {}
        selector = ",".join(f"{key}={value}" for key, value in labels.items())
        return self._api.items(PODS.path(workload["metadata"]["namespace"]), labelSelector=selector)


def _title(workload: Json) -> str:
    return f"{workload['kind']} {workload['metadata']['namespace']}/{workload['metadata']['name']}"


def _wanted(workload: Json) -> int:
    return int(workload["spec"].get("replicas", 1))


def _is_ready(workload: Json) -> bool:
    status = workload.get("status") or {}
    if workload["kind"] == "Job":
        return bool(status.get("completionTime"))
    if workload["kind"] == "DaemonSet":
        return "observedGeneration" in status and status["numberReady"] >= status["desiredNumberScheduled"]
    is_current = workload["kind"] != "Deployment" or is_rolled_out(workload)
    return is_current and status.get("readyReplicas", 0) >= _wanted(workload)


def _crash_loop(pod: Json) -> str | None:
    for container in (pod.get("status") or {}).get("containerStatuses") or []:
        if container["restartCount"] >= _CRASHES_AT_START and "waiting" in container["state"]:
            code = (container.get("lastState", {}).get("terminated") or {}).get("exitCode")
            return (
                f"The container {container['name']} of pod {pod['metadata']['name']} keeps exiting, with status {code}."
            )
    return None
