"""What pytest collects and selects, in a project that has tests of its own."""

import shlex

import pytest

from conformance.cases.catalogue import all_cases
from conformance.cli import main
from tests.runner.options import QUICK, STARTS, R

UNIT = "def test_a(): pass\ndef test_b(): pass\ndef test_c(): pass\n"
OWN = """
    import pytest
    from conformance.api import case

    @pytest.mark.nightly
    @case()
    def test_mine(trial):
        trial.submit(workers=1).succeeds()
"""


def collected(project, *arguments):
    status, output = project.pytest(*R, "--collect-only", "-q", *arguments)
    assert status == 0, output
    return [line.partition("::")[2] for line in output.splitlines() if "::" in line]


def test_without_an_operator_it_only_skips_the_cases(project):
    project.write("test_mine.py", OWN)
    status, output = project.pytest()
    assert (status, "1 skipped" in output, (project.path / "results").exists()) == (0, True, False), output


@pytest.mark.parametrize("arguments", [["tests/unit"], ["tests/unit", "-n2", "--dist=loadfile"], ["-k", "test_a.py"]])
def test_a_session_without_a_case_starts_nothing_and_leaves_the_folder_alone(project, arguments):
    project.write("pytest.ini", f"[pytest]\naddopts = {shlex.join(R)} --own=cases")
    project.write("tests/unit/test_a.py", UNIT)
    project.write("cases/test_mine.py", OWN)
    project.write("out/histories/earlier.jsonl", "kept")
    status, output = project.pytest(*arguments)
    assert (status, " 3 passed" in output, "inconclusive" in output, STARTS in output) == (0, True, False, False), (
        output
    )
    assert [file.name for file in (project.path / "out").rglob("*")] == ["histories", "earlier.jsonl"]


def test_the_cases_join_the_testpaths(project):
    project.write("pytest.ini", "[pytest]\ntestpaths = tests")
    project.write("tests/test_a.py", UNIT)
    project.write("elsewhere/test_b.py", "def test_elsewhere(): pass")
    assert collected(project, f"--case={QUICK}") == ["test_a", "test_b", "test_c", "test_all_succeed[one-worker]"]
    assert not (project.path / "out").exists()


def test_keywords_are_ids_and_marks_are_levels(project):
    infos = [case.info for case in all_cases()]
    assert len(collected(project, "-k", "scheduler-exits-early")) == sum("scheduler-exits-early" in i.id for i in infos)
    assert collected(project, "-k", QUICK) == ["test_all_succeed[one-worker]"]
    assert len(collected(project, "-m", "core", "--strict-markers")) == sum(info.level == "core" for info in infos)


def test_marks_and_case_select_own_cases(project):
    project.write("test_mine.py", OWN)
    project.write("test_again.py", "from test_mine import test_mine\nfrom conformance.cases.test_success import *")
    assert collected(project, "--case=mine") == collected(project, "-m", "own") == ["test_mine"]
    (project.path / "test_again.py").unlink()
    assert collected(project, "--own=test_mine.py", "-m", "nightly") == ["test_mine"]


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["--case=mein"], "Did you mean 'mine'?"),
        (["--case=mein", "-n2"], "Did you mean 'mine'?"),
        (["--operator=./reference.yaml"], "Two profiles are named reference"),
        (["--cases-at-once=many"], "is not a number"),
        (["-n2", "--dist=worksteal"], "Use --dist loadgroup"),
        (["--force-reruns=1"], "never retried"),
        (["twin.py", "test_mine.py"], "Another case has the id mine"),
    ],
)
def test_what_cannot_be_done_is_refused_before_a_cluster_starts(project, arguments, error):
    project.write("test_mine.py", OWN)
    project.write("twin.py", OWN)
    project.write("reference.yaml", "extends: reference-early")
    status, output = project.pytest(*R, *arguments)
    assert (status, error in output, "Traceback" in output) == (pytest.ExitCode.USAGE_ERROR, True, False), output
    assert not (project.path / "out").exists()


@pytest.mark.slow
@pytest.mark.cluster
def test_an_own_case_alone_is_judged_and_can_be_run_again(project):
    project.write(
        "test_mine.py", OWN + "\n    @case()\n    def test_raises(trial):\n        raise SystemExit('oops')\n"
    )
    status, output = project.pytest(*R, "test_mine.py")
    assert (status, project.verdicts()) == (1, {"mine": "pass", "raises": "inconclusive"}), output
    assert ("oops" in output, "Nothing was judged" in output) == (True, False)
    assert main(["verify", str(project.path / "out")]) == 0
    again = next(line.partition("Run it again: ")[2] for line in output.splitlines() if "Run it again: " in line)
    status, output = project.run(*shlex.split(again)[2:])
    assert (status, project.verdicts("results/reference")) == (3, {"raises": "inconclusive"}), output


@pytest.mark.cluster
def test_it_does_not_exit_0_where_no_case_applies(project):
    assert project.pytest(*R, "--case=other-shapes[all-succeed]")[0] == pytest.ExitCode.NO_TESTS_COLLECTED


@pytest.mark.slow
@pytest.mark.cluster
def test_a_projects_own_options_keep_their_meaning(project):
    project.write("test_mine.py", "def test_it(request): assert request.config.getoption('cluster') == 'embedded'")
    conftest = "def pytest_addoption(parser):\n    parser.addoption('--cluster')\n"
    project.write("conftest.py", conftest + "    parser.addoption('--operator')\n")
    assert project.pytest("--cluster=embedded", "--operator=theirs")[0] == 0

    project.write("conftest.py", conftest)
    assert project.pytest("--cluster=embedded")[0] == 0
    assert project.pytest("--operator", "reference", "--cluster", "embedded", "--out=out", f"--case={QUICK}")[0] == 0
    assert project.verdicts() == {QUICK: "pass"}
