"""What a script waits for between two steps, so that the next finds the cluster as it did in the history."""

import math
from collections.abc import Iterator

from conformance.expected.pod_life import PodLife
from conformance.expected.state import TIMER_SLACK, Expected
from conformance.expected.trace import JobTrace
from conformance.expected.work_duties import WORK_DUTIES
from conformance.model.history import Action, Checkpoint, Expectation, Observation
from conformance.reports.reproducers.stage import Stage

_SECONDS_BETWEEN_STEPS = 3
SECONDS_TO_SETTLE = 10
_LEAVE_IT_RUNNING = (Action.IGNORE_SIGTERM, Action.RESTORE_SIGTERM, Action.RELEASE_POD)


class Waits:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._since = 0  # the last step
        self._timers_run_out: set[tuple[int, str]] = set()

    def before_step(self, at: int) -> None:
        stage = self._stage
        for job in self._jobs():
            self._for_ended_pods(job, at)
        self._for_running_pods(at)
        between = stage.history.entries[self._since : at]
        has_waited = any(isinstance(each, Checkpoint | Expectation) or _is_of_a_job(each) for each in between)
        if not self._for_timers(at, slack=0) and has_waited and self._jobs():
            stage.run(f"sleep {_SECONDS_BETWEEN_STEPS + stage.trace.contract.terms.reaction_time}")
        if self._deleted_pods_stopped(at):
            stage.run("retry none_terminates")
        self._since = at

    def before_looking(self, violation: int, at: int, at_fault: PodLife | None) -> None:
        """The script looks at what the history had at `at`, which is the violation or comes a little after it."""
        stage, entry = self._stage, self._stage.history.entries[violation]
        # What a wrong pod did is no reason to wait: under a correct operator it would never come.
        for job in self._jobs():
            self._for_ended_pods(job, at, but=at_fault.uid if at_fault else None)
        if at_fault is None:
            self._for_running_pods(at)
        self._for_timers(violation, slack=TIMER_SLACK)
        took = math.ceil(entry.seconds - stage.history.entries[self._since].seconds)
        seconds = SECONDS_TO_SETTLE + stage.trace.contract.terms.reaction_time
        if isinstance(entry, Expectation) and entry.goal in WORK_DUTIES:
            seconds = max(seconds, took)  # the case allowed for back-offs and declared delays
        elif isinstance(entry, Observation):
            seconds = max(seconds, took + _SECONDS_BETWEEN_STEPS)
        stage.run(f"sleep {seconds}")

    def _jobs(self) -> list[JobTrace]:
        return [self._stage.trace.jobs[number] for number in self._stage.shapes]

    def _states(self, job: JobTrace, at: int) -> tuple[Expected, Expected]:
        return job.moment_at(self._since).expected, job.moment_at(at).expected

    def _for_ended_pods(self, job: JobTrace, at: int, but: str | None = None) -> None:
        """Those that a step has told to end."""
        stage, (before, now) = self._stage, self._states(job, at)
        for uid, variable in stage.variables.items():
            if uid == but or uid not in before.pods or before.pods[uid].is_gone or before.pods[uid].status.ended:
                continue
            if all(each.step.action in _LEAVE_IT_RUNNING for each in job.pods[uid].steps if each.at < at):
                continue
            was, status = before.pods[uid].status, now.pods[uid].status
            if status.ended or now.pods[uid].is_gone:
                stage.enter(job)
                stage.run(f'retry has_ended "${variable}"')
            elif (status.restarts, status.init_restarts) != (was.restarts, was.init_restarts):
                stage.enter(job)
                restarts = status.restarts if status.restarts != was.restarts else status.init_restarts
                stage.run(f'retry has_restarted "${variable}" {restarts}')

    def _running(self, at: int) -> Iterator[tuple[JobTrace, int]]:
        """For each namespace in which a pod has begun to run, one of its jobs and the number that run."""
        by_namespace: dict[str, list[JobTrace]] = {}
        for job in self._jobs():
            by_namespace.setdefault(job.submission.namespace, []).append(job)
        for jobs in by_namespace.values():
            before, now = (
                {uid for job in jobs for uid in _running_pods(job.moment_at(when).expected)}
                for when in (self._since, at)
            )
            if now - before:
                yield jobs[0], len(now)

    def _for_running_pods(self, at: int) -> None:
        for job, number in self._running(at):
            self._stage.enter(job)
            self._stage.run(f"retry pods_run {number}")

    def _deleted_pods_stopped(self, at: int) -> bool:
        """Whether the operator deleted a running pod since the last step, and none is still stopping."""
        pods = [pod for job in self._jobs() for pod in job.pods.values() if (pod.deleting_at or at) < at]
        have_stopped = all(min(pod.ended_at or at, pod.gone_at or at) < at for pod in pods)
        return have_stopped and any(
            self._since < (pod.deleting_at or 0) < (pod.ended_at or at) and pod.uid not in self._stage.variables
            for pod in pods
        )

    def _for_timers(self, at: int, slack: float) -> bool:
        """A timer that ran out before this entry is waited out in full, since the script's is longer."""
        stage, count = self._stage, len(self._timers_run_out)
        for job in self._jobs():
            for name, seconds in _timers_run_out(job, at, stage.history.entries[at].seconds + slack):
                if (job.submission.job, name) not in self._timers_run_out:
                    self._timers_run_out.add((job.submission.job, name))
                    stage.run(f"sleep {stage.jobs.timer(seconds) + _SECONDS_BETWEEN_STEPS}  # longer than {name}")
        return len(self._timers_run_out) > count


def _timers_run_out(job: JobTrace, at: int, seconds: float) -> Iterator[tuple[str, int]]:
    """Also those that would have, had they been running: an operator may start a timer too early."""
    state, age = job.moment_at(at - 1).expected, seconds - job.submission.seconds
    deadline, ttl = state.shape.options.deadline, state.shape.options.ttl
    if deadline and state.seconds_unsuspended(seconds) >= deadline:
        yield "the deadline", deadline
    elif deadline and state.is_suspended and age >= deadline:
        yield "the deadline, which must not run meanwhile", deadline
    if ttl and job.verdict and job.verdict.at < at:
        if seconds - job.verdict.seconds >= ttl:
            yield "the TTL", ttl
    elif ttl and age >= ttl / 2 and (state.is_suspended or not deadline):  # a case lets only half of it pass
        yield "the TTL, which must not run yet", ttl


def _running_pods(state: Expected) -> Iterator[str]:
    for uid, pod in state.pods.items():
        if pod.status.phase == "Running" and not (pod.status.deleting or pod.is_gone):
            yield uid


def _is_of_a_job(entry: object) -> bool:
    return isinstance(entry, Observation) and entry.resource == "job" and bool(entry.object.get("status"))
