"""A history in words: one moment for each step, and for each change that a reader would notice."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from conformance.model.history import (
    JOB_LABEL,
    Action,
    Answer,
    Checkpoint,
    Crash,
    Entry,
    Expectation,
    History,
    Observation,
    Step,
    Submission,
    Trouble,
)
from conformance.model.kueue import WorkloadStatus
from conformance.model.ledger import LedgerEntry
from conformance.model.ledger_text import word_ledger_entry
from conformance.model.shape import JobShape
from conformance.model.status import JobStatus, PodStatus, Reader
from conformance.model.text import listing, printable

Lane = Literal["step", "job", "pods", "event", "wait", "alarm", "work"]

_STEPS = {
    Action.EXIT: "{replica} exits with code {code}",
    Action.EXIT_SIDECAR: "the sidecar of {replica} exits with code {code}",
    Action.EXIT_INIT: "the init container of {replica} exits with code {code}",
    Action.REJECT_POD: "{replica} gets a node that rejects its pod",
    Action.PREEMPT_POD: "the pod of {replica} is pre-empted",
    Action.LOSE_NODE: "the node of {replica} is lost",
    Action.CUT_OFF_NODE: "the node of {replica} is cut off",
    Action.RESTORE_NODE: "the node of {replica} is back",
    Action.DRAIN_NODE: "the node of {replica} is drained",
    Action.KILL_ADDED_CONTAINER: "an added container of {replica} is killed; its program exits with code {code}",
    Action.DELETE_CHILDREN: "the job's children of one kind are deleted",
    Action.FAIL_POD: "the node fails the pod of {replica}",
    Action.DELETE_POD: "the pod of {replica} is deleted",
    Action.EVICT_POD: "the pod of {replica} is evicted",
    Action.FLIP_PHASE: "the pod of {replica} turns from Succeeded to Failed",
    Action.REMOVE_POD: "the finished pod of {replica} is collected",
    Action.REMOVE_CHILD: "the finished child Job of {replica} is deleted",
    Action.IGNORE_SIGTERM: "{replica} begins to ignore SIGTERM",
    Action.RESTORE_SIGTERM: "{replica} no longer ignores SIGTERM",
    Action.OBEY_SIGTERM: "{replica} stops at last",
    Action.ADD_FINALIZER: "another controller puts a finalizer on the pod of {replica}",
    Action.REMOVE_FINALIZER: "that finalizer comes off the pod of {replica}",
    Action.RELEASE_POD: "{replica} gets a node",
    Action.STOP_WORK: "the work of {replica} is stopped",
    Action.SILENCE_API: "the API of {replica} stops answering",
    Action.RESTORE_API: "the API of {replica} answers again",
    Action.HANG_SUBMITTER: "the submitter hangs",
    Action.DELETE_SUBMITTER: "the submitter's pod is deleted",
    Action.EXIT_SUBMITTER: "the submitter exits with code {code}",
    Action.SUSPEND: "the job is suspended",
    Action.RESUME: "the job is resumed",
    Action.RESIZE: "the job is resized to {shape}",
    Action.CANCEL_JOB: "the job is cancelled",
    Action.STOP_JOB: "the job is stopped",
    Action.ANNOTATE: "another client annotates the job",
    Action.DELETE_JOB: "the job is deleted",
    Action.AWAIT_TIMER: "the case waits for the job's deadline or TTL",
    Action.REFUSED: "the API server refuses the job, or a change to it",
    Action.DENY_PODS: "a quota limits the namespace to {code} pods",
    Action.DENY_CHILDREN: "a quota denies the job's other children",
    Action.TAKE_QUOTA: "a Workload of higher priority asks the queue for the whole quota",
    Action.RETURN_QUOTA: "that Workload is withdrawn",
    Action.ALLOW_PODS: "the quota is lifted",
    Action.STOP_OPERATOR: "the operator is stopped",
    Action.OPERATOR_STOPPED: "the operator is down",
    Action.START_OPERATOR: "the operator is started",
    Action.UPGRADE: "the earlier build and its manifests are replaced",
    Action.CHANGE_LEADER: "the operator's leader is killed",
    Action.ARM_FAULT: "the proxy awaits a write",
    Action.FAULT: "the proxy strikes",
    Action.HOLD_WATCH: "the operator's watch is held back",
    Action.RELEASE_WATCH: "the operator's watch flows again",
    Action.EXPIRE_WATCH: "the operator's watch ends with 410 Gone",
    Action.HOLD_WRITES: "the operator's writes are held back",
    Action.RELEASE_WRITES: "the operator's writes land",
    Action.PASS_OVER: "a step cannot be taken",
}
_MOST_WAITS = 4


class Moment(NamedTuple):
    at: int  # the last history entry that it covers
    seconds: float
    lane: Lane
    text: str
    subjects: tuple[str, ...] = ()  # the replicas that `text` is said of

    def __str__(self) -> str:
        return f"{listing(self.subjects, most=6)} {self.text}".strip()


def timeline(history: History, reader: Reader) -> list[Moment]:
    """Canary jobs are left out. Pods that reach one state one after another share a moment."""
    narrator = _Narrator(history, reader)
    moments: list[Moment] = []
    for at, entry in enumerate(history.entries):
        for lane, text, subjects in narrator.tell(entry):
            if subjects and moments and (moments[-1].lane, moments[-1].text) == (lane, text):
                subjects = (*moments.pop().subjects, *subjects)
            moments.append(Moment(at, entry.seconds, lane, printable(" ".join(text.split())), subjects))
    return moments


def describe_step(step: Step) -> str:
    shape = describe_shape(step.shape) if step.shape else ""
    text = _STEPS.get(step.action, step.action).format(replica=step.replica, code=step.code or 0, shape=shape)
    return text + (f" ({step.detail})" if step.detail else "")


def describe_shape(shape: JobShape) -> str:
    options = shape.options.model_dump(
        exclude_defaults=True, by_alias=True, exclude={"depends_on", "awaits_start", "exit_handler"}
    )
    parts = [f"{size} {role}" for role, size in shape.roles.items()]
    parts += [name if value is True else f"{name} {value}" for name, value in options.items()]
    event = "start" if shape.options.awaits_start else "success"
    waits = [
        f"worker {worker} awaits the {event} of {listing(awaited)}"
        for worker, awaited in enumerate(shape.options.depends_on or [])
        if awaited
    ]
    more = [f"{len(waits) - _MOST_WAITS} more wait"] * (len(waits) > _MOST_WAITS)
    handler = [f"{shape.exit_handler} is the exit handler"] if shape.exit_handler else []
    return "; ".join([", ".join(parts), *waits[:_MOST_WAITS], *more, *handler])


def describe_status(status: JobStatus, before: JobStatus) -> str:
    """A reason is given where it is new."""
    old = {(c.type, c.status, c.reason) for c in before.conditions}
    conditions = [
        f"{c.type}={c.status}" + (f" ({c.reason})" if c.reason and (c.type, c.status, c.reason) not in old else "")
        for c in status.conditions
        if c.type != "None" and c.status != "Unknown"
    ]
    states = conditions or ([] if status.phase else sorted(status.states))
    counts = [
        f"{role} {' '.join(f'{number} {name}' for name, number in vars(each).items() if number)}"
        for role, each in status.counts.items()
        if any(vars(each).values())
    ]
    return " · ".join(filter(None, [status.phase and f"phase {status.phase}", ", ".join(states), ", ".join(counts)]))


def describe_pod(status: PodStatus) -> str:
    code = f" (exit code {status.exit_code})" if status.exit_code else ""
    restarts = f", restart {status.restarts}" if status.restarts else ""
    stuck = status.phase == "Pending" and status.waiting not in (None, "ContainerCreating", "PodInitializing")
    why = f" ({status.waiting})" if stuck else ""
    return ("Terminating" if status.deleting and not status.ended else status.phase + why) + code + restarts


class _Narrator:
    def __init__(self, history: History, reader: Reader) -> None:
        self._reader = reader
        jobs = [entry.job for entry in history.entries if isinstance(entry, Submission) and not entry.canary]
        self._prefixes = {str(job): f"job {n}: " if len(jobs) > 1 else "" for n, job in enumerate(jobs, 1)}
        self._last_said: dict[str, str] = {}
        self._statuses: dict[str, JobStatus] = {}

    def tell(self, entry: Entry) -> Iterator[tuple[Lane, str, tuple[str, ...]]]:
        prefix = self._prefixes.get(str(getattr(entry, "job", "")), "")
        match entry:
            case Submission(canary=False):
                yield "step", f"{prefix}the job is submitted: {describe_shape(entry.shape)}", ()
            case Step() if entry.job is None or str(entry.job) in self._prefixes:
                yield "step", prefix + describe_step(entry), ()
            case Observation():
                yield from self._observation(entry)
            case Answer() if str(entry.job) in self._prefixes:
                status = f"{entry.status}, " if entry.status else "no answer, " if " " in entry.request else ""
                yield "pods", f"{prefix}{entry.request}: {status}the work is {entry.work}", ()
            case Expectation():
                yield "wait", f"{prefix}the operator has had its time to react", ()
            case Checkpoint(proof="canary"):
                yield "wait", "the operator has served a later job", ()
            case LedgerEntry():
                yield *word_ledger_entry(entry), ()
            case Crash():
                yield "alarm", f"the operator crashed: {entry.detail}", ()
            case Trouble():
                yield "alarm", entry.detail, ()

    def _observation(self, seen: Observation) -> Iterator[tuple[Lane, str, tuple[str, ...]]]:
        raw, metadata = seen.object, seen.object["metadata"]
        prefix = self._prefixes.get((metadata.get("labels") or {}).get(JOB_LABEL, ""))
        if seen.resource == "event":
            about_ours = (raw.get("involvedObject") or {}).get("uid") in self._last_said
            notable = raw.get("type") == "Warning" or self._reader.event_outcome(raw)
            if about_ours and notable and self._is_news(metadata["uid"], "seen"):
                yield "event", f"{raw.get('reason')}: {raw.get('message')}", ()
        elif seen.resource == "workload" and metadata.get("ownerReferences"):
            text = f"the job's Workload is {'deleted' if seen.deleted else WorkloadStatus.of(raw)}"
            if self._is_news(metadata["uid"], text):
                yield "event", text, ()
        elif prefix is not None and seen.resource == "job":
            status = self._reader.status(raw)
            before, self._statuses[metadata["uid"]] = self._statuses.get(metadata["uid"], JobStatus()), status
            if self._is_news(metadata["uid"], "deleted" if seen.deleted else describe_status(status, JobStatus())):
                yield (
                    "job",
                    prefix + ("deleted" if seen.deleted else describe_status(status, before) or "no status"),
                    (),
                )
        elif prefix is not None and seen.resource == "pod":
            text = "gone" if seen.deleted else describe_pod(PodStatus.of(raw))
            if self._is_news(metadata["uid"], text):
                yield "pods", text, (f"{prefix}{self._reader.replica(raw) or metadata['name']}",)

    def _is_news(self, uid: str, text: str) -> bool:
        is_news = self._last_said.get(uid) != text
        self._last_said[uid] = text
        return is_news
