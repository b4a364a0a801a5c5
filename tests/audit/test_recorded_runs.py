"""A run sees the whole history, so audit must never find more than the run did."""

import os
from pathlib import Path

import pytest

from tests.audit.recorded import accusations, audited_cases

UNAFFECTED = ["all-succeed[one-worker]", "missing-data-file[first-worker]", "crash-heals[replace]"]
AFFECTED = "scheduler-exits-early[before-a-worker-fails]"
# More runs to check, such as results/*, separated like PATH.
MORE_RUNS = [Path(each) for each in os.environ.get("AUDIT_RUNS", "").split(os.pathsep) if each]


@pytest.mark.cluster
def test_the_case_that_a_defect_breaks_is_accused_and_no_moment_of_a_passing_case_is(command, tmp_path):
    operator = ["--operator=reference", "--set=defect=scheduler-decides", "--cluster=embedded"]
    done = command("run", *operator, "-n0", "--out=run", *(f"--case={case}" for case in [*UNAFFECTED, AFFECTED]))
    assert done.returncode == 1, done.stdout + done.stderr
    own = {case["id"]: audits for case, audits in audited_cases(tmp_path / "run")}
    assert "success-needs-finished-work" in accusations(own[AFFECTED])
    for name in UNAFFECTED:
        assert len(own[name]) > 10
        assert accusations(own[name]) == {}
    for folder in MORE_RUNS:
        passing = ((case["id"], audits) for case, audits in audited_cases(folder, ["pass"]))
        assert {name: found for name, audits in passing if (found := accusations(audits))} == {}, folder
