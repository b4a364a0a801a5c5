"""Why a pod does not start, in the words of its kubelet, its scheduler or admission."""

import re
import time
from collections.abc import Collection, Iterable
from typing import Literal, NamedTuple

from conformance.model.base import Json

_PULL = (
    "Give an image that the nodes can pull: the workload's with --base-image or --workload-image, the operator's "
    "with --set image=, and a login with --pull-secret."
)
_CONFIG = "Correct what the container asks for, or provide it."
_REMEDIES = {
    **dict.fromkeys(("ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull"), _PULL),
    **dict.fromkeys(("CreateContainerConfigError", "CreateContainerError", "RunContainerError"), _CONFIG),
}
# A kubelet limits its pulls, and an operator may make a ConfigMap or a Secret only once its pods have addresses.
_MAY_PASS = re.compile(r'QPS exceeded|^(configmap|secret) ".*" not found|^couldn\'t find key')
_POD_SECURITY = "violates PodSecurity"


class Obstacle(NamedTuple):
    stage: Literal["admission", "scheduling", "start"]
    detail: str
    may_pass: bool = False  # it often ends by itself


def obstacle_of(pod: Json, only: Collection[str] = ()) -> Obstacle | None:
    """`only` names the containers that matter, beside the init containers."""
    name, status = pod["metadata"]["name"], pod.get("status") or {}
    if pod["metadata"].get("deletionTimestamp"):
        return None
    wanted = [each for each in status.get("containerStatuses") or [] if not only or each["name"] in only]
    for container in [*(status.get("initContainerStatuses") or []), *wanted]:
        waiting = container["state"].get("waiting") or {}
        if remedy := _REMEDIES.get(waiting.get("reason", "")):
            message = str(waiting.get("message") or "").rstrip(".")
            return Obstacle(
                "start",
                f"Pod {name} cannot start its container {container['name']} ({container['image']}): "
                f"{waiting['reason']}: {message}. {remedy}",
                may_pass=bool(_MAY_PASS.search(message)),
            )
    for condition in status.get("conditions") or []:
        if condition["type"] == "PodScheduled" and condition.get("reason") == "Unschedulable":
            detail = f"No node takes pod {name}: {condition.get('message')}"
            return Obstacle(
                "scheduling", f"{detail} Check its requests, --node-selector and --toleration.", may_pass=True
            )
    return None


def refusal_in(message: object) -> Obstacle | None:
    """A refused pod shows only in what its owner says, in an Event or a condition."""
    if _POD_SECURITY not in str(message):
        return None
    return Obstacle(
        "admission",
        f"Pod Security refused a pod: {str(message).rstrip('.')}. The suite's own containers meet `restricted`, so "
        "this one is the operator's or the profile's. Harden it, or allow it with "
        "--namespace-label pod-security.kubernetes.io/enforce=baseline.",
    )


def why_waiting(pod: Json) -> str:
    """For the end of a sentence about the wait; empty if the pod does not say."""
    status = pod.get("status") or {}
    if obstacle := obstacle_of(pod):
        return f" ({obstacle.detail})"
    reasons = [
        f"its init container {each['name']} has not finished"
        for each in status.get("initContainerStatuses") or []
        if "running" in each["state"] or each.get("restartCount")
    ]
    states = ((each["name"], each["state"].get("waiting")) for each in status.get("containerStatuses") or [])
    reasons += [f"{name}: {state.get('message') or state.get('reason')}" for name, state in states if state]
    return f" ({reasons[0]})" if reasons else ""


class Obstacles:
    """Those that stand at present, and since when."""

    def __init__(self) -> None:
        self._standing: dict[str, tuple[float, Obstacle]] = {}

    def note(self, uid: str, obstacle: Obstacle | None) -> None:
        """The first of a stage is kept: a failed pull names its cause, and the back-off that follows may not."""
        _, earlier = self._standing.get(uid, (0, None))
        if obstacle is None:
            self._standing.pop(uid, None)
        elif earlier is None or earlier.stage != obstacle.stage:
            self._standing[uid] = time.monotonic(), obstacle

    def note_pods(self, pods: Iterable[Json], only: Collection[str] = ()) -> None:
        """All that there are now."""
        present = {pod["metadata"]["uid"]: obstacle_of(pod, only) for pod in pods}
        for uid in {*self._standing, *present}:
            self.note(uid, present.get(uid))

    def older_than(self, seconds: float, *, if_it_may_pass: float = float("inf")) -> str | None:
        for since, obstacle in self._standing.values():
            if time.monotonic() - since >= (if_it_may_pass if obstacle.may_pass else seconds):
                return obstacle.detail
        return None
