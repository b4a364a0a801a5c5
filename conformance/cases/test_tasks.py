from conformance.api import Feature, Ledger, NotApplicable, Premise, SetupError, Trial, Variant, WorkPlan, case

_NEEDS = [Feature.TASK_ACCOUNTING]
_BATCH = 4
_TASK = 3 * _BATCH


def _three_tasks(size: int = _TASK, **fault: int) -> WorkPlan:
    return WorkPlan.model_validate({"records": 3 * size, "task_size": size, "batch_size": _BATCH, **fault})


@case("success-needs-every-record", needs=_NEEDS, premise=[Premise.TASKS_RAN])
def test_all_batches_succeed(trial: Trial) -> None:
    """With no failure, the job succeeds once every record has been processed."""
    trial.run_tasks(_three_tasks())


@case(
    "failed-batch-fails-its-task",
    "failed-task-is-handed-out-again",
    "worker-stops-failed-task",
    needs=_NEEDS,
    premise=[Premise.TASKS_RAN],
    variants={
        "first": Variant(batch=1, task_size=_TASK),
        "middle": Variant(batch=2, task_size=_TASK),
        "last": Variant(batch=3, task_size=_TASK),
        "spanning": Variant(batch=3, task_size=_TASK - _BATCH // 2),
    },
)
def test_failed_batch_mid_task(trial: Trial, batch: int, task_size: int) -> None:
    """One mini-batch fails once. Its task, or both of its tasks, must stop, be reported failed and run again."""
    ledger = trial.run_tasks(_three_tasks(task_size, failing_batch=batch))
    struck = _offsets_of_failure(ledger)
    planned = {record % task_size for record in range((batch - 1) * _BATCH, batch * _BATCH)}
    if struck and struck != planned:
        if struck < planned and task_size % _BATCH:
            raise NotApplicable("The system ends a batch where its task ends, so no batch spans two tasks.")
        raise SetupError("The batch that failed was not where the case meant it: the driver kept other sizes.")


@case("failed-task-is-handed-out-again", "success-needs-every-record", needs=_NEEDS, premise=[Premise.TASKS_RAN])
def test_task_always_fails(trial: Trial) -> None:
    """A bad record fails the last batch of its task on every attempt. The job must fail."""
    trial.run_tasks(_three_tasks(bad_record=_TASK - 1))


@case("dead-workers-task-is-handed-out-again", "success-needs-every-record", needs=_NEEDS, premise=[Premise.TASKS_RAN])
def test_worker_killed_mid_task(trial: Trial) -> None:
    """A worker is killed in the middle batch of a task. Another must get that task, or the job must fail."""
    trial.run_tasks(_three_tasks(fatal_batch=2))


def _offsets_of_failure(ledger: Ledger) -> set[int]:
    """How far into its task each record of the first failed batch was."""
    return {
        record - attempt.assignment.start
        for attempt in ledger.attempts
        for share in attempt.shares
        if share.at == ledger.failed_at
        for record in share.records
    }
