"""Runs an action's or a job's shell steps as GitHub's runner does. Steps that use other actions are passed over."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
MERGE_ACTION = yaml.safe_load((ROOT / "merge/action.yml").read_text())
WORKFLOWS = {path.stem: yaml.safe_load(path.read_text()) for path in (ROOT / ".github/workflows").glob("*.yml")}


class Runner:
    def __init__(self, folder, inputs, action=ACTION, **environment):
        folder.mkdir(exist_ok=True)
        self._action = action
        self.workspace, self._temp = folder / "work space", folder / "temp"
        self.workspace.mkdir()
        self._temp.mkdir()
        self._summary = self._temp / "summary"
        self._summary.touch()
        self._environment = environment
        defaults = {name: details.get("default") for name, details in action["inputs"].items()}
        self.context = {f"inputs.{name}": value for name, value in (defaults | inputs).items()} | {
            "runner.temp": str(self._temp),
            "steps.python.outputs.python-path": sys.executable,
            "steps.install.outputs.program": str(Path(sys.executable).with_name("job-conformance")),
        }

    @property
    def summary(self):
        return self._summary.read_text()

    def fill(self, text):
        return re.sub(r"\$\{\{ (\S+) \}\}", lambda match: self.context[match.group(1)], text)

    def output(self, name):
        return self.fill(self._action["outputs"][name]["value"])

    def upload(self, artifacts):
        """As actions/upload-artifact does: without hidden files, and never under a name that is taken."""
        given = self._given_to("upload")
        shutil.copytree(self.workspace / given["path"], artifacts / given["name"], ignore=shutil.ignore_patterns(".*"))

    def download(self, artifacts):
        """As actions/download-artifact does: a lone match gets no folder of its own."""
        given = self._given_to("download")
        matches = list(artifacts.glob(given["pattern"]))
        for each in matches:
            shutil.copytree(each, Path(given["path"], each.name if matches[1:] else ""))

    def _given_to(self, step_id):
        return {name: self.fill(value) for name, value in self._step(step_id)["with"].items()}

    def _step(self, step_id, steps=None):
        return next(step for step in steps or self._action["runs"]["steps"] if step.get("id") == step_id)

    def run(self, step_id, steps=None):
        step = self._step(step_id, steps)
        outputs = self._temp / "outputs"
        outputs.write_text("")
        environment = {
            **os.environ,
            **{name: self.fill(value) for name, value in step.get("env", {}).items()},
            "GITHUB_ACTION_PATH": str(ROOT / "merge" if self._action is MERGE_ACTION else ROOT),
            "GITHUB_OUTPUT": str(outputs),
            "GITHUB_STEP_SUMMARY": str(self._summary),
            "RUNNER_TEMP": str(self._temp),
            **self._environment,
        }
        shell = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", self.fill(step["run"])]
        done = subprocess.run(shell, cwd=self.workspace, env=environment, capture_output=True, text=True, check=False)
        for line in outputs.read_text().splitlines():
            name, _, value = line.partition("=")
            self.context[f"steps.{step_id}.outputs.{name}"] = value
        return done
