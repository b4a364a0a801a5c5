"""Wait for the Job that runs a platform's operators, and get its bundle."""

import time
from contextlib import suppress
from pathlib import Path

from conformance.errors import SetupError
from conformance.kube.client import BATCH_JOBS, EVENTS, PODS, Api, ApiError, Unreachable
from conformance.kube.pending_pods import why_waiting
from conformance.kube.waiting import LongWait, Say
from conformance.model.base import Json
from conformance.platforms.rights import NAME
from conformance.platforms.storage import Storage, latest_job_uid

JOB = BATCH_JOBS.path(NAME, NAME)
HOW_TO_FOLLOW = f"kubectl -n {NAME} logs -f job/{NAME}"
_SECONDS_BETWEEN_LOOKS = 3


def await_job(api: Api, say: Say) -> None:
    """However long it takes. A connection that drops is made again."""
    holdup = ""
    wait = LongWait(say, lambda: f"the Job {NAME} to end{holdup}")
    while True:
        try:
            if not is_running(api.find(JOB)):
                return
            holdup = _holdup(api)
        except (Unreachable, ApiError) as error:
            if isinstance(error, ApiError) and error.status < 500:
                raise
            holdup = f" ({error})"
        wait.goes_on()
        time.sleep(_SECONDS_BETWEEN_LOOKS)


def is_running(job: Json | None) -> bool:
    conditions = ((job or {}).get("status") or {}).get("conditions") or []
    return bool(job) and not any(
        each["type"] in ("Complete", "Failed") and each["status"] == "True" for each in conditions
    )


def fetch_bundle(api: Api, folder: Path) -> None:
    """The present Job's, or the last one's if it was deleted."""
    job = api.find(JOB)
    uid = job["metadata"]["uid"] if job else latest_job_uid(api)
    if uid and Storage(api, uid).load(folder):
        return
    if job:
        raise SetupError(f"The Job {NAME} has stored no results{_holdup(api)}. Its log may say why: {HOW_TO_FOLLOW}")
    raise SetupError(
        f"The namespace {NAME} holds no Job and no results. Apply what `job-conformance manifests` prints."
    )


def _holdup(api: Api) -> str:
    with suppress(ApiError):
        if pods := api.items(PODS.path(NAME)):
            return next(filter(None, (why_waiting(pod) for pod in pods if pod["status"].get("phase") == "Pending")), "")
        return "".join(
            f" ({each.get('message')})"
            for each in api.items(EVENTS.path(NAME), fieldSelector="reason=FailedCreate")[-1:]
        )
    return ""
