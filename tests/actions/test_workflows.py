import os
import re
import shutil
import subprocess

import pytest

from conformance.host import conda
from conformance.profiles.loading import shipped_names
from tests.actions.runner import ACTION, MERGE_ACTION, ROOT, WORKFLOWS

STEPS = [
    *ACTION["runs"]["steps"],
    *MERGE_ACTION["runs"]["steps"],
    *(step for workflow in WORKFLOWS.values() for job in workflow["jobs"].values() for step in job["steps"]),
]


@pytest.mark.parametrize(
    ("linter", "files"), [("actionlint", ".github/workflows/*.yml"), ("shellcheck", ".github/scripts/*.sh")]
)
def test_the_linters_pass(linter, files):
    programs = conda.install(["actionlint", "shellcheck"])
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    command = [programs / linter, *ROOT.glob(files)]
    done = subprocess.run(command, cwd=ROOT, env={"PATH": path}, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_manuals_workflow_passes_the_linter_with_these_actions(tmp_path):
    (recipe,) = re.findall(r"```yaml\n(name: .*?)```", (ROOT / "docs/github-actions.md").read_text(), re.DOTALL)
    for name in (".github/workflows", ".git", "merge"):
        (tmp_path / name).mkdir(parents=True)
    for name in ("action.yml", "merge/action.yml"):
        shutil.copy(ROOT / name, tmp_path / name)
    (tmp_path / ".github/workflows/mine.yml").write_text(re.sub(r"OWNER/job-conformance/?(\w*)@main", r"./\1", recipe))
    linter = conda.install(["actionlint", "shellcheck"]) / "actionlint"
    done = subprocess.run([linter], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_no_expression_is_written_into_a_shell_line():
    assert [step["run"] for step in STEPS if "${{" in step.get("run", "")] == []


def test_ci_and_the_manual_name_only_targets_that_the_makefile_has():
    phony = re.search(r"^\.PHONY:(.*)$", (ROOT / "Makefile").read_text(), re.MULTILINE).group(1).split()
    assert set(WORKFLOWS["ci"]["jobs"]["make"]["strategy"]["matrix"]["target"]) <= set(phony)
    manual = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    assert set(re.findall(r"(?:`|^ {4})make ([a-z-]+)", manual, re.MULTILINE)) <= set(phony)


def test_the_matrix_names_only_shipped_operators():
    assert set(WORKFLOWS["matrix"]["jobs"]["run"]["strategy"]["matrix"]["operator"]) <= set(shipped_names())


def test_the_manual_lists_every_input_and_output():
    manual = (ROOT / "docs/github-actions.md").read_text()
    assert re.findall(r"^\| `([a-z-]+)` \|", manual, re.MULTILINE) == [*ACTION["inputs"], *ACTION["outputs"]]


@pytest.mark.parametrize(("runner", "changes"), [("github-hosted", True), ("self-hosted", False)])
def test_only_a_runner_that_github_discards_gets_its_kernel_settings_changed(tmp_path, runner, changes):
    (tmp_path / "sudo").write_text('#!/bin/sh\necho "$*"\n')
    (tmp_path / "sudo").chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "RUNNER_ENVIRONMENT": runner, "RUNNER_OS": "Linux"}
    output = subprocess.check_output(["bash", ROOT / ".github/scripts/prepare-runner.sh"], env=env, text=True)
    assert ("kernel.apparmor_restrict_unprivileged_userns=0" in output) is changes
