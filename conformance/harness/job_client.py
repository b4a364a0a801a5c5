"""The namespaces and jobs that one case makes, and their removal."""

import secrets

from tenacity import Retrying, retry, retry_if_exception, stop_after_attempt, stop_after_delay, wait_fixed

from conformance.clusters.base import ClusterAccess
from conformance.errors import SetupError
from conformance.harness.admission import dropped_fields, overridden_numbers
from conformance.harness.rendering_checks import check_rendering
from conformance.kube.client import SERVICE_ACCOUNTS, Api, ApiError, Kind
from conformance.kube.namespaces import create_namespace, remove_namespace, remove_pods
from conformance.kube.queues import Queue
from conformance.kube.workload import in_place_of_a_port, tell
from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles.profile import Profile


def _is_taken(error: BaseException) -> bool:
    return isinstance(error, ApiError) and error.status == 409


class JobClient:
    def __init__(self, api: Api, access: ClusterAccess, profile: Profile, run_id: str) -> None:
        self.api = api
        self.access = access
        self.profile = profile
        resource = profile.document.resource
        self.job_kind = Kind(resource.api_version, resource.plural)
        self._run_id = run_id
        self._namespaces: list[str] = []
        self._jobs: list[str] = []
        self._queues: list[Queue] = []

    def new_namespace(self) -> str:
        name = self._create_namespace()
        self._namespaces.append(name)
        if self.access.can.real_nodes:
            # A pod that comes before this account is refused, and its operator then backs off.
            self.api.ensure(SERVICE_ACCOUNTS.path(name), {"metadata": {"name": "default"}})
        for kind, each in self.access.contents.objects:
            self.api.ensure(kind.path(name), each)
        return name

    def new_queue(self, namespace: str) -> Queue:
        self._queues.append(queue := Queue(self.api, namespace))
        queue.create()
        return queue

    def manifest(self, submission: Submission) -> Json:
        return self.profile.render(submission, self.access.placement).job

    def submit(self, submission: Submission, *, dry_run: bool = False) -> Json:
        rendered = self.profile.render(submission, self.access.placement)
        check_rendering(self.profile, self.access.placement, submission, rendered)
        for companion in rendered.companions:
            self._provide(companion, submission.namespace)
        if not dry_run:
            self._jobs.append(self.job_path(submission))
        names = [each["metadata"]["name"] for each in rendered.companions]

        def is_behind(error: BaseException) -> bool:
            """A webhook reads companions from a cache, and may not have them yet."""
            message = error.message if isinstance(error, ApiError) else ""
            return "not found" in message and any(name in message for name in names)

        patiently = Retrying(
            retry=retry_if_exception(is_behind),
            stop=stop_after_delay(self.access.timeouts.reaction),
            wait=wait_fixed(0.05),
            reraise=True,
        )
        query = {"dryRun": "All"} if dry_run else {}
        stored = patiently(self.api.create, self.job_kind.path(submission.namespace), rendered.job, **query)
        self._check_options(submission, rendered.job, stored)
        return stored

    def tell(self, pod: Json, command: str, *, sidecar: bool = False, container: str | None = None) -> str:
        """`container` is one that the operator has added."""
        placement = self.access.placement
        port = in_place_of_a_port(container) if container else placement.sidecar_port if sidecar else placement.port
        return tell(self.api, self.access.workload_sockets, pod, port, command)

    def job_path(self, submission: Submission) -> str:
        return self.job_kind.path(submission.namespace, submission.name)

    def clear(self, *, pods_have_ended: bool = False) -> None:
        """A namespace is slow to delete, so that is left to the cluster's end where it has one."""
        for path in dict.fromkeys(self._jobs):
            self.api.delete(path)
        for queue in self._queues:
            queue.delete()
        for namespace in self._namespaces:
            if self.access.outlives_run:
                remove_namespace(self.api, namespace)
            elif not pods_have_ended:  # those that have can wait for the garbage collector
                remove_pods(self.api, namespace)

    def _check_options(self, submission: Submission, sent: Json, stored: Json) -> None:
        """An operator cannot be held to a limit or a policy that it never saw."""
        roles, options = submission.shape.roles, submission.shape.options

        def manifest(chosen: JobOptions) -> Json:
            return self.manifest(submission.model_copy(update={"shape": JobShape(roles=roles, options=chosen)}))

        for change in overridden_numbers(manifest(JobOptions(policy=options.policy)), sent, stored):
            raise SetupError(
                f"Admission changed the job: {change}. If 0 stands for the default there, give that feature "
                "`mayBeZero: false` in the profile. Otherwise exempt the run's namespaces from the policy."
            )
        for path in dropped_fields(manifest(options.of_pods()), sent, stored) if options.features() else ():
            raise SetupError(
                f"The API server dropped {path} from the job, so this release does not know that field. "
                "Remove the feature or the policy that sets it from the profile, or correct its spelling."
            )

    # A run draws some 200 names, so about one run in 800 draws one twice.
    @retry(retry=retry_if_exception(_is_taken), stop=stop_after_attempt(3), reraise=True)
    def _create_namespace(self) -> str:
        return create_namespace(self.api, self._run_id, secrets.token_hex(3), self.access.contents)

    def _provide(self, companion: Json, namespace: str) -> None:
        kind, namespaced = self.api.kind_of(companion)
        name = companion["metadata"]["name"]
        if namespaced or not self.access.can.is_shared:
            self.api.apply(companion, namespace)
        elif self.api.find(kind.path(name=name)) is None:
            raise SetupError(
                f"Jobs need the {companion['kind']} {name}, and the suite creates nothing outside its own "
                "namespaces in an existing cluster. Create it first."
            )
