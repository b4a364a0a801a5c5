"""Watches wake the reconciler. It reads all that it acts on from the API server, so no cache can be stale."""

import os
import threading
import time
import traceback
from collections.abc import Callable
from functools import partial

from reference_operator.client import ApiError, Client, Json
from reference_operator.election import campaign
from reference_operator.objects import API_VERSION, JOB_NAME_LABEL, PLURAL
from reference_operator.reconciler import Reconciler
from reference_operator.work_queue import WorkQueue

_WORKERS = 4
_RETRY_SECONDS = 0.2
_GATHER_SECONDS = 0.03  # changes come in bursts, and one pass will do for a burst


class Controller:
    def __init__(self, client: Client, reconciler: Reconciler) -> None:
        self._client = client
        self._reconciler = reconciler
        self._queue = WorkQueue()
        self._leading = threading.Event()

    def run(self, poll_seconds: float | None) -> None:
        jobs, pods = f"/apis/{API_VERSION}/{PLURAL}", f"/api/v1/pods?labelSelector={JOB_NAME_LABEL}"
        follow = partial(self._poll, poll_seconds) if poll_seconds else self._follow
        loops: list[Callable[[], None]] = [
            partial(campaign, self._client, self._leading),
            partial(follow, jobs, lambda metadata: metadata["name"]),
            partial(follow, pods, lambda metadata: metadata["labels"][JOB_NAME_LABEL]),
            *[self._work] * _WORKERS,
        ]
        for loop in loops:
            threading.Thread(target=_or_crash, args=[loop], daemon=True).start()
        threading.Event().wait()

    def _follow(self, path: str, job_name: Callable[[Json], str]) -> None:
        while True:
            try:
                for event in self._client.watch(path):
                    metadata = event["object"]["metadata"]
                    if not _is_pod_on_its_way(event):
                        self._queue.add((metadata["namespace"], job_name(metadata)), _GATHER_SECONDS)
            except ApiError as error:
                print(f"watch {path}: {error}", flush=True)
            time.sleep(_RETRY_SECONDS)

    def _poll(self, seconds: float, path: str, job_name: Callable[[Json], str]) -> None:
        before: dict[str, Json] = {}
        while True:
            try:
                now = {each["metadata"]["uid"]: each["metadata"] for each in self._client.call("GET", path)["items"]}
                for uid, metadata in (before | now).items():
                    if before.get(uid) != now.get(uid):
                        self._queue.add((metadata["namespace"], job_name(metadata)))
                before = now
            except ApiError as error:
                print(f"list {path}: {error}", flush=True)
            time.sleep(seconds)

    def _work(self) -> None:
        while True:
            key = self._queue.take()
            self._leading.wait()
            try:
                wake_after = self._reconciler.reconcile(*key)
            except ApiError as error:
                print(f"{'/'.join(key)}: {error}", flush=True)
                wake_after = _RETRY_SECONDS
            self._queue.done(key)
            if wake_after is not None:
                self._queue.add(key, wake_after)


def _is_pod_on_its_way(event: Json) -> bool:
    """That a Pending pod got a node, or waits for its image, changes nothing about its job."""
    pod = event["object"]
    is_pending = pod.get("kind") == "Pod" and pod["status"].get("phase") == "Pending"
    if any(
        each["restartCount"] or "terminated" in each["state"]
        for each in pod.get("status", {}).get("initContainerStatuses", [])
    ):
        return False
    return is_pending and event["type"] == "MODIFIED" and "deletionTimestamp" not in pod["metadata"]


def _or_crash(loop: Callable[[], None]) -> None:
    """A dead thread must not leave a process that looks healthy."""
    try:
        loop()
    except Exception:
        traceback.print_exc()
        os._exit(2)
