"""The plugin, as a project that has tests of its own meets it."""

import json

import pytest

from conformance.host.conda import cache_folder

CACHE = str(cache_folder())  # pytester moves HOME
OPTIONS = ("--operator=reference", "--cluster=embedded", "--out=out")
CASES = """
import sys
import threading

import pytest

from conformance.api import case

both = threading.Barrier(2)

def test_something_else():
    pass

@case()
def test_first(trial):
    both.wait(60)
    trial.submit(workers=1).succeeds()

@case()
def test_second(trial):
    both.wait(60)
    trial.submit(workers=1).succeeds()

@case()
def test_raises(trial):
    trial.submit(workers=1).wait_until_running()
    sys.exit("my mistake")

@pytest.mark.skip
@case()
def test_skipped(trial):
    open("skipped case ran", "w")

@pytest.mark.skipif(False, reason="never")
@case()
def test_not_skipped(trial):
    trial.submit(workers=1).succeeds()
"""


def test_without_an_operator_it_only_skips_the_cases(pytester):
    pytester.makepyfile(test_mine=CASES)
    pytester.runpytest_subprocess().assert_outcomes(passed=1, skipped=5)
    assert not (pytester.path / "results").exists()


@pytest.mark.cluster
@pytest.mark.parametrize("allure_pytest", [[], ["-pno:allure_pytest"]], ids=["with-allure-pytest", "without"])
def test_own_cases_run_side_by_side_beside_other_tests_and_heed_marks(pytester, monkeypatch, allure_pytest):
    monkeypatch.setenv("JOB_CONFORMANCE_CACHE", CACHE)
    pytester.makepyfile(test_mine=CASES)
    done = pytester.runpytest_subprocess("test_mine.py", *OPTIONS, "-n4", "--alluredir=allure", *allure_pytest)
    done.assert_outcomes(passed=4, failed=1, skipped=1)
    assert not (pytester.path / "skipped case ran").exists()
    cases = {case["id"]: case for case in json.loads((pytester.path / "out/report.json").read_text())["cases"]}
    assert cases.keys() == {"first", "second", "raises", "not-skipped"}
    assert (cases["raises"]["verdict"], "my mistake" in cases["raises"]["reason"]) == ("inconclusive", True)
    assert '"resource":"pod"' in (pytester.path / "out" / cases["raises"]["history"]).read_text()
    in_allure = [json.loads(file.read_text())["name"] for file in pytester.path.glob("allure/*-result.json")]
    assert sorted(in_allure) == sorted([*cases, *([] if allure_pytest else ["test_something_else"])])


def test_collecting_starts_and_writes_nothing(pytester):
    done = pytester.runpytest_subprocess(*OPTIONS, "--case=all-succeed", "--collect-only", "-q")
    done.stdout.fnmatch_lines(["*test_all_succeed[[]one-worker[]]", "3/* tests collected*"])
    assert not (pytester.path / "out").exists()
