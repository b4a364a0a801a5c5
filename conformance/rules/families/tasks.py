from conformance.expected.ledger import Ledger
from conformance.model.features import Feature
from conformance.model.ledger_text import name_records
from conformance.rules.rule import Family, Finding, Findings
from conformance.rules.sources import elasticdl_design, upstream_report

family = Family("Task accounting", "A mini-batch that failed, or never ran, does not count as finished work.")

_CLAIMED = (Feature.TASK_ACCOUNTING,)


def _had_a_failure(ledger: Ledger) -> bool:
    return ledger.failed_at is not None


@family.ledger_rule(
    "A task MUST NOT be reported done while one of its batches has failed and has not been made good.",
    reason="The master then strikes the task off. Every pod exits with 0, and the model never saw those records.",
    source=upstream_report(
        "sql-machine-learning/elasticdl",
        1241,
        "An open bug: a task is reported done although one of its batches failed.",
    ),
    binds=_CLAIMED,
    when=_had_a_failure,
)
def failed_batch_fails_its_task(ledger: Ledger) -> Findings:
    for attempt in ledger.attempts:
        for at, report in attempt.reports:
            if report.outcome == "done" and (failed := attempt.failed_before(at)):
                lost = ledger.lost(failed)
                loss = f" The job never processed {name_records(lost)}." if lost else ""
                yield Finding(at, f"{attempt} was reported done although {name_records(failed)} had failed.{loss}")


@family.ledger_rule(
    "After a batch has failed, a worker MUST NOT go on to further records of that task, unless a retry succeeds.",
    reason="The task has to run again, so what follows the failure is trained on twice, and the report comes late.",
    source=upstream_report(
        "sql-machine-learning/elasticdl", 1241, "An open bug: a worker goes on with a task after a batch has failed."
    ),
    binds=_CLAIMED,
    when=_had_a_failure,
)
def worker_stops_failed_task(ledger: Ledger) -> Findings:
    for attempt in ledger.attempts:
        begun: set[int] = set()
        for share in attempt.shares:
            failed, further = attempt.failed_before(share.at) - share.records, share.records - begun
            if failed and further:
                yield Finding(
                    share.at,
                    f"Worker {attempt.assignment.worker} went on to {name_records(further)} "
                    f"after {name_records(failed)} had failed in {attempt}.",
                )
            begun |= share.records


@family.ledger_rule(
    "A task that failed MUST be handed out again, or the job MUST fail.",
    reason="A master that drops a task, at once or when its retries run out, leaves a log line as the only trace.",
    source=elasticdl_design("The master puts a task that failed back on its to-do list."),
    binds=_CLAIMED,
    when=_had_a_failure,
)
def failed_task_is_handed_out_again(ledger: Ledger) -> Findings:
    if (at := ledger.succeeded_at) is None:
        return
    for attempt in ledger.attempts:
        claims = {report.outcome for _, report in attempt.reports}
        has_failed = "failed" in claims if claims else bool(attempt.failed_before(at))
        if has_failed and not attempt.orphaned and (abandoned := ledger.abandoned(attempt)):
            yield Finding(
                at,
                f"{attempt} failed and was not handed out again, and the job succeeded "
                f"without {name_records(abandoned)}.",
            )


@family.ledger_rule(
    "The unfinished tasks of a worker that died MUST be handed out again, or the job MUST fail.",
    reason="Elastic jobs run on machines that are taken away. Each preemption would cost a slice of the data.",
    source=elasticdl_design("The task of a worker that is pre-empted goes back on the to-do list."),
    binds=_CLAIMED,
    when=lambda ledger: ledger.dead,
)
def dead_workers_task_is_handed_out_again(ledger: Ledger) -> Findings:
    if (at := ledger.succeeded_at) is None:
        return
    for attempt in ledger.attempts:
        if attempt.orphaned and (abandoned := ledger.abandoned(attempt)):
            yield Finding(
                at,
                f"Worker {attempt.assignment.worker} died with {attempt}, which was not handed out again, "
                f"and the job succeeded without {name_records(abandoned)}.",
            )


@family.ledger_rule(
    "A job MUST NOT report success before every record has been processed successfully at least once.",
    reason="Success says that the model was trained on the data set, and nothing later can show that it was not.",
    source=elasticdl_design("The tasks cover the whole data set, and each is marked done only when it has succeeded."),
    binds=_CLAIMED,
    when=lambda ledger: ledger.attempts,
)
def success_needs_every_record(ledger: Ledger) -> Findings:
    if ledger.succeeded_at is not None and (lost := ledger.lost(range(ledger.plan.records))):
        yield Finding(
            ledger.succeeded_at,
            f"The job reported success, and never processed {name_records(lost)} "
            f"({len(lost)} of {ledger.plan.records}).",
        )
