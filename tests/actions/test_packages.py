"""The action installs what a user's own cases import."""

import subprocess
from importlib.metadata import version

import pytest

from tests.actions.wheels import wheel


def python_says(folder, code):
    return subprocess.check_output([folder / "venv/bin/python", "-c", code], text=True).strip()


def test_files_and_packages_are_installed_and_their_names_stay_text(installed_runner, tmp_path):
    odd = "my $(touch a) `touch b`"
    inputs = {"requirements": f"{odd}.txt\r\n", "packages": f"\n  ./{odd}/second-1-py3-none-any.whl\npyyaml >= 6\n"}
    runner = installed_runner(tmp_path, {"operator": "reference", **inputs})
    (runner.workspace / odd).mkdir()
    wheel(runner.workspace / odd, "second", text="number = 2")
    (runner.workspace / f"{odd}.txt").write_text(str(wheel(tmp_path, "first", text="number = 1")))
    done = runner.run("packages")
    assert done.returncode == 0, done.stderr
    assert python_says(tmp_path, "import first, second; print(first.number, second.number)") == "1 2"
    assert {each.name for each in runner.workspace.iterdir()} == {odd, f"{odd}.txt"}


def test_no_package_changes_the_version_of_one_that_the_suite_uses(installed_runner, tmp_path):
    wheel(tmp_path, "jmespath", "0.1")
    (tmp_path / "mine.txt").write_text(f"--find-links {tmp_path}\n{wheel(tmp_path, 'sdk', requires=['jmespath<1'])}")
    done = installed_runner(tmp_path, {"requirements": str(tmp_path / "mine.txt")}).run("packages")
    assert done.returncode == 2
    assert f"jmespath=={version('jmespath')}" in done.stdout
    assert "loosen yours" in done.stderr
    assert python_says(tmp_path, "import jmespath; print(jmespath.__version__)") == version("jmespath")


def test_a_package_that_replaces_an_installed_file_fails_the_step(installed_runner, tmp_path):
    runner = installed_runner(tmp_path, {"packages": str(wheel(tmp_path, "sdk", module="needed", text="mine = 1"))})
    (site,) = tmp_path.glob("venv/lib/*/site-packages")
    (site / "needed.py").write_text("the_suites = 1")
    done = runner.run("packages")
    assert done.returncode == 2
    assert "needed.py: FAILED" in done.stderr
    assert "Leave that package out" in done.stderr


@pytest.mark.parametrize(("name", "text"), [("requirements", "missing.txt"), ("packages", "--dry-run")])
def test_what_is_no_file_or_package_fails_the_step(installed_runner, tmp_path, name, text):
    done = installed_runner(tmp_path, {name: text}).run("packages")
    assert done.returncode == 2
    assert text in done.stderr
    assert "Give one file or package a line" in done.stderr


def test_without_these_inputs_pip_is_not_run(installed_runner, tmp_path):
    done = installed_runner(tmp_path, {"packages": " \n"}).run("packages")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
