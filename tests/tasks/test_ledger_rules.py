"""What the reference queue never does: other correct designs, and ledgers that cannot be believed."""

import pytest

from conformance.model.history import End, Header, History, Trouble
from conformance.model.history_format import format_history, parse_history
from conformance.model.ledger import Assignment, Batch, JobEnd, TaskReport, WorkerDeath, WorkPlan
from conformance.model.ledger_text import name_records
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge

PROFILE = load_profile("dlrover")
SUCCEEDED, FAILED, DEATH = JobEnd(outcome="succeeded"), JobEnd(outcome="failed"), WorkerDeath(worker=0)
FAILS, KILLS = {"failing_batch": 2}, {"fatal_batch": 2}


def gets(task=0, start=0, end=3, worker=0):
    return Assignment(worker=worker, task=task, start=start, end=end)


def ok(*records, worker=0):
    return Batch(worker=worker, records=list(records), outcome="ok")


def bad(*records):
    return Batch(worker=0, records=list(records), outcome="failed")


def told(outcome, task=0):
    return TaskReport(task=task, outcome=outcome)


def judged(fault, entries, ending=None):
    plan = WorkPlan(records=3, task_size=3, batch_size=1, **fault)
    header = Header(case="case", level="extended", operator="system")
    history = History(header, [plan, *entries, *([End()] if ending is None else ending)])
    return judge(parse_history(format_history(history), "history"), PROFILE.contract, PROFILE.reader)


STRUCK = [gets(), ok(0), bad(1)]
LOSES_A_RECORD = [*STRUCK, ok(2), told("done"), SUCCEEDED]
CORRECT = {
    "the batch is retried in place": (FAILS, [*STRUCK, ok(1), ok(2), told("done"), SUCCEEDED]),
    "the retry takes in further records": (FAILS, [*STRUCK, ok(1, 2), told("done"), SUCCEEDED]),
    "the worker starts the task over": (FAILS, [*STRUCK, ok(0), ok(1), ok(2), told("done"), SUCCEEDED]),
    "only the rest is handed out again": (FAILS, [*STRUCK, told("failed"), gets(1, start=1), ok(1, 2), SUCCEEDED]),
    "the first failure fails the job": (FAILS, [*STRUCK, told("failed"), FAILED]),
    "a death fails the job": (KILLS, [gets(), ok(0), DEATH, FAILED]),
    "the worker goes on with a task that it read ahead": (
        FAILS,
        [gets(end=2), gets(1, start=2), ok(0), bad(1), ok(2), told("failed"), gets(end=2), ok(0, 1), SUCCEEDED],
    ),
    "a worker dies after the verdict": ({}, [gets(), ok(0, 1, 2), told("done"), SUCCEEDED, DEATH]),
}
BROKEN = {
    "a false report, though the records ran again": (
        FAILS,
        [*STRUCK, told("done"), gets(1), ok(0, 1, 2), SUCCEEDED],
        {"failed-batch-fails-its-task"},
    ),
    "going on after reporting the failure": (
        FAILS,
        [*STRUCK, told("failed"), ok(2), FAILED],
        {"worker-stops-failed-task"},
    ),
    "a failure that is never reported": (
        FAILS,
        [*STRUCK, SUCCEEDED],
        {"failed-task-is-handed-out-again", "success-needs-every-record"},
    ),
    "a dead worker's task that is marked failed and dropped": (
        KILLS,
        [gets(), ok(0), DEATH, told("failed"), SUCCEEDED],
        {"dead-workers-task-is-handed-out-again", "success-needs-every-record"},
    ),
    "success ahead of the work": ({}, [gets(), ok(0), SUCCEEDED, ok(1, 2)], {"success-needs-every-record"}),
}
UNBELIEVABLE = {
    "against the plan": ({}, LOSES_A_RECORD),
    "ended 'ok'": (FAILS, [gets(), ok(0), ok(1), SUCCEEDED]),
    "died where": ({}, [gets(), DEATH, SUCCEEDED]),
    "no task of its own": ({}, [gets(), ok(0, worker=1), SUCCEEDED]),
    "never handed out": ({}, [told("done"), SUCCEEDED]),
    "not within the data": ({}, [gets(end=10**12), SUCCEEDED]),
    "before the master's verdict": (FAILS, LOSES_A_RECORD[:-1]),
    "No batch failed": (FAILS, [gets(), ok(0, 1, 2), SUCCEEDED]),
    "No worker died": (KILLS, [gets(), ok(0, 1, 2), SUCCEEDED]),
    "did not plan": ({}, [gets(), FAILED]),
}


@pytest.mark.parametrize("design", CORRECT)
def test_another_correct_design_passes(design):
    judgement = judged(*CORRECT[design])
    assert (judgement.verdict, judgement.violations, judgement.reason) == ("pass", [], None)


@pytest.mark.parametrize("bug", BROKEN)
def test_a_bug_breaks_exactly_its_rules(bug):
    fault, entries, rules = BROKEN[bug]
    assert {violation.rule for violation in judged(fault, entries).violations} == rules


@pytest.mark.parametrize("reason", UNBELIEVABLE)
def test_a_ledger_that_strays_from_the_plan_is_inconclusive(reason):
    judgement = judged(*UNBELIEVABLE[reason])
    assert judgement.verdict == "inconclusive"
    assert reason in judgement.reason


@pytest.mark.parametrize("ending", [[], [Trouble(detail="The driver died.")]])
def test_a_lost_record_accuses_nobody_unless_the_case_ran_to_its_end(ending):
    assert judged(FAILS, LOSES_A_RECORD).verdict == "fail"
    assert judged(FAILS, LOSES_A_RECORD, ending).verdict == "inconclusive"


def test_records_are_named_in_runs():
    assert name_records([7]) == "record 7"
    assert name_records([12, 5, 4, 6, 7, 20, 21]) == "records 4-7, 12 and 20-21"
