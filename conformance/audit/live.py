"""Read one namespace of a cluster. Nothing but GET requests is sent."""

import tempfile
import time
from pathlib import Path

from conformance.audit.judge import Audit, Gap, JobAudit, audit
from conformance.audit.kinds import Kinds
from conformance.audit.objects import Capture, NotAnObject, objects_in
from conformance.errors import UsageError
from conformance.kube.client import EVENTS, PODS, Api, ApiError, Kind
from conformance.kube.kubeconfig import read_kubeconfig
from conformance.model.base import Json

PAGE_SIZE = 500
SECOND_LOOK_SECONDS = 3


def audit_live(context: str, namespace: str, kinds: Kinds) -> Audit:
    with tempfile.TemporaryDirectory() as scratch:
        api = Api(read_kubeconfig(None, context, Path(scratch)))
        try:
            first = audit(capture_namespace(api, namespace, kinds), kinds)
            if not any(job.findings for job in first.jobs):
                return first
            # An operator may write a verdict and its counts or times in two steps.
            time.sleep(SECOND_LOOK_SECONDS)
            return confirmed(first, audit(capture_namespace(api, namespace, kinds), kinds))
        finally:
            api.close()


def confirmed(first: Audit, second: Audit) -> Audit:
    """The second audit, with only the findings that the first had too."""
    earlier = {(job.uid, finding.rule) for job in first.jobs for finding in job.findings}

    def confirm(job: JobAudit) -> JobAudit:
        lasting = [finding for finding in job.findings if (job.uid, finding.rule) in earlier]
        new = [finding.rule for finding in job.findings if finding not in lasting]
        gaps = [Gap(reason="The job changed while it was read. Audit it again.", rules=new)] if new else []
        return job.model_copy(update={"findings": lasting, "not_judged": [*gaps, *job.not_judged]})

    return second.model_copy(update={"jobs": [confirm(job) for job in second.jobs]})


def capture_namespace(api: Api, namespace: str, kinds: Kinds) -> Capture:
    capture = Capture(f"namespace {namespace}")
    found: dict[str, Json] = {}  # by uid: a kind may be served in several versions
    # Jobs come before pods, so that no pod is older than the verdict that is held against it.
    for kind in [*_served(api, kinds), PODS, EVENTS]:
        try:
            for obj in _list(api, kind, namespace):
                found.setdefault(obj["metadata"]["uid"], obj)
        except ApiError as error:
            if error.status != 403:
                raise
            capture.notes.append(f"This account may not list {kind.plural} ({kind.api_version}).")
        except NotAnObject as error:
            raise UsageError(f"In namespace {namespace}, {error}. Save the other jobs and audit that file.") from error
    capture.listings.append(list(found.values()))
    return capture


def _served(api: Api, kinds: Kinds) -> list[Kind]:
    """From discovery, which every account may read: a kind that is not there would look forbidden."""
    versions = dict.fromkeys(version for version, _ in kinds.profiles)
    return [
        Kind(version, resource["name"])
        for version in versions
        for resource in (api.find(Kind(version, "").path()) or {}).get("resources") or []
        if (version, resource["kind"]) in kinds.profiles and "/" not in resource["name"]
    ]


def _list(api: Api, kind: Kind, namespace: str) -> list[Json]:
    objects: list[Json] = []
    query = {"limit": str(PAGE_SIZE)}
    while True:
        page = api.get(kind.path(namespace), **query)
        objects += objects_in(page)
        if not (token := page["metadata"].get("continue")):
            return objects
        query["continue"] = token
