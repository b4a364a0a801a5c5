"""The namespaces and jobs that one case makes, and their removal."""

import secrets

from conformance.clusters.api import SERVICE_ACCOUNTS, Api, Kind
from conformance.clusters.base import ClusterAccess
from conformance.clusters.namespaces import create_namespace, remove_namespace, remove_pods
from conformance.errors import SetupError
from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.profiles.profile import Profile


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
        name = create_namespace(self.api, self._run_id, secrets.token_hex(3), self.access.furnishing)
        self._namespaces.append(name)
        if self.access.kind != "embedded":
            # A pod that comes before this account is refused, and its operator then backs off.
            self.api.ensure(SERVICE_ACCOUNTS.path(name), {"metadata": {"name": "default"}})
        for kind, each in self.access.furnishing.objects:
            self.api.ensure(kind.path(name), each)
        return name

    def manifest(self, submission: Submission) -> Json:
        return self.profile.render(submission, self.access.placement).job

    def submit(self, submission: Submission, *, dry_run: bool = False) -> Json:
        rendered = self.profile.render(submission, self.access.placement)
        for companion in rendered.companions:
            self._provide(companion, submission.namespace)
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
            (remove_namespace if self.access.outlives_run else remove_pods)(self.api, namespace)

    def _provide(self, companion: Json, namespace: str) -> None:
        kind, namespaced = self.api.kind_of(companion)
        name = companion["metadata"]["name"]
        if namespaced or self.access.kind != "existing":
            self.api.apply(companion, namespace)
        elif self.api.find(kind.path(name=name)) is None:
            raise SetupError(
                f"Jobs need the {companion['kind']} {name}, and the suite creates nothing outside its own "
                "namespaces in an existing cluster. Create it first."
            )
