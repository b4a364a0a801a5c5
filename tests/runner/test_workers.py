"""xdist spreads a project's tests, and keeps each operator's cases on one worker."""

import os
import signal
from contextlib import closing, suppress

import pytest

from conformance.cli import main
from conformance.host.signals import Interruptions
from tests.runner.options import DEFECT, FAILING, QUICK, R
from tests.running.processes import started

pytestmark = pytest.mark.cluster

NOTING_WORKERS = """
    import os

    def pytest_runtest_logreport(report):
        if report.when == "call" and os.environ["PYTEST_XDIST_WORKER"]:
            print(os.environ["PYTEST_XDIST_WORKER"], report.nodeid.partition("::")[2], file=open("workers", "a"))
"""
ORDINARY = "import pytest, time\n@pytest.mark.parametrize('n', range(8))\ndef test_ordinary(n): time.sleep(0.2)"


def workers_of(project, text):
    return {line.split()[0] for line in (project.path / "workers").read_text().splitlines() if text in line}


def test_two_operators_and_ordinary_tests_use_both_workers(project):
    project.write("noting.py", NOTING_WORKERS)
    project.write("test_a.py", ORDINARY)
    status, output = project.pytest(*R, "--operator=batch-job", "-n2", "-pnoting", "--case=all-succeed")
    assert status == 0, output
    workers = [workers_of(project, f"[{name}-") for name in ("reference", "batch-job")]
    assert sorted(map(sorted, workers)) == [["gw0"], ["gw1"]]
    for name in ("reference", "batch-job"):
        assert (project.report(f"out/{name}")["operator"]["name"], project.verdicts(f"out/{name}")[QUICK]) == (
            name,
            "pass",
        )
        assert f"{name} on embedded: PARTIAL" in output
        assert project.allure(f"out/{name}/allure-results").keys() == project.verdicts(f"out/{name}").keys()


@pytest.mark.slow
def test_ordinary_tests_spread_over_the_workers_that_the_cases_leave(project):
    project.write("noting.py", NOTING_WORKERS)
    project.write("test_a.py", ORDINARY)
    status, output = project.pytest(*R, "-n3", "-pnoting", "--case=all-succeed", "--cases-at-once=1")
    assert (status, len(workers_of(project, "all_succeed"))) == (0, 1), output
    assert len(workers_of(project, "ordinary")) > 1
    first, second = sorted(project.allure().values(), key=lambda result: result["start"])
    assert first["stop"] <= second["start"] + 200


@pytest.mark.slow
def test_an_operator_that_does_not_start_costs_only_its_own_cases(project):
    project.write("broken.yaml", "extends: reference\ninstall: {process: {command: [sh, -c, 'exit 7']}}")
    status, output = project.pytest("--operator=broken.yaml", *R, "--case=all-succeed")
    assert (status, "1 failed, 2 passed, 1 skipped" in output, "exited with status 7" in output) == (3, True, True), (
        output
    )
    assert set(project.verdicts("out/broken").values()) == {"inconclusive"}
    assert {each["status"] for each in project.allure("out/broken/allure-results").values()} == {"broken"}


def test_a_worker_that_dies_costs_no_verdict_and_no_case_runs_again(project):
    project.write(
        "test_mine.py",
        """
        import os
        from conformance.api import case

        @case()
        def test_kills_its_worker(trial, tmp_path):
            print("played", file=open("plays", "a"), flush=True)
            os.kill(os.getpid(), 9)

        @case()
        def test_comes_later(trial, tmp_path):
            print("played", file=open("plays", "a"), flush=True)
        """,
    )
    cases = [f"--case={name}" for name in (QUICK, FAILING, "kills-its-worker", "comes-later")]
    status, output = project.pytest(*R, DEFECT, "-n1", *cases)
    assert (status, "The worker that ran reference died." in output) == (1, True), output
    assert (project.path / "plays").read_text() == "played\n"
    assert project.verdicts() == {
        QUICK: "pass",
        FAILING: "fail",
        **dict.fromkeys(["kills-its-worker", "comes-later"], "inconclusive"),
    }
    assert project.report()["cluster"]["kubernetes"]
    assert main(["verify", str(project.path / "out")]) == 0


@pytest.mark.slow
@pytest.mark.parametrize(("workers", "send"), [("-n0", os.killpg), ("-n2", os.killpg), ("-n2", os.kill)])
def test_ctrl_c_leaves_a_report_and_nothing_else(tmp_path, workers, send):
    options = ("--operator=reference", "--cluster=embedded", "--level=core", "--cases-at-once=2", "-v", workers)
    with started(tmp_path, *options, verb="pytest") as run:
        run.await_line("PASSED")
        send(run.process.pid, signal.SIGINT)
        assert run.end() == pytest.ExitCode.INTERRUPTED, run.output
        assert [each for each in run.leftovers(patience=2) if "pytest-of-" not in str(each)] == []
    assert "reference on embedded: INCONCLUSIVE" in run.output
    assert main(["verify", str(run.out)]) == 0


def test_an_interruption_that_python_dropped_is_raised_again():
    with closing(Interruptions()) as interruptions:
        interruptions.raise_again()
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        with pytest.raises(KeyboardInterrupt):
            interruptions.raise_again()
