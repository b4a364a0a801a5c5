"""Every option of a job with every disturbance, and with every other option."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from itertools import combinations
from typing import NamedTuple

from conformance.api import (
    Action,
    Company,
    Feature,
    Job,
    JobRequest,
    Premise,
    Requirement,
    Trial,
    Variant,
    Watched,
    case,
    injecting,
)
from conformance.cases.feature_uses import USES, Use

OUTCOME = ("reaches-a-verdict", "failure-needs-a-cause", "success-needs-finished-work", "finished-work-is-not-rerun")
Moment = Callable[[Job], AbstractContextManager[None]]  # wraps the moment that matters


class Disturbance(NamedTuple):
    play: Callable[[Trial, Use], None]
    premise: tuple[Premise | Action, ...]
    needs: tuple[Feature, ...] = ()
    company: Company = Company.SHARED


def start(trial: Trial, *uses: Use) -> Job:
    if trial.company is not Company.SHARED and any(use.has_timer for use in uses):
        trial.await_company()
    job = trial.submit()
    job.wait_until_running()
    return job


def play_around(trial: Trial, use: Use, moment: Moment) -> None:
    job = start(trial, use)
    use.prepare(job)
    with moment(job):
        use.act(job)
    use.follow(job)
    use.finish(job)


def restart(trial: Trial, use: Use) -> None:
    @contextmanager
    def just_before(_: Job) -> Iterator[None]:
        trial.restart_operator()
        yield

    play_around(trial, use, just_before)


def outage(trial: Trial, use: Use) -> None:
    play_around(trial, use, lambda _: trial.operator_down())


def failed_write(trial: Trial, use: Use) -> None:
    with injecting(trial) as faults:

        @contextmanager
        def first_writes_fail(_: Job) -> Iterator[None]:
            faults.arm("error", of="job")
            faults.arm("error", of="child")
            yield

        play_around(trial, use, first_writes_fail)
        faults.must_have_struck()


def stale_cache(watched: Watched, trial: Trial, use: Use) -> None:
    with injecting(trial) as faults:

        @contextmanager
        def held(_: Job) -> Iterator[None]:
            faults.hold(watched)
            yield
            faults.await_idle()
            faults.release()

        play_around(trial, use, held)


def collection(trial: Trial, use: Use) -> None:
    job = start(trial, use)
    if job.has_spare_worker:
        job.spare_worker.exit(0)
    for stage in (use.prepare, use.act, use.follow):
        job.collect_finished_pods()
        stage(job)
    job.collect_finished_pods()
    use.finish(job)


DISTURBANCES = {
    "restart": Disturbance(restart, (Action.OPERATOR_STOPPED, Action.START_OPERATOR), company=Company.SIGTERM),
    "outage": Disturbance(outage, (Action.OPERATOR_STOPPED,), company=Company.SIGKILL),
    "failed-write": Disturbance(failed_write, (Action.ARM_FAULT, Action.FAULT), (Feature.API_FAULTS,)),
    "stale-pods": Disturbance(
        partial(stale_cache, "pods"), (Action.HOLD_WATCH,), (Feature.API_FAULTS,), Company.STALE_PODS
    ),
    "stale-job": Disturbance(
        partial(stale_cache, "job"), (Action.HOLD_WATCH,), (Feature.API_FAULTS, Feature.STALE_STATUS), Company.STALE_JOB
    ),
    "collection": Disturbance(collection, (Premise.POD_COLLECTED,), (Feature.POD_COLLECTION,)),
}


@case(
    *OUTCOME,
    slow=True,
    variants={
        f"{option}-{name}": Variant(
            use.feature,
            *each.needs,
            job=use.job,
            applies=[Requirement.SPARE_WORKER] * (each.play is collection and not use.finishes_a_pod),
            premise=[*use.premise, *each.premise],
            company=each.company,
            use=use,
            play=each.play,
        )
        for option, use in USES.items()
        for name, each in DISTURBANCES.items()
    },
)
def test_feature_is_disturbed(trial: Trial, use: type[Use], play: Callable[[Trial, Use], None]) -> None:
    """An option keeps its promise through a restart, an outage, a failed write, a stale cache or lost pods."""
    play(trial, use(trial))


@case(
    *OUTCOME,
    slow=True,
    variants={
        f"{one}-{other}": Variant(
            USES[one].feature,
            USES[other].feature,
            job=USES[one].job | USES[other].job,
            premise=[*USES[one].premise, *USES[other].premise],
            first=USES[one],
            second=USES[other],
        )
        for one, other in combinations(USES, 2)
        if (one, other) != ("cleanup-running", "cleanup-all")
    },
)
def test_two_features(trial: Trial, first: type[Use], second: type[Use]) -> None:
    """A job that has used one option still gets what another promises."""
    one, other = first(trial), second(trial)
    job = start(trial, one, other)
    for stage in (one.act, one.follow, other.prepare, other.act, other.follow, other.finish):
        stage(job)


@case(
    "resize-is-followed",
    "suspended-job-runs-no-pods",
    needs=[Feature.SUSPEND, Feature.RESIZE],
    job=JobRequest(suspend=False),
    premise=[Action.SUSPEND, Action.RESIZE, Action.RESUME],
)
def test_resized_while_suspended(trial: Trial) -> None:
    """A suspended job starts nothing when it is resized, and resumes at its new size."""
    suspension, resize = USES["suspend"](trial), USES["resize"](trial)
    job = start(trial, suspension, resize)
    suspension.act(job)
    job.is_suspended()
    resize.act(job)
    trial.await_catching_up(job)
    suspension.follow(job)
    job.succeeds()
