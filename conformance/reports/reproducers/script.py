"""Put a violation's script together: the jobs, the steps that led to it, and a look at what is wrong."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeGuard

from conformance.expected.trace import JobTrace, Trace
from conformance.model.history import JOB_LABEL, Action, Entry, History, Observation, Step, Submission
from conformance.model.premise import Premise
from conformance.model.text import printable
from conformance.model.verdict import Violation
from conformance.profiles.profile import Profile
from conformance.profiles.schema import DeploymentName
from conformance.reports.reproducers.shell import HOSTED, NoReproducer, comment, fed, functions_for
from conformance.reports.reproducers.stage import Stage
from conformance.reports.reproducers.steps import COMMANDS, SECONDS_TO_LEAD, Turn, does_nothing
from conformance.reports.reproducers.stock_jobs import STOCK_IMAGE, StockJobs
from conformance.reports.reproducers.symptoms import SYMPTOMS, Probe, Reading, Sight
from conformance.reports.reproducers.waits import SECONDS_TO_SETTLE, Waits
from conformance.reports.timeline import describe_step

SHOWN, NOT_SHOWN, GAVE_UP = 1, 0, 2  # a script's exit statuses
CONSENT = "STOP_OPERATOR"  # the variable without which no script stops the operator
A_BUG = "the suite failed to write it, which is a bug in the suite"
# A case is through its steps within a timer of 2 s. A script needs time for real pods and for its pauses.
_SPARE_SECONDS = 20
_SECONDS_FOR_A_STEP = 5
_FLEETING = "it is wrong only for a moment, which kubectl would miss"


@dataclass(frozen=True)
class Reproducer:
    script: str = ""
    why_none: str = ""  # follows the word "because"
    stops_operator: bool = False
    wrong: tuple[Reading, ...] = ()  # what it looks for


def reproducer(
    history: History, trace: Trace, violation: Violation, profile: Profile, deployment: DeploymentName | None
) -> Reproducer:
    """`profile` must hold no secret. `deployment` is the operator's, if it is not the one that the profile names."""
    try:
        return _reproducer(history, trace, violation, profile, deployment or profile.document.install.deployment)
    except NoReproducer as reason:
        return Reproducer(why_none=str(reason))
    except Exception as error:  # the finding is worth more than its script
        return Reproducer(why_none=f"{A_BUG}: {error!r}")


def _reproducer(
    history: History, trace: Trace, violation: Violation, profile: Profile, deployment: DeploymentName | None
) -> Reproducer:
    probes = SYMPTOMS.get(violation.rule, "the rule is not one of the suite's, so nothing says which fields show it")
    if isinstance(probes, str):
        raise NoReproducer(probes)
    _require_plain_pods(profile)
    steps = list(_steps(history, trace, violation.entry))
    outages = sum(isinstance(entry, Step) and entry.action is Action.STOP_OPERATOR for _, entry in steps)
    longer_by = _SPARE_SECONDS + _SECONDS_FOR_A_STEP * len(steps) + 2 * SECONDS_TO_LEAD * outages
    stage = Stage(history, trace, StockJobs(profile, longer_by), deployment, violation.rule)
    sight = Sight(stage, _job_of(violation, trace), violation, violation.entry)
    sight = sight._replace(at=_at_rest(sight))
    wrong = _lasting_readings(sight, probes, steps[-1])

    waits = Waits(stage)
    for at, entry in steps:
        waits.before_step(at)
        if at == steps[-1][0]:
            _remember(sight, wrong)
        _take(stage, at, entry)
    waits.before_looking(violation.entry, sight.at, sight.pod)
    _look(sight, wrong)
    script = "\n".join([*_opening(stage, violation), *stage.lines]) + "\n"
    if printable(script) != script:
        raise NoReproducer("a name or a value in it has characters that a terminal would act on")
    return Reproducer(script, stops_operator=stage.stops_operator, wrong=tuple(wrong))


def _require_plain_pods(profile: Profile) -> None:
    workload = profile.document.workload
    if workload.api or workload.submitter:
        raise NoReproducer(HOSTED)
    if workload.creates:
        raise NoReproducer("the job's own program creates some of its pods, which that of a stock image does not")


def _is_step(entry: Entry, trace: Trace) -> TypeGuard[Submission | Step]:
    """Those of canary jobs do not count."""
    judged = (None, *(job.submission.job for job in trace.judged_jobs))
    return isinstance(entry, Submission | Step) and entry.job in judged


def _steps(history: History, trace: Trace, end: int) -> Iterator[tuple[int, Submission | Step]]:
    for at, entry in enumerate(history.entries[: end + 1]):
        if _is_step(entry, trace):
            commands = COMMANDS[entry.action] if isinstance(entry, Step) else None
            if isinstance(commands, str):
                raise NoReproducer(commands)
            if commands is not does_nothing:
                yield at, entry


def _job_of(violation: Violation, trace: Trace) -> JobTrace:
    jobs = trace.judged_jobs
    jobs = [job for job in jobs if job.moment_at(violation.entry).at == violation.entry] or jobs
    if len(jobs) != 1:
        raise NoReproducer("the history does not say which of its jobs is at fault")
    return jobs[0]


def _at_rest(sight: Sight) -> int:
    """The entry that stands for the moment at which the script looks. A wait that timed out is that itself."""
    entries, at = sight.stage.history.entries, sight.at
    if not isinstance(entries[at], Observation):
        return at
    until = entries[at].seconds + SECONDS_TO_SETTLE
    # The script's TTL is longer, so its job is still there.
    expiry = sight.job.deleted.at if sight.job.deleted and sight.job.shape.options.ttl else None
    for later, entry in enumerate(entries[at + 1 :], at + 1):
        if _is_step(entry, sight.stage.trace) or later == expiry or entry.seconds > until:
            return later - 1
    return len(entries) - 1


def _lasting_readings(
    sight: Sight, probes: tuple[Probe, ...], last_step: tuple[int, Submission | Step]
) -> list[Reading]:
    """A value that does not stay wrong may be right by the time that the script looks."""

    def read(at: int) -> list[Reading]:
        return list(dict.fromkeys(each for probe in probes for each in probe(sight._replace(at=at))))

    first, wrong = read(sight.violation.entry), read(sight.at)
    if not any(probes[-1](sight)):  # the others only give its setting
        raise NoReproducer(_FLEETING)
    if any(each.must_change for each in wrong):
        at, step = last_step
        is_edit = isinstance(step, Submission) or step.shape is not None
        if is_edit or any(not old.value or old in first for old in read(at) if old.must_change):
            raise NoReproducer("the value is changed at a moment that no step marks")
    elif first != wrong:
        raise NoReproducer(_FLEETING)
    return wrong


def _take(stage: Stage, at: int, entry: Submission | Step) -> None:
    job = stage.trace.judged_jobs[0] if entry.job is None else stage.trace.jobs[entry.job]
    stage.run("")
    if isinstance(entry, Submission):
        stage.shapes[entry.job] = entry.shape
        stage.enter(job)
        *companions, manifest = stage.jobs.documents(stage.submission(job), entry.shape)
        stage.run(*(fed(f"provide {shlex.quote(str(each.get('kind')))}", each) for each in companions))
        stage.run(fed("k create -f -", manifest))
    elif not isinstance(commands := COMMANDS[entry.action], str):
        text = describe_step(entry.model_copy(update={"detail": None}) if entry.job is None else entry)
        stage.run(comment(f"{text[:1].upper()}{text[1:]}."))
        stage.enter(job)
        stage.run(*commands(Turn(stage, at, entry, job)))


def _remember(sight: Sight, wrong: list[Reading]) -> None:
    if earlier := [f"earlier{number}=$({each.command})" for number, each in enumerate(wrong, 1) if each.must_change]:
        sight.stage.enter(sight.job)
        sight.stage.run(f"job={sight.stage.reference(sight.job)}", *earlier)


def _look(sight: Sight, wrong: list[Reading]) -> None:
    stage = sight.stage
    stage.run("", comment("What the job says now."))
    stage.enter(sight.job)
    lines = ["k get \"$job\" --ignore-not-found -o yaml | sed -n '/^status:/,$p'", "k get pods"]
    for number, each in enumerate(wrong, 1):
        test, value = (
            ("has_changed", f'"$earlier{number}"') if each.must_change else ("compare", shlex.quote(each.value))
        )
        lines.append(f"{test} {shlex.quote(each.what)} {value} {each.command}")
    jobs = _treated_alike(sight)
    if jobs[1:] and not any(each.must_change or JOB_LABEL in each.command for each in wrong):
        stage.run(comment("These had the same steps. A race may show in any one of them."))
        stage.run(f"for job in {' '.join(map(stage.reference, jobs))}; do")
        stage.run(*(f"  {line}" for line in ['echo "$job"; same=yes', *lines, "[ $same = no ] || break"]), "done")
    else:
        stage.run(f"job={stage.reference(sight.job)} same=yes", *lines)
    stage.run(
        f"if [ $same = yes ]; then echo 'The defect shows.'; status={SHOWN}; "
        f"else echo 'The defect does not show.'; status={NOT_SHOWN}; fi"
    )


def _treated_alike(sight: Sight) -> list[JobTrace]:
    """The violation's job, and each other in its namespace that had the same spec and the same steps."""

    def treatment(job: JobTrace) -> list[object]:
        steps = (each.step for each in job.steps if each.at <= sight.violation.entry)
        done = [each.model_dump(exclude={"seconds", "job", "pod", "detail"}) for each in steps]
        return [job.submission.namespace, job.submission.shape, done]

    if Premise.SECOND_JOB in sight.stage.history.header.premise:  # they differ by their names or their order
        return [sight.job]
    submitted = (job for job in sight.stage.trace.judged_jobs if job.submission.job in sight.stage.shapes)
    return [job for job in submitted if treatment(job) == treatment(sight.job)]


def _opening(stage: Stage, violation: Violation) -> Iterator[str]:
    yield "#!/bin/sh"
    yield comment(violation.message)
    yield comment(f"Needs kubectl, a cluster that has the operator, and the image {STOCK_IMAGE}.")
    yield comment(f"Exits with {SHOWN} if the defect shows, {NOT_SHOWN} if not, and {GAVE_UP} if a step fails.")
    if any(shape.options.deadline or shape.options.ttl for shape in stage.shapes.values()):
        yield comment(
            f"The job's deadline or TTL is {stage.jobs.longer_by} s longer than reported, to fit the steps in."
        )
    if stage.stops_operator:
        warning = f"This stops the operator for a while, for every job in the cluster. Set {CONSENT}=yes to allow that."
        yield f"""[ "${{{CONSENT}:-}}" = yes ] || {{ echo '{warning}' >&2; exit {GAVE_UP}; }}"""
    yield "set -eu"
    yield ""
    yield from functions_for([*stage.lines, *stage.clean_up])
    yield ""
    # Before the trap, so that a namespace which is there already is never deleted.
    yield from (f"kubectl create namespace {namespace} || exit {GAVE_UP}" for namespace in stage.namespaces)
    yield "clean_up() {"
    yield from (f"  {line}" for line in dict.fromkeys(stage.clean_up))
    yield f"  kubectl delete namespace {' '.join(stage.namespaces)} --timeout=1m"
    yield "}"
    yield f"status={GAVE_UP}; trap 'set +eu; clean_up; exit $status' EXIT; trap exit HUP INT TERM"
