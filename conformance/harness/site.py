"""The namespaces and jobs that one case makes, and their removal."""

import secrets

from conformance.clusters.api import NAMESPACES, PODS, SERVICE_ACCOUNTS, Api, Kind
from conformance.clusters.base import ClusterAccess
from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.profiles.profile import Profile

RUN_LABEL = "job-conformance/run"


class Site:
    def __init__(self, api: Api, access: ClusterAccess, profile: Profile, run_id: str) -> None:
        self.api = api
        self.access = access
        self.profile = profile
        resource = profile.document.resource
        self.job_kind = Kind(resource.api_version, resource.plural)
        self._run_id = run_id
        self._namespaces: list[str] = []
        self._jobs: list[str] = []

    def new_namespace(self) -> str:
        name = f"jc-{self._run_id}-{secrets.token_hex(3)}"
        self.api.create(NAMESPACES.path(), {"metadata": {"name": name, "labels": {RUN_LABEL: self._run_id}}})
        self._namespaces.append(name)
        if self.access.kind != "embedded":
            # A pod that comes before this account is refused, and its operator then backs off.
            self.api.ensure(SERVICE_ACCOUNTS.path(name), {"metadata": {"name": "default"}})
        return name

    def manifest(self, submission: Submission) -> Json:
        return self.profile.render(submission, self.access.placement).job

    def submit(self, submission: Submission, *, dry_run: bool = False) -> Json:
        rendered = self.profile.render(submission, self.access.placement)
        for companion in rendered.companions:
            self.api.apply(companion, submission.namespace)
        path = self.job_kind.path(submission.namespace)
        if dry_run:
            return self.api.create(path, rendered.job, dryRun="All")
        self._jobs.append(self.job_path(submission))
        return self.api.create(path, rendered.job)

    def job_path(self, submission: Submission) -> str:
        return self.job_kind.path(submission.namespace, submission.name)

    def clear(self) -> None:
        """A namespace is slow to delete, so that is left to the cluster's end where it has one."""
        for path in dict.fromkeys(self._jobs):
            self.api.delete(path)
        for namespace in self._namespaces:
            self.api.delete(PODS.path(namespace), gracePeriodSeconds=1)
            if self.access.outlives_run:
                self.api.delete(NAMESPACES.path(name=namespace))
