"""Another Workload takes the whole quota of the case's queue, in the real Kueue."""

from dataclasses import dataclass

from conformance.expected.trace import JobTrace
from conformance.faults.base import Fault, Injector
from conformance.kube.waiting import wait_until
from conformance.model.case import Equipment, Requirement
from conformance.model.features import Feature
from conformance.model.history import Action, Goal, Step
from conformance.model.kueue import WorkloadStatus


@dataclass(frozen=True)
class RivalWorkload(Fault[Injector]):
    """Jobs that are `queued` are pre-empted at its start, or wait if they come later. At its end they are admitted."""

    needs = (Feature.QUEUEING, Feature.SUSPEND)
    applies = (Requirement.KNOWN_TO_KUEUE,)
    equipment = (Equipment.KUEUE,)
    evidence = (Action.TAKE_QUOTA,)

    def start(self, injector: Injector) -> None:
        queue, waiter, jobs = injector.queue, injector.waiter, _open_jobs(injector)
        injector.record(Action.TAKE_QUOTA)
        for job in jobs:
            _record_switch(injector, job, Action.SUSPEND, suspend=True)
        queue.add_rival()
        for job in jobs:
            waiter.await_queue(job, Goal.PREEMPTED)
        if not waiter.recorder.trace.judged_jobs:
            what = "Kueue to admit a Workload to an empty queue"
            wait_until(lambda: WorkloadStatus.of(queue.rival()).is_admitted, waiter.timeouts.canary, what)

    def end(self, injector: Injector) -> None:
        jobs = _open_jobs(injector)
        injector.record(Action.RETURN_QUOTA)
        for job in jobs:
            _record_switch(injector, job, Action.RESUME, suspend=False, admitted=True)
        injector.queue.remove_rival()
        for job in jobs:
            injector.waiter.await_queue(job, Goal.ADMITTED)


def _open_jobs(injector: Injector) -> list[JobTrace]:
    jobs = injector.waiter.recorder.trace.judged_jobs
    return [job for job in jobs if job.shape.options.queued and not (job.verdict or job.expected.was_told_to_go)]


def _record_switch(injector: Injector, job: JobTrace, action: Action, **options: bool) -> None:
    shape = job.shape.model_copy(update={"options": job.shape.options.model_copy(update=options)})
    injector.waiter.record(Step(action=action, job=job.submission.job, shape=shape, detail="by the queue"))
