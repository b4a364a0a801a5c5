"""What a case is given: a way to submit jobs, and to do things to the operator and the namespace."""

import secrets
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from conformance.errors import NotApplicable, SetupError
from conformance.expected.ledger import Ledger
from conformance.faults.base import Fault, Injector
from conformance.faults.outage import Outage
from conformance.faults.quota import PodQuota
from conformance.harness.canary import run_as_canary
from conformance.harness.job import Job
from conformance.harness.job_client import JobClient
from conformance.harness.recorder import Recorder
from conformance.harness.task_job import run_task_job
from conformance.harness.waiter import CannotGoOn, Waiter
from conformance.kube.client import ApiError
from conformance.model.case import CaseInfo, Company
from conformance.model.history import Action, Checkpoint, Step, Submission
from conformance.model.ledger import WorkPlan
from conformance.model.shape import JobShape
from conformance.profiles.job_shapes import arrange, policy_shape, requested_shapes
from conformance.profiles.refusals import explain_refusal
from conformance.profiles.rendering import with_usual_options

if TYPE_CHECKING:
    from conformance.session.coordinator import RunClient

_LONGEST_NAME = 253


class Refused(SetupError):
    """Validation rejected a job, although it accepts the simplest one. Unless a case expects it, the profile errs."""


class Trial:
    def __init__(self, job_client: JobClient, recorder: Recorder, run_client: "RunClient", case: CaseInfo) -> None:
        self.contract = job_client.profile.contract
        self.timeouts = job_client.access.timeouts
        self.waiter = Waiter(job_client, recorder, run_client, self.run_canary)
        self.jobs: list[Job] = []
        self.company = case.company
        self.injector = Injector(self.waiter, case.company, lambda: self.namespace)
        self._declared_job = case.job
        self._has_failures = not case.is_without_failures
        self._submitted = 0
        self._mark = secrets.token_hex(3)

    @cached_property
    def namespace(self) -> str:
        return self.new_namespace()

    def new_namespace(self) -> str:
        namespace = self.waiter.job_client.new_namespace()
        self.waiter.recorder.watch(namespace)
        return namespace

    def submit(self, *, name: str | None = None, namespace: str | None = None, **keys: Any) -> Job:
        """The job that the case declares, with these keys of `shapes_for` in place of its own."""
        (shape,) = self._shapes(keys)
        if name is None and self._declared_job.longest_name:
            name = self.longest_name()
        return self.submit_shape(shape, name, namespace)

    def submit_each(self) -> list[Job]:
        """For a case that declares a job for `each` policy or shape, or several `copies`."""
        shapes = self._shapes({})
        return [self.submit_shape(shape, self.own_name(f"job{number}")) for number, shape in enumerate(shapes, 1)]

    def submit_shape(self, shape: JobShape, name: str | None = None, namespace: str | None = None) -> Job:
        job = self._submit(shape, name or self.own_name("job"), namespace or self.namespace, canary=False)
        self.jobs.append(job)
        return job

    def submit_policy(self, policy: str, /, **options: Any) -> Job:
        if policy not in self.contract.policies:
            raise NotApplicable(f"The profile has no policy {policy!r}.")
        name = self.own_name(f"job{len(self.jobs) + 1}")
        return self.submit_shape(policy_shape(self.contract, policy, **options), name)

    def own_name(self, stem: str) -> str:
        """One that no other case uses, so an operator that mixes up namesakes fails only the cases about that."""
        return f"{stem}-{self._mark}"

    def in_turn(self, jobs: Iterable[Job], play: Callable[[Job], object]) -> None:
        """A job that goes wrong does not keep the later ones from being tested."""
        stops = []
        for job in jobs:
            try:
                play(job)
            except CannotGoOn as stop:
                stops.append(stop)
        if stops:
            raise stops[0]

    def run_tasks(self, plan: WorkPlan) -> Ledger:
        """Run a job on the system's task layer, to its master's verdict."""
        return run_task_job(self.waiter, plan)

    def longest_name(self) -> str:
        """The longest name that the API accepts for a job with every role."""
        shape = JobShape(roles=arrange(self.contract, 2, support=True, others="every-role"))
        accepted, refused = 1, _LONGEST_NAME + 1
        while refused - accepted > 1:
            length = (accepted + refused) // 2
            if self._refusal(shape, "n" * length, self.namespace):
                refused = length
            else:
                accepted = length
        return "n" * accepted

    def await_company(self) -> None:
        """Returns once the other cases are ready for the outage or the hold. A timer is best started after that."""
        self.injector.await_company()

    @contextmanager
    def during(self, fault: Fault[Injector]) -> Iterator[None]:
        """If the case stops inside the block, the run ends the fault before it admits other cases."""
        self.injector.start(fault)
        yield
        self.injector.end(fault)

    def operator_down(self) -> AbstractContextManager[None]:
        """The operator sees all that happens inside this block at once, when it starts again."""
        return self.during(Outage("SIGTERM" if self.company is Company.SIGTERM else "SIGKILL"))

    def restart_operator(self) -> None:
        with self.operator_down():
            pass

    def await_catching_up(self, job: Job) -> None:
        """Returns once the operator has served a job that came after this one."""
        self.run_canary()
        self.waiter.record(Checkpoint(job=job.trace.submission.job, proof="canary"))

    def run_canary(self, extra_seconds: float = 0) -> None:
        """Returns once the operator has taken a fresh job to its end."""
        name = self.own_name(f"canary{self._submitted}")
        # An operator may serve namespaces in turn, so only a canary beside the job queues behind it.
        namespace = self._spare_namespace if self.injector.hinders_namespace else self.namespace
        canary = self._submit(self._simplest, name, namespace, canary=True)
        run_as_canary(self.waiter, canary, self.timeouts.canary + extra_seconds)

    def deny_pods(self, allowed: int = 0) -> None:
        self.injector.start(PodQuota(allowed))

    def allow_pods(self) -> None:
        self.injector.end_each(PodQuota)

    @cached_property
    def _spare_namespace(self) -> str:
        return self.new_namespace()

    @cached_property
    def _simplest(self) -> JobShape:
        return JobShape(roles=arrange(self.contract, workers=1, support=False, others="required"))

    def _shapes(self, keys: dict[str, Any]) -> list[JobShape]:
        shapes = requested_shapes(self._declared_job, self.contract, self.timeouts, **keys)
        document = self.waiter.job_client.profile.document
        return [with_usual_options(document, each, has_failures=self._has_failures) for each in shapes]

    def _submit(self, shape: JobShape, name: str, namespace: str, *, canary: bool) -> Job:
        self._submitted += 1
        submission = Submission(job=self._submitted, namespace=namespace, name=name, shape=shape, canary=canary)
        self.waiter.job_client.manifest(submission)  # a shape that the profile cannot express leaves no entry
        self.waiter.record(submission)
        try:
            self.waiter.job_client.submit(submission)
        except ApiError as error:
            if not error.is_refusal or canary or self._refusal(self._simplest, "simplest", namespace):
                raise
            self.waiter.record(Step(action=Action.REFUSED, job=submission.job, detail=error.message))
            raise Refused(explain_refusal(self.waiter.job_client.profile, shape, error.message)) from error
        job = Job(self.waiter, submission)
        if not self.waiter.recorder.wait(lambda: job.trace.versions, self.timeouts.request):
            raise SetupError(f"The job {name} was created, and its watch did not deliver it.")
        return job

    def _refusal(self, shape: JobShape, name: str, namespace: str) -> str | None:
        try:
            self.waiter.job_client.submit(Submission(job=0, namespace=namespace, name=name, shape=shape), dry_run=True)
        except ApiError as error:
            if not error.is_refusal:
                raise
            return error.message
        return None
