"""What a script looks at to tell that a rule is broken. A new rule is one row of SYMPTOMS.

After the same steps, an operator that shows the same values has broken the same rule. So each row must read all that
its rule does, and no value that differs from run to run.
"""

import re
import shlex
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace, Moment
from conformance.model.base import Json
from conformance.model.history import ADMISSION_SELECTOR, ADMISSION_TOLERATION, Observation
from conformance.model.status import OUTCOMES, State
from conformance.model.verdict import Violation
from conformance.profiles.reading import Expression, ProfileReader
from conformance.reports.reproducers.fields import Path, as_printed, json_path, paths_in, value_at, word
from conformance.reports.reproducers.shell import HOSTED, UNDER_KUEUE, NoReproducer
from conformance.reports.reproducers.stage import LIVE, Stage

_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:")


class Reading(NamedTuple):
    what: str  # in the API's own words
    command: str
    value: str  # what the command would have printed
    must_change: bool = False  # the fault is that the last step changes it


class Sight(NamedTuple):
    """The violation's job at one entry of the history."""

    stage: Stage
    job: JobTrace
    violation: Violation
    at: int

    @property
    def now(self) -> Moment:
        return self.job.moment_at(self.at)

    @property
    def reader(self) -> ProfileReader:
        return self.stage.jobs.profile.reader

    @property
    def raw(self) -> Json:
        if self.now.version is None or (self.job.deleted and self.job.deleted.at <= self.at):
            raise NoReproducer("the job is gone by the time that its status could be read")
        return self.now.version.raw

    @property
    def pod(self) -> PodLife | None:
        """The one in which the violation shows."""
        entry = self.stage.history.entries[self.violation.entry]
        return self.job.pods.get(entry.object["metadata"]["uid"]) if isinstance(entry, Observation) else None


Probe = Callable[[Sight], Iterable[Reading]]


def _lookup(template: str) -> str:
    return f"field {shlex.quote(template)}"


def _field(sight: Sight, path: Path) -> Reading:
    if sight.reader.conditions and [path] == paths_in(sight.reader.conditions.text):
        return next(_conditions(sight))
    value = as_printed(value_at(sight.raw, path))
    if _TIME.search(value) or not path:
        raise NoReproducer(f"the profile reads it from {'.'.join(path) or 'the job'}, which differs from run to run")
    return Reading(".".join(path), _lookup(f"{{{json_path(path)}}}"), value)


def _fields(sight: Sight, expressions: Iterable[Expression | None]) -> Iterator[Reading]:
    return (_field(sight, path) for each in expressions if each for path in paths_in(each.text))


def _path_of(expression: Expression | None) -> Path:
    paths = paths_in(expression.text) if expression else []
    if len(paths) != 1:
        raise NoReproducer("the profile computes what the rule reads from several fields")
    return paths[0]


def _conditions(sight: Sight) -> Iterator[Reading]:
    """All of them, in their order."""
    if sight.reader.conditions:
        path = _path_of(sight.reader.conditions)
        template = f"{{range {json_path(path)}[*]}}{{.type}}={{.status}};{{end}}"
        listed = value_at(sight.raw, path) or []
        value = "".join(f"{as_printed(each.get('type'))}={as_printed(each.get('status'))};" for each in listed)
        yield Reading(".".join(path), _lookup(template), value)


def _condition(sight: Sight, name: str, key: str = "status") -> Reading:
    path = _path_of(sight.reader.conditions)
    values = (each[key] for each in value_at(sight.raw, path) or [] if each.get("type") == name and key in each)
    template = f'{{{json_path(path)}[?(@.type=="{word(name)}")].{key}}}'
    return Reading(f"{'.'.join(path)}[{name}].{key}", _lookup(template), " ".join(map(as_printed, values)))


def _states(*states: State) -> Probe:
    def probe(sight: Sight) -> Iterator[Reading]:
        types = sight.stage.jobs.profile.document.status.condition_types
        for state in states:
            if state in types:
                yield _condition(sight, types[state])
            else:
                yield from _fields(sight, [sight.reader.states.get(state)])

    return probe


def _counts(*counters: str) -> Probe:
    def probe(sight: Sight) -> Iterator[Reading]:
        if sight.now.status.of_replicas:
            raise NoReproducer(_OF_EACH_WORKER)
        of_roles = (sight.reader.counts[role] for role in sight.now.expected.shape.roles)
        return _fields(sight, (path for paths in of_roles for name, path in paths.items() if name in counters))

    return probe


def _beside_active(*keys: str) -> Probe:
    def probe(sight: Sight) -> Iterator[Reading]:
        for role in sight.now.expected.shape.roles:
            path = _path_of(sight.reader.counts[role].get("active"))
            yield from (
                (_field(sight, (*path[:-1], key)) for key in keys) if path[-1] == "active" else [_field(sight, path)]
            )

    return probe


def _queue(*keys: str) -> Probe:
    return lambda sight: _fields(sight, (sight.reader.queue[key] for key in keys))


def _time(key: str, *, must_change: bool = False) -> Probe:
    def probe(sight: Sight) -> Iterator[Reading]:
        path = _path_of(getattr(sight.reader, key))
        command, value = _lookup(f"{{{json_path(path)}}}"), as_printed(value_at(sight.raw, path))
        if must_change:
            yield Reading(".".join(path), command, value, must_change=True)
        else:
            yield _is_there(f"{'.'.join(path)} is set", command, value)

    return probe


def _is_there(what: str, command: str, value: object) -> Reading:
    return Reading(what, f"present {command}", "yes" if value else "no")


def _other_state_fields(sight: Sight) -> Iterator[Reading]:
    yield from _fields(sight, [*sight.reader.states.values(), *sight.reader.second_field.values()])
    for path in [("status", "phase"), ("status", "state")]:
        if isinstance(value_at(sight.raw, path), str):
            yield _field(sight, path)


def _column(sight: Sight) -> Iterator[Reading]:
    printed = sight.reader.printed_state(sight.now.version.columns) if sight.now.version else None
    if not (printed and printed[0]):
        raise NoReproducer("the column that kubectl prints is empty")
    yield Reading("the state that kubectl get prints", f"printed {shlex.quote(printed[0])}", printed[0])


def _interim_conditions(sight: Sight) -> Iterator[Reading]:
    return (_condition(sight, name) for name in ("SuccessCriteriaMet", "FailureTarget"))


def _generations(sight: Sight) -> Iterator[Reading]:
    yield from (_field(sight, path) for path in [("metadata", "generation"), ("status", "observedGeneration")])
    for each in sight.now.status.conditions:
        if each.observed_generation:
            yield _condition(sight, each.type, "observedGeneration")


def _failure_text(sight: Sight) -> Iterator[Reading]:
    blamed = sight.now.status.failed_conditions
    return (_condition(sight, each.type, key) for each in blamed for key in ("reason", "message"))


def _stale_block(sight: Sight) -> Iterator[Reading]:
    for each in sight.now.status.conditions:
        if each.blames_a_quota:
            yield from (_condition(sight, each.type, key) for key in ("status", "reason"))


def _frozen_fields(sight: Sight) -> Iterator[Reading]:
    for key in re.findall(r"\bstatus\.(\w+)", sight.violation.message):
        path = ("status", key)
        command, value = _lookup(f"{{{json_path(path)}}}"), as_printed(value_at(sight.raw, path))
        if value_at(sight._replace(at=sight.violation.entry - 1).raw, path) is None:
            yield _is_there(f"status.{key} is set", command, value)
        else:
            yield Reading(f"status.{key}", command, value, must_change=True)


def _events(sight: Sight, *, of_success_as_warning: bool = False) -> Iterator[Reading]:
    """Those that announce what the status does not say."""
    for at, event in sight.job.notices:
        outcome = sight.reader.event_outcome(event) if at <= sight.at else None
        is_warning = outcome == "succeeded" and event.get("type") == "Warning"
        if is_warning if of_success_as_warning else outcome and outcome not in sight.now.status.outcomes:
            chosen = f"reason={word(event['reason'])},type={word(str(event.get('type')))}"
            command = f'k get events --field-selector "involvedObject.name=${{job#*/}},{chosen}" -o name'
            yield _is_there(f"the job has an Event with {chosen}", command, True)


def _untrue_events(sight: Sight) -> list[Reading]:
    if not (found := list(_events(sight))) and sight.at == sight.violation.entry:
        raise NoReproducer(_BY_WORDING)  # it agrees with the verdict, and names a wrong cause
    return found


def _pods(*, only_live: bool, of_replica: bool = True) -> Probe:
    """Those that are being deleted do not count."""

    def probe(sight: Sight) -> Iterator[Reading]:
        one = sight.pod if of_replica else None
        pods = [each for each in sight.now.expected.pods.values() if one is None or each.replica == one.replica]
        count = sum(not (each.is_gone or each.status.deleting or (only_live and each.status.ended)) for each in pods)
        what = f"{'Pending or Running pods' if only_live else 'pods'} of {one.replica if one else 'the job'}"
        phases = shlex.quote(LIVE if only_live else f"{LIVE}|Succeeded|Failed")
        yield Reading(what, f"count_pods {sight.stage.selector(sight.job, one)} {phases}", str(count))

    return probe


def _named_pod(sight: Sight) -> PodLife:
    if sight.pod is None:
        raise NoReproducer("the history does not name the pod")
    return sight.pod


def _same_pod(sight: Sight) -> Iterator[Reading]:
    pod = _named_pod(sight)
    selector = sight.stage.selector(sight.job, pod)
    command = f"k get pods -l {selector} -o jsonpath='{{.items[*].metadata.uid}}'"
    is_kept = pod.uid in sight.now.expected.pods and (pod.deleting_at or sight.at + 1) > sight.at
    yield Reading(f"the uid of the pod of {pod.replica}", command, pod.uid * is_kept, must_change=True)


def _pod_fields(templates: dict[str, str], is_set: Callable[[PodLife], Iterable[object]]) -> Probe:
    def probe(sight: Sight) -> Iterator[Reading]:
        pod = _named_pod(sight)
        selector = sight.stage.selector(sight.job, pod)
        for (what, template), value in zip(templates.items(), is_set(pod), strict=True):
            # An index that is out of range is an error, so a missing pod does not pass for a missing field.
            command = f"k get pods -l {selector} -o jsonpath={shlex.quote(f'{{.items[0]{template}}}')}"
            yield _is_there(f"the pod of {pod.replica} has {what}", command, value)

    return probe


def _restart_policy(sight: Sight) -> Iterator[Reading]:
    pod = _named_pod(sight)
    command = f"k get pods -l {sight.stage.selector(sight.job, pod)} -o jsonpath='{{.items[0].spec.restartPolicy}}'"
    yield Reading(f"spec.restartPolicy of the pod of {pod.replica}", command, as_printed(pod.spec.get("restartPolicy")))


def _placement(pod: PodLife) -> list[bool]:
    has_selector = ADMISSION_SELECTOR.items() <= (pod.spec.get("nodeSelector") or {}).items()
    return [has_selector, ADMISSION_TOLERATION in (pod.spec.get("tolerations") or [])]


def _job_exists(sight: Sight) -> Iterator[Reading]:
    is_gone = sight.job.deleted and sight.job.deleted.at <= sight.at
    yield _is_there("the job exists", 'k get "$job" --ignore-not-found -o name', not is_gone)


_VERDICT = _states(*OUTCOMES)
_ENDED = _counts("succeeded", "failed")
_ACTIVE = _counts("active")
_RUNNING = _states("running", "restarting")
_LIVE_PODS = _pods(only_live=True)
_ALL_PODS = _pods(only_live=False)
_PLACEMENT = {
    "the node selector": ".spec" + json_path(("nodeSelector", *ADMISSION_SELECTOR)),
    "the toleration": f'.spec.tolerations[?(@.key=="{ADMISSION_TOLERATION["key"]}")]',
}
_CONTROLLER = {"a controller": ".metadata.ownerReferences[?(@.controller==true)]"}

_BY_WORDING = "it turns on the wording of a message, which a script cannot judge"
_OF_EACH_WORKER = "the profile works the counts out from an entry for each worker, which kubectl cannot"
_BY_CLOCK = "it lies in how two times compare, which a portable shell cannot work out"
_LEDGER = "it shows in how a framework hands out tasks to its workers, and not in any Kubernetes object"

# A text says why `kubectl` cannot show it. Most rows read the verdict too, since a finished job owes other things.
SYMPTOMS: dict[str, tuple[Probe, ...] | str] = {
    "success-needs-finished-work": (_states("succeeded"),),
    "fatal-failure-forbids-success": (_states("succeeded"),),
    "evicted-work-is-not-success": (_states("succeeded"),),
    "deleted-work-is-not-success": (_states("succeeded"),),
    "failure-needs-a-cause": (_states("failed"),),
    "timely-work-beats-the-deadline": (_states("failed"),),
    "operator-survives": "it shows in the operator's own process, and not in the job",
    "reaches-a-verdict": (_VERDICT,),
    "replicas-are-started": (_VERDICT, _LIVE_PODS),
    "hosted-work-is-submitted": HOSTED,
    "lost-pod-is-handled": (_VERDICT, _LIVE_PODS),
    "resize-is-followed": (_VERDICT, _LIVE_PODS),
    "parallelism-is-kept": (_pods(only_live=True, of_replica=False),),
    "pods-follow-the-spec": (_LIVE_PODS,),
    "pods-have-a-controller": (_pod_fields(_CONTROLLER, lambda pod: [pod.owner]),),
    "running-pods-are-left-alone": (_same_pod,),
    "counts-are-kept": (_VERDICT, _ENDED),
    "progress-is-counted": (_VERDICT, _ENDED),
    "exits-are-counted": (_VERDICT, _ENDED),
    "counts-are-not-inflated": (_VERDICT, _ENDED, _ACTIVE),
    "replica-counts-once": (_VERDICT, _ENDED),
    "counts-are-not-negative": (_ENDED, _ACTIVE),
    "live-pods-are-not-counted-succeeded": (_VERDICT, _counts("succeeded")),
    "active-returns-to-zero": (_VERDICT, _ACTIVE, _LIVE_PODS),
    "ready-and-terminating-counts-are-true": (_VERDICT, _beside_active("ready", "terminating"), _LIVE_PODS),
    "listed-indexes-are-true": (_beside_active("completedIndexes", "failedIndexes"),),
    "finished-work-is-not-rerun": (_LIVE_PODS,),
    "lost-work-is-not-rerun": (_LIVE_PODS,),
    "one-pod-per-replica": (_LIVE_PODS,),
    "hosted-work-is-submitted-once": HOSTED,
    "work-outlives-its-submitter": HOSTED,
    "finished-job-starts-no-pods": (_LIVE_PODS,),
    "dependencies-come-first": (_ALL_PODS,),
    "nothing-follows-a-failure": (_ALL_PODS,),
    "each-workers-state-is-true": _OF_EACH_WORKER,
    "exit-handler-runs-last": (_VERDICT, _ALL_PODS),
    "cancelled-job-ends": (_VERDICT, _LIVE_PODS),
    "cancelled-job-is-no-success": (_states("succeeded"),),
    "verdicts-exclude-each-other": (_VERDICT,),
    "created-comes-first": (_conditions,),
    "verdict-comes-last": (_conditions,),
    "conditions-keep-their-order": (_conditions,),
    "condition-types-are-unique": (_conditions,),
    "conditions-follow-the-conventions": _BY_WORDING,
    "finished-job-is-not-running": (_VERDICT, _RUNNING),
    "state-field-agrees": (_conditions, _other_state_fields),
    "printed-state-agrees": (_VERDICT, _states("running", "suspended"), _column),
    "interim-conditions-are-true": (_VERDICT, _interim_conditions),
    "observed-generation-is-true": (_generations,),
    "failure-names-its-cause": (_failure_text,),
    "verdict-is-final": (_VERDICT,),
    "completion-time-is-final": (_time("completion_time", must_change=True),),
    "finished-status-is-frozen": (_frozen_fields,),
    "events-agree-with-the-verdict": (_VERDICT, _untrue_events),
    "success-is-no-warning": (partial(_events, of_success_as_warning=True),),
    "final-failure-is-not-retried": (_LIVE_PODS,),
    "retryable-failure-is-retried": (_VERDICT, _LIVE_PODS),
    "restart-in-place-keeps-the-pod": (_restart_policy,),
    "retries-are-not-cut-short": (_states("failed"),),
    "retries-stop-at-the-limit": (_VERDICT, _LIVE_PODS),
    "cleanup-removes-pods": (_VERDICT, _ALL_PODS),
    "cleanup-keeps-pods": (_ALL_PODS,),
    "deleted-job-leaves-no-pods": (_job_exists, _ALL_PODS),
    "finalizers-come-off": (_job_exists, _ALL_PODS),
    "running-is-reported": (_VERDICT, _RUNNING),
    "creation-is-reported": (_states("created"),),
    "active-counts-are-true": (_VERDICT, _ACTIVE, _LIVE_PODS),
    "running-needs-a-started-pod": (_states("running"),),
    "running-ends-with-the-last-pod": (_states("running"),),
    "stopped-pod-is-not-active": (_VERDICT, _ACTIVE, _LIVE_PODS),
    "suspension-needs-a-request": (_states("suspended"),),
    "restart-needs-a-cause": (_states("restarting"),),
    "suspension-is-reported": (_VERDICT, _states("suspended", "running")),
    "suspended-job-runs-no-pods": (_LIVE_PODS,),
    "resumption-is-reported": (_states("suspended"),),
    "terminating-pod-is-not-active": (_VERDICT, _ACTIVE, _LIVE_PODS),
    "verdict-waits-for-terminating-pods": (_VERDICT,),
    "start-time-is-set": (_time("start_time"),),
    "start-time-is-stable": (_time("start_time", must_change=True),),
    "completion-time-is-set": (_VERDICT, _time("completion_time")),
    "times-run-forwards": _BY_CLOCK,
    "completion-time-marks-the-end": _BY_CLOCK,
    "times-are-not-in-the-future": _BY_CLOCK,
    "start-time-waits-for-resumption": (_time("start_time"),),
    "transition-time-follows-its-cause": _BY_CLOCK,
    "transition-time-marks-the-change": _BY_CLOCK,
    "deadline-is-enforced": (_VERDICT,),
    "ttl-is-enforced": (_job_exists, _VERDICT),
    "ttl-is-not-early": (_job_exists,),
    "blocked-job-says-why": _BY_WORDING,
    "blocked-reason-is-in-status": _BY_WORDING,
    "invalid-job-says-why": _BY_WORDING,
    "block-is-withdrawn": (_stale_block,),
    "active-while-pods-run": (_queue("active", "finished"), _LIVE_PODS),
    "inactive-once-suspended": (_queue("active"),),
    "finished-means-never-again": (_VERDICT, _queue("finished"), _LIVE_PODS),
    "pods-ready-is-true": (_queue("pods_ready"),),
    "placement-reaches-the-pods": (_pod_fields(_PLACEMENT, _placement),),
    "pods-stay-within-the-quota": UNDER_KUEUE,
    "queue-keeps-to-its-quota": UNDER_KUEUE,
    "admitted-job-is-resumed": UNDER_KUEUE,
    "quota-is-given-back": UNDER_KUEUE,
    "queue-learns-of-ready-pods": UNDER_KUEUE,
    "failed-batch-fails-its-task": _LEDGER,
    "worker-stops-failed-task": _LEDGER,
    "failed-task-is-handed-out-again": _LEDGER,
    "dead-workers-task-is-handed-out-again": _LEDGER,
    "success-needs-every-record": _LEDGER,
}
