"""A driver's trouble is never the system's fault, and never a pass."""

import pytest

from conformance.errors import UsageError
from tests.tasks.running import judge_case, script_profile, write_profile

PRELUDE = """
import json, os, signal, time
ledger = open(os.environ["TASK_LEDGER"], "a", buffering=1)
def note(type, **facts): print(json.dumps({"type": type, **facts}), file=ledger)
"""
# A whole ledger, of a job that succeeds with nothing done.
ACCUSATION = PRELUDE + 'note("job-end", outcome="succeeded")\n'
BROKEN = {
    "exited with status 1. Its log ends:\n    Traceback": ACCUSATION + "1 / 0",
    "was ended by SIGKILL": ACCUSATION + "signal.raise_signal(9)",
    "ends before the master's verdict": PRELUDE,
    "Line 2 of the driver's ledger": ACCUSATION + "ledger.buffer.write(b'\\xff\\n')",
    "batch: records: Field required": PRELUDE + 'note("batch", worker=0, outcome="ok")',
    "'trouble' found using 'type' does not match": PRELUDE + 'note("trouble", detail="not for a driver to write")',
    "beyond the limit": PRELUDE + 'ledger.write("x" * 2_000_000); ledger.flush(); time.sleep(600)',
}


def test_the_ledger_that_these_tests_spoil_is_an_accusation(tmp_path):
    assert judge_case(script_profile(tmp_path, ACCUSATION)).verdict == "fail"


def test_blank_lines_and_a_missing_last_newline_change_nothing(tmp_path):
    script = PRELUDE + """ledger.write('\\r\\n\\n{"type": "job-end", "outcome": "succeeded"}')"""
    assert judge_case(script_profile(tmp_path, script)).verdict == "fail"


@pytest.mark.parametrize("reason", BROKEN)
def test_a_broken_driver_is_inconclusive(tmp_path, reason):
    judgement = judge_case(script_profile(tmp_path, BROKEN[reason]))
    assert (judgement.verdict, judgement.violations) == ("inconclusive", [])
    assert reason in judgement.reason


def test_a_driver_that_hangs_is_inconclusive(tmp_path):
    judgement = judge_case(script_profile(tmp_path, ACCUSATION + "time.sleep(600)"), timeout_scale=0.01)
    assert judgement.verdict == "inconclusive"
    assert "had not finished" in judgement.reason


def test_a_missing_program_is_named(tmp_path):
    judgement = judge_case(write_profile(tmp_path, command=["no-such-driver"]))
    assert judgement.verdict == "inconclusive"
    assert "no-such-driver" in judgement.reason


@pytest.mark.parametrize(
    ("case", "batch_size", "verdict", "reason"),
    [("spanning", 4, "not-applicable", "no batch spans"), ("last", 1, "inconclusive", "other sizes")],
)
def test_a_failure_in_another_place_than_the_variant_names_is_no_pass(tmp_path, case, batch_size, verdict, reason):
    script = f"""{PRELUDE}
end = json.loads(os.environ["TASK_PLAN"])["taskSize"]
note("assignment", worker=0, task=0, start=0, end=end)
for turn, outcome in enumerate(["ok", "ok", "failed"]):
    note("batch", worker=0, records=list(range(end))[turn * {batch_size} :][:{batch_size}], outcome=outcome)
note("job-end", outcome="failed")
"""
    judgement = judge_case(script_profile(tmp_path, script), f"failed-batch-mid-task[{case}]")
    assert judgement.verdict == verdict
    assert reason in judgement.reason


@pytest.mark.parametrize(
    ("tasks", "problem"),
    [
        ({"command": ["{{ pyhton }}"]}, r"line \d+: tasks.command.0: .*pyhton"),
        (
            {"command": ["true"], "packages": {"python": "3.11", "requirements": "absent.txt", "underTest": ["a"]}},
            r"line \d+: tasks.packages.requirements: there is no readable file",
        ),
    ],
)
def test_a_mistake_in_the_tasks_section_names_its_line(tmp_path, tasks, problem):
    with pytest.raises(UsageError, match=problem):
        judge_case(write_profile(tmp_path, **tasks))
