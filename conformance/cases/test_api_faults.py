from typing import get_args

from conformance.api import (
    Action,
    Effect,
    Feature,
    Goal,
    JobRequest,
    Outcome,
    Premise,
    Requirement,
    Trial,
    Variant,
    Watched,
    WatchExpiry,
    WatchHold,
    WriteFault,
    WriteHold,
    case,
    injecting,
)
from conformance.cases.common import EACH_OUTCOME, bring_about, run_to

STARTS_ONCE = ("one-pod-per-replica", "replicas-are-started", "failure-needs-a-cause")
REFUSALS: tuple[Effect, ...] = ("lose-reply", "error", "throttle")


def _at_first_pod(effect: Effect) -> Variant:
    return Variant(faults=[WriteFault(effect, of="child")], effect=effect)


@case(*STARTS_ONCE, faults=[WatchHold("pods")], premise=[Premise.WORK_SUCCEEDED])
def test_stale_pods(trial: Trial) -> None:
    """An operator that does not yet see the pods that it created neither repeats them nor misses them."""
    with injecting(trial) as faults:
        faults.hold("pods")
        job = trial.submit()
        faults.await_idle()
        faults.release()
        run_to(job, "succeeded")


@case(
    "finished-work-is-not-rerun",
    "counts-are-not-inflated",
    "counts-are-kept",
    needs=[Feature.STALE_STATUS],
    faults=[WatchHold("job")],
    job=JobRequest(workers=3),
    premise=[Premise.WORK_SUCCEEDED],
)
def test_stale_job(trial: Trial) -> None:
    """An operator that does not yet see its own status writes counts each exit once."""
    with injecting(trial) as faults:
        job = trial.submit()
        job.wait_until_running()
        worker = job.spare_worker if job.has_spare_worker else job.workers[0]
        faults.hold("job")
        worker.exit(0)
        faults.await_idle()
        if Feature.POD_COLLECTION in trial.contract.features and job.has_spare_worker:
            worker.remove_pod()
            faults.await_idle()
        faults.release()
        job.succeeds()


@case(
    "reaches-a-verdict",
    premise=[Premise.REPLICA_FAILED],
    variants={
        watched: Variant(faults=[WatchHold(watched), WatchExpiry(watched)], watched=watched)
        for watched in get_args(Watched)
    },
)
def test_watch_expires(trial: Trial, watched: Watched) -> None:
    """An operator whose watch ends with 410 Gone finds what it missed."""
    with injecting(trial) as faults:
        job = trial.submit()
        job.wait_until_running()
        faults.hold(watched)
        bring_about(job, "failed")
        faults.expire(watched)
        job.ends("failed")


@case(
    "reaches-a-verdict",
    "exits-are-counted",
    job=JobRequest(workers=1),
    faults=[WriteFault("conflict", of="job")],
    variants=EACH_OUTCOME,
)
def test_status_conflict(trial: Trial, outcome: Outcome) -> None:
    """A status write that meets 409 Conflict is made again."""
    with injecting(trial) as faults:
        job = trial.submit()
        job.wait_until_running()
        faults.arm("conflict", of="job")
        run_to(job, outcome)
        faults.must_have_struck()


@case(
    *STARTS_ONCE,
    premise=[Premise.WORK_SUCCEEDED],
    variants={effect: _at_first_pod(effect) for effect in REFUSALS},
)
def test_pod_creation_goes_wrong(trial: Trial, effect: Effect) -> None:
    """Whether or not a failed request did create the pod, its replica ends up with exactly one."""
    with injecting(trial) as faults:
        faults.arm(effect, of="child")
        job = trial.submit()
        job.gets_pods(extra_seconds=trial.timeouts.backoff)
        run_to(job, "succeeded")
        faults.must_have_struck()


@case(
    *STARTS_ONCE,
    job=JobRequest(workers=1),
    premise=[Premise.WORK_SUCCEEDED],
    variants={
        "before-the-first-pod": _at_first_pod("crash-before"),
        "between-pods-and-status": _at_first_pod("crash-after"),
    },
)
def test_crash_while_starting_job(trial: Trial, effect: Effect) -> None:
    """An operator that is killed halfway through starting a job finishes starting it."""
    with injecting(trial) as faults:
        faults.arm(effect, of="child")
        job = trial.submit()
        faults.await_idle(or_strike=True)
        run_to(job, "succeeded")
        faults.must_have_struck()


@case(
    "completion-time-is-set",
    "exits-are-counted",
    "reaches-a-verdict",
    faults=[WriteFault("crash-after", of="job")],
    job=JobRequest(workers=1),
    premise=[Premise.WORK_SUCCEEDED],
)
def test_crash_while_ending_job(trial: Trial) -> None:
    """An operator that is killed after its first write about the last exit finishes the report."""
    with injecting(trial) as faults:
        job = trial.submit()
        job.wait_until_running()
        faults.await_idle()
        faults.arm("crash-after", of="job")
        job.finish_work()
        faults.await_idle(or_strike=True)
        job.ends("succeeded")
        faults.must_have_struck()


@case(
    "reaches-a-verdict",
    "exits-are-counted",
    "fatal-failure-forbids-success",
    faults=[WriteHold("job")],
    applies=[Requirement.SECOND_WORKER, Requirement.LAST_WORKER_IS_SPARE],
    premise=[Premise.REPLICA_FAILED],
    variants={"of-a-failure": Variant(codes=(1, 0)), "of-a-success": Variant(codes=(0, 1))},
)
def test_status_lands_late(trial: Trial, codes: tuple[int, int]) -> None:
    """A write about one worker's exit lands after another has ended the other way. The job fails."""
    with injecting(trial) as faults:
        job = trial.submit()
        job.wait_until_running()
        faults.await_idle()
        with trial.during(WriteHold("job")):
            job.fatal_workers[-1].exit(codes[0])
            faults.await_held_write()
            job.fatal_workers[0].exit_if_live(codes[1])
        job.ends("failed")


@case(
    "suspended-job-runs-no-pods",
    "one-pod-per-replica",
    needs=[Feature.SUSPEND],
    faults=[WriteHold("child")],
    job=JobRequest(suspend=False),
    premise=[Action.SUSPEND, Premise.WORK_SUCCEEDED],
)
def test_pod_lands_in_a_suspension(trial: Trial) -> None:
    """A pod whose creation lands after its job was suspended is stopped, and is no failure."""
    with injecting(trial) as faults:
        with trial.during(WriteHold("child")):
            job = trial.submit()
            faults.await_held_write()
            job.suspend()
        faults.await_idle()
        job.is_suspended()
        job.resume()
        job.is_resumed()
        job.succeeds()


@case(
    "deleted-job-leaves-no-pods", needs=[Feature.NAME_REUSE], faults=[WriteHold("child")], premise=[Action.DELETE_JOB]
)
def test_pod_lands_after_its_job(trial: Trial) -> None:
    """A pod whose creation lands after its job was deleted goes too, whatever finalizer it came with."""
    with injecting(trial) as faults:
        with trial.during(WriteHold("child")):
            job = trial.submit()
            faults.await_held_write()
            job.ask_for_deletion()
        faults.await_idle()
        job.await_deletion()
        job.expect(Goal.PODS_GONE, extra_seconds=trial.timeouts.backoff)
