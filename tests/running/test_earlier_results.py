"""No command costs the results of an earlier one, unless it has its own to put in their place."""

import shlex
import shutil
import signal
import subprocess
import sys

import pytest

from conformance.cli import main
from tests.running.processes import started

pytestmark = pytest.mark.cluster

OPERATOR = ("--operator=reference", "--cluster=embedded", "--set=defect=empty-role-succeeds")
CASE = "--case=worker-only[others-zero-succeeded]"
OUT = "results/reference"


def files_in(folder):
    return {file.relative_to(folder): file.read_bytes() for file in folder.rglob("[!.]*") if file.is_file()}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    command = [sys.executable, "-m", "conformance", "run", *OPERATOR, CASE, "--case=all-succeed"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stdout + done.stderr
    return folder / OUT, done.stdout


@pytest.fixture
def earlier(first_run, tmp_path):
    """The first run's files, of which tmp_path/out has a copy."""
    return files_in(shutil.copytree(first_run[0], tmp_path / "out")).items()


@pytest.mark.slow
def test_a_run_whose_operator_does_not_start_keeps_them_until_one_does(earlier, command, tmp_path):
    (tmp_path / "broken.yaml").write_text("extends: reference\ninstall: {process: {command: [sh, -c, 'exit 7']}}")
    done = command("run", "--operator=broken.yaml", "--cluster=embedded", CASE, "--out=out")
    assert done.returncode == 3, done.stdout + done.stderr
    assert earlier <= files_in(tmp_path / "out").items()
    assert "Reports: out/unfinished/report.html" in done.stdout
    archive = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "out")
    assert [main(["verify", str(each)]) for each in (tmp_path / "out/unfinished", archive)] == [0, 0]

    assert command("run", *OPERATOR, CASE, "--out=out").returncode == 1
    assert not (tmp_path / "out/unfinished").exists()
    assert [len(list((tmp_path / "out").glob(each))) for each in ("histories/*", "*/*-result.json")] == [1, 1]
    assert main(["verify", str(tmp_path / "out")]) == 0


@pytest.mark.parametrize(
    ("arguments", "stage", "number"),
    [
        (["run", "--level=core", "-n0"], "PASS", signal.SIGINT),
        (["run", "--level=core", "-n0"], "PASS", signal.SIGKILL),
        (["explore"], "Starting the embedded cluster", signal.SIGINT),
    ],
)
def test_a_command_that_is_stopped_keeps_them(earlier, tmp_path, arguments, stage, number):
    with started(tmp_path, *OPERATOR, *arguments[1:], verb=arguments[0]) as run:
        run.await_line(stage)
        run.process.send_signal(number)
        run.end()
    assert earlier <= files_in(run.out).items()


def test_pytest_that_runs_no_case_keeps_them(earlier, tmp_path):
    command = [sys.executable, "-m", "pytest", *OPERATOR, "--out=out", "-k", "misspelt"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == pytest.ExitCode.NO_TESTS_COLLECTED
    assert earlier <= files_in(tmp_path / "out").items()


def test_replay_and_matrix_write_beside_them(earlier, command, tmp_path):
    done = command("replay", *OPERATOR, CASE, "--tries=1", "--out=out")
    assert done.returncode == 1, done.stdout + done.stderr
    assert command("matrix", "out", "--out=out").returncode == 0
    assert earlier <= files_in(tmp_path / "out").items()
    assert (tmp_path / "out/histories/try-1.jsonl").exists()
    assert " --new-folder\n" in done.stdout


def test_run_it_again_replaces_neither_the_run_that_printed_it_nor_an_earlier_repeat(first_run, command, tmp_path):
    folders = [shutil.copytree(first_run[0], tmp_path / name) for name in (OUT, f"{OUT}-2")]
    again = first_run[1].partition("Run it again: job-conformance ")[2].splitlines()[0]
    assert command(*shlex.split(again)).returncode == 1
    assert [files_in(folder) for folder in folders] == [files_in(first_run[0])] * 2
    assert main(["verify", str(tmp_path / f"{OUT}-3")]) == 0
