import json
import os
import subprocess
import sys
from textwrap import dedent

import pytest


class Project:
    """A folder with a pytest suite of its own."""

    def __init__(self, path):
        self.path = path

    def write(self, name, text):
        (self.path / name).parent.mkdir(parents=True, exist_ok=True)
        (self.path / name).write_text(dedent(text))

    def pytest(self, *arguments, env=None):
        return self._start("pytest", *arguments, env=env)

    def run(self, *arguments, env=None):
        return self._start("conformance", "run", *arguments, env=env)

    def report(self, folder="out"):
        return json.loads((self.path / folder / "report.json").read_text())

    def verdicts(self, folder="out"):
        return {case["id"]: case["verdict"] for case in self.report(folder)["cases"]}

    def allure(self, folder="out/allure-results"):
        results = [json.loads(file.read_text()) for file in (self.path / folder).glob("*-result.json")]
        assert len({each["name"] for each in results}) == len(results)
        return {each["name"]: each for each in results}

    def _start(self, *arguments, env):
        done = subprocess.run(
            [sys.executable, "-m", *arguments],
            cwd=self.path,
            env={**os.environ, "PYTEST_XDIST_WORKER": "", "COLUMNS": "200", **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert "INTERNALERROR" not in done.stdout, done.stdout
        return done.returncode, done.stdout


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
