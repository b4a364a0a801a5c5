"""A user's marks, fixtures and plugins hold for a case, or the run says that they cannot."""

import pytest

from conformance.cli import main
from tests.runner.options import DEFECT, FAILING, QUICK, STARTS, R

pytestmark = pytest.mark.cluster

CONFTEST = """
    import pytest

    @pytest.fixture
    def gpu():
        pytest.skip("There is no GPU.")

    @pytest.fixture
    def workers(request):
        print("set up", file=open("order", "a"))
        yield 2
        print("torn down", file=open("order", "a"))
"""
CASES = """
    import threading

    import pytest
    from conformance.api import case

    both = threading.Barrier(2)

    @case()
    def test_first(trial):
        both.wait(60)
        trial.submit(workers=1).succeeds()

    @pytest.mark.usefixtures("gpu")
    @case()
    def test_skipped_by_a_fixture(trial):
        open("it ran", "w")

    @case()
    @pytest.mark.skip(reason="Not today.")
    def test_skipped_by_a_mark(trial):
        open("it ran", "w")

    @case()
    def test_takes_a_fixture(trial, workers):
        print("played", len(trial.submit(workers=workers).workers), file=open("order", "a"))

    @pytest.mark.skipif(False, reason="never")
    @case()
    def test_second(trial):
        both.wait(60)
        trial.submit(workers=1).succeeds()

    @pytest.mark.parametrize("size", [1, 2])
    @case()
    def test_sized(trial, size):
        trial.submit(workers=size).succeeds()

    @case()
    def test_skips_itself(trial):
        pytest.skip("Not here.")

    @pytest.mark.xfail(reason="Our bug 7.")
    @case()
    def test_expected_to_fail(trial):
        job = trial.submit(workers=2, support=1)
        job.wait_until_running()
        for replica in job.support:
            replica.exit(0)
        job.stays_as_it_is()
"""


@pytest.mark.parametrize("front", ["run", "pytest"])
def test_marks_and_fixtures_hold_and_the_other_cases_run_side_by_side(project, front):
    project.write("mine/conftest.py", CONFTEST)
    project.write("mine/test_mine.py", CASES)
    names = ("first", "second", "takes-a-fixture", "sized", "skips-itself", "expected-to-fail")
    cases = [f"--case={name}" for name in (*names, "skipped-by-a-fixture", "skipped-by-a-mark")]
    status, output = getattr(project, front)(*R, DEFECT, "--own=mine", *cases)
    assert status == 0, output
    assert project.verdicts() == {
        **dict.fromkeys(["first", "second", "takes-a-fixture", "sized[1]", "sized[2]"], "pass"),
        "skips-itself": "not-applicable",
        "expected-to-fail": "fail",
    }
    assert not (project.path / "it ran").exists()
    assert (project.path / "order").read_text() == "set up\nplayed 2\ntorn down\n"
    assert "Marked xfail: Our bug 7." in output
    assert ("Skipped skipped-by-a-fixture: There is no GPU." if front == "run" else "3 skipped") in output
    assert main(["verify", str(project.path / "out")]) == 0


@pytest.mark.slow
def test_a_fixture_that_fails_is_named_and_fails_the_command(project):
    project.write(
        "test_mine.py",
        """
        import pytest
        from conformance.api import case

        @pytest.fixture
        def leaky():
            yield
            raise OSError("still mounted")

        @case()
        def test_lacks(trial, absent): ...

        @case()
        def test_leaks(trial, leaky):
            trial.submit(workers=1).succeeds()
        """,
    )
    status, output = project.run(*R, "--own=test_mine.py", "--case=lacks")
    assert (status, "There is no fixture absent." in output, STARTS in output) == (3, True, False), output
    status, output = project.run(*R, "--own=test_mine.py", "--case=leaks")
    assert (status, "teardown of leaks: OSError: still mounted" in output) == (1, True), output


@pytest.mark.slow
def test_an_autouse_fixture_can_skip_a_shipped_case(project):
    project.write(
        "conftest.py",
        """
        import pytest

        @pytest.fixture(autouse=True)
        def not_every_role(request):
            if "every-role" in request.node.name:
                pytest.skip("Too large.")
        """,
    )
    project.write("test_mine.py", "from conformance.cases.test_progress import test_all_succeed")
    status, output = project.pytest(*R, "test_mine.py")
    assert (status, project.verdicts(), project.report()["selection"]) == (0, {QUICK: "pass"}, [QUICK]), output
    assert len(list(project.path.glob("out/histories/*"))) == 1


@pytest.mark.slow
def test_no_case_is_rerun_or_timed_by_other_plugins_and_the_run_says_so_first(project):
    project.write("test_mine.py", "import time\ndef test_hangs(): time.sleep(5)\ndef test_fails(): assert 0")
    options = ("--reruns=2", "--timeout=0.5", DEFECT, f"--case={QUICK}", f"--case={FAILING}")
    status, output = project.pytest(*R, *options, "-rRp")
    reruns = {line.partition("::")[2] for line in output.splitlines() if line.startswith("RERUN")}
    assert (status, reruns) == (1, {"test_hangs", "test_fails"}), output
    assert [line for line in output.splitlines() if "::test_all_succeed" in line and line.startswith("PASSED")]
    assert max(output.index("does not rerun the cases"), output.index("does not time the cases")) < output.index(STARTS)
    assert project.verdicts() == {QUICK: "pass", FAILING: "fail"}


@pytest.mark.slow
@pytest.mark.parametrize("own", [[], ["--own=test_mine.py"]], ids=["alone", "with-own"])
def test_nothing_that_is_around_changes_the_command(project, own):
    project.write("pytest.ini", "[pytest]\naddopts = -k nothing\ntimeout = 0.1\nfilterwarnings = error")
    project.write(
        "conftest.py",
        """
        import pytest

        def pytest_collection_modifyitems(items):
            for item in items:
                item.add_marker(pytest.mark.skip)
            items.clear()

        @pytest.fixture(autouse=True)
        def never():
            pytest.skip()
        """,
    )
    project.write(
        "test_mine.py", "from conformance.api import rule\n@rule\ndef mine(job): return []\ndef test_a(): 1/0"
    )
    project.write("plan.json", '{"version": "1.0", "tests": [{"selector": "other"}]}')
    env = {
        "PYTEST_ADDOPTS": "--co",
        "PYTEST_PLUGINS": "x",
        "PYTEST_TIMEOUT": "0.1",
        "ALLURE_TESTPLAN_PATH": "plan.json",
    }
    status, output = project.run(*R, f"--case={QUICK}", *own, env=env)
    assert (status, project.verdicts(), "pytest" in output) == (0, {QUICK: "pass"}, False), output
    assert not (project.path / ".pytest_cache").exists()
