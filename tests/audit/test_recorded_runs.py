"""A run sees the whole history, so audit must never find more than the run did."""

import os
from pathlib import Path

from tests.audit.recorded import accusations, audited_cases

CASES = ["scheduler-exits-early[workers-succeed]", "missing-data-file[first-worker]", "crash-heals[replace]"]
# More runs to check, such as results/*, separated like PATH.
MORE_RUNS = [Path(each) for each in os.environ.get("AUDIT_RUNS", "").split(os.pathsep) if each]


def test_no_moment_of_a_passing_case_is_accused(command, tmp_path):
    selection = [f"--case={case}" for case in CASES]
    done = command("run", "--operator=reference", "--cluster=embedded", "-n0", "--out=run", *selection)
    assert done.returncode == 0, done.stdout + done.stderr
    passing = [
        (f"{folder.name} {case['id']}", audits)
        for folder in (tmp_path / "run", *MORE_RUNS)
        for case, audits in audited_cases(folder)
        if case["verdict"] == "pass"
    ]
    assert all(len(audits) > 10 for _, audits in passing[: len(CASES)])
    assert len(passing) >= len(CASES)
    assert {name: found for name, audits in passing if (found := accusations(audits))} == {}
