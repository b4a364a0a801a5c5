"""Runs an action's or a job's shell steps as GitHub's runner does. Steps that use other actions are passed over."""

import os
import re
import subprocess
import sys
from pathlib import Path

import yaml

ROOT = Path(__file__).parents[2]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())
WORKFLOWS = {path.stem: yaml.safe_load(path.read_text()) for path in (ROOT / ".github/workflows").glob("*.yml")}


class Runner:
    def __init__(self, folder, inputs, **environment):
        self.workspace, self._temp = folder / "work space", folder / "temp"
        self.workspace.mkdir()
        self._temp.mkdir()
        self._summary = self._temp / "summary"
        self._summary.touch()
        self._environment = environment
        defaults = {name: details.get("default") for name, details in ACTION["inputs"].items()}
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

    def run(self, step_id, steps=ACTION["runs"]["steps"]):
        step = next(step for step in steps if step.get("id") == step_id)
        outputs = self._temp / "outputs"
        outputs.write_text("")
        environment = {
            **os.environ,
            **{name: self.fill(value) for name, value in step.get("env", {}).items()},
            "GITHUB_ACTION_PATH": str(ROOT),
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
