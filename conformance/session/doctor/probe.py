"""A case that runs a job to its end without trusting a profile's expressions, for all that its history shows."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from conformance.declaring import Case
from conformance.errors import SetupError
from conformance.harness.trial import Trial
from conformance.kube.waiting import wait_until
from conformance.model.base import Json
from conformance.model.case import CaseInfo
from conformance.model.history import JOB_LABEL, History, Observation, Submission, Trouble
from conformance.model.shape import JobOptions, JobShape
from conformance.model.status import JobStatus, PodStatus, State
from conformance.profiles.job_shapes import arrange
from conformance.profiles.workload_pod import API_VARIABLE
from conformance.session.case_runner import CaseRunner


@dataclass
class Sighting:
    outcome: State  # what every pod was told to do, or `suspended` for a job that was submitted so
    submission: Submission
    versions: list[Json] = field(default_factory=list)
    columns: list[Json] = field(default_factory=list)
    pods: dict[str, Json] = field(default_factory=dict)  # the newest version of each
    events: list[Json] = field(default_factory=list)

    @property
    def reasons(self) -> list[str]:
        """Of the job's own Events."""
        uid = self.versions[0]["metadata"]["uid"]
        own = [event for event in self.events if (event.get("involvedObject") or {}).get("uid") == uid]
        return list(dict.fromkeys(str(event.get("reason")) for event in own))


def probe(runner: CaseRunner, outcome: State) -> Sighting:
    """Raises SetupError if the job could not be taken to its end."""
    steps = _Probe(outcome)
    run = runner.run_case(Case(CaseInfo(f"to-have-{outcome}", None, "", "", ()), steps.play))
    if not steps.is_complete:
        troubles = [entry.detail for entry in run.history.entries if isinstance(entry, Trouble)]
        raise SetupError(troubles[-1] if troubles else run.result.reason or "The job did not reach its end.")
    return _sighting(outcome, run.history)


class _Probe:
    """It waits on the recorder's raw entries, since the trace is only as good as the expressions."""

    def __init__(self, outcome: State) -> None:
        self._outcome: State = outcome
        self.is_complete = False

    def play(self, trial: Trial) -> None:
        self._job_client, self._recorder, self._timeouts = (
            trial.waiter.job_client,
            trial.waiter.recorder,
            trial.timeouts,
        )
        roles = arrange(trial.contract, workers=3, support=True, others="every-role")
        shape = JobShape(roles=roles, options=JobOptions(suspend=True if self._outcome == "suspended" else None))
        submission = Submission(job=1, namespace=trial.namespace, name=f"to-have-{self._outcome}", shape=shape)
        self._recorder.record(submission)
        self._job_client.submit(submission)
        if self._outcome == "suspended":
            is_read = self._job_client.profile.reader.reads("suspended")
            seconds = self._timeouts.reaction if is_read else self._timeouts.catch_up
            self._await_status(lambda status: "suspended" in status.states, seconds)
        else:
            self._end(self._await_pods(shape))
        self.is_complete = not any(isinstance(entry, Trouble) for entry in self._recorder.history.entries)

    def _end(self, pods: list[Json]) -> None:
        self._await_status(_is_running, self._timeouts.catch_up)
        for pod in filter(_hosts_work, pods):
            wait_until(partial(self._has_work, pod), self._timeouts.canary, "the operator to submit the work")
        code = int(self._outcome != "succeeded")
        for pod in pods:
            with suppress(SetupError):  # the operator may have deleted it, since another has ended
                self._job_client.tell(pod, f"work-api/end/{self._outcome}" if _hosts_work(pod) else f"exit/{code}")
        self._await_status(lambda status: status.outcomes, self._timeouts.reaction)

    def _has_work(self, pod: Json) -> bool:
        return any(answer["submissions"] for answer in json.loads(self._job_client.tell(pod, "work-api/answers/0")))

    @property
    def _seen(self) -> Sighting:
        return _sighting(self._outcome, self._recorder.history)

    def _await_pods(self, shape: JobShape) -> list[Json]:
        def running() -> list[Json]:
            return [pod for pod in self._seen.pods.values() if PodStatus.of(pod).running]

        changed, wanted = self._recorder.changed, len(shape.replicas())
        with changed:
            if not changed.wait_for(lambda: len(running()) >= wanted and self._seen.versions, self._timeouts.pod):
                warnings = {str(each.get("message")) for each in self._seen.events if each.get("type") == "Warning"}
                raise SetupError(
                    f"A job with the replicas {shape.roles} should get {wanted} running pods that keep their "
                    f"template's labels, and got {len(running())}. Check the profile's `roles` and `job`."
                    + "".join(f"\n    {warning}" for warning in sorted(warnings))
                )
            pods = running()
        for pod in pods:
            wait_until(partial(self._job_client.tell, pod, "ping"), self._timeouts.pod, "the workload to answer")
        return pods

    def _await_status(self, test: Callable[[JobStatus], object], seconds: float) -> None:
        """Wait for the test, which a wrong expression never passes, and then for the status to rest."""
        recorder = self._recorder
        with recorder.changed:
            if not recorder.changed.wait_for(lambda: self._seen.versions, self._timeouts.request):
                raise SetupError("The API server does not show the job. Check the profile's `resource` and `job`.")
            recorder.changed.wait_for(
                lambda: test(self._job_client.profile.reader.status(self._seen.versions[-1])), seconds
            )
            end = recorder.seconds() + self._timeouts.reaction
            while (rest := min(end, self._last_version_at() + self._timeouts.quiet) - recorder.seconds()) > 0:
                recorder.changed.wait(rest)

    def _last_version_at(self) -> float:
        entries = self._recorder.history.entries
        return max(each.seconds for each in entries if isinstance(each, Observation) and each.resource == "job")


def _sighting(outcome: State, history: History) -> Sighting:
    seen = Sighting(outcome, next(entry for entry in history.entries if isinstance(entry, Submission)))
    for entry in (each for each in history.entries if isinstance(each, Observation)):
        metadata = entry.object["metadata"]
        if entry.resource == "job":
            seen.versions.append(entry.object)
            seen.columns.append(entry.columns or {})
        elif entry.resource == "pod" and JOB_LABEL in metadata.get("labels", {}):
            seen.pods[metadata["name"]] = entry.object
        elif entry.resource == "event":
            seen.events.append(entry.object)
    return seen


def _hosts_work(pod: Json) -> bool:
    """Such a pod outlives its work, whose end its API reports."""
    return any(each["name"] == API_VARIABLE for main in pod["spec"]["containers"] for each in main.get("env") or [])


def _is_running(status: JobStatus) -> bool:
    return "running" in status.states or any(counts.active for counts in status.counts.values())
