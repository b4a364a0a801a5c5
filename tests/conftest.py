import os
import signal
import subprocess
import sys
from contextlib import closing
from copy import copy
from dataclasses import replace

import pytest

from conformance.host.ports import ReservedPort
from conformance.model.settings import Settings
from conformance.profiles.loading import load_profile
from conformance.session.environment import Environment
from conformance.session.plan import make_plan

# A shell starts background commands with Ctrl-C ignored, and the runs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)

SLOW_FOLDERS = ("running", "runner", "explore", "existing")


def pytest_configure(config):
    config.pluginmanager.import_plugin("tests.no_cluster.plugin")


def pytest_collection_modifyitems(items):
    """The longest files go first. Those that share a cluster go last, since it uses CPU until its worker ends."""
    sharing = {item.path for item in items if "reference_environment" in item.fixturenames}

    def turn(path):
        return path in sharing, path.name != "test_whole_runs.py", path.parent.name not in SLOW_FOLDERS

    items.sort(key=lambda item: turn(item.path))


@pytest.fixture
def command(tmp_path):
    """Runs `job-conformance` in an empty folder, as a user would."""

    def run(*arguments, env=None, **options):
        return subprocess.run(
            [sys.executable, "-m", "conformance", *map(str, arguments)],
            **{"cwd": tmp_path, "capture_output": True, "text": True, "timeout": 900, **options},
            env={**os.environ, **(env or {})},
            check=False,
        )

    return run


@pytest.fixture
def variant(tmp_path):
    """Writes a profile whose first line extends the reference profile, and gives its path."""

    def write(text):
        (tmp_path / "mine.yaml").write_text(f"extends: reference\n{text}\n")
        return str(tmp_path / "mine.yaml")

    return write


@pytest.fixture
def closed_pipe():
    """What `| head` leaves a program to write to."""
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.fixture
def port():
    with closing(ReservedPort()) as reserved:
        yield reserved


@pytest.fixture(scope="session")
def reference_environment():
    """An embedded cluster with the reference operator. Leave both as you found them."""
    environment = Environment(make_plan(Settings(operator="reference", cluster="embedded")))
    try:
        environment.start()
        yield environment
    finally:
        environment.close()


@pytest.fixture
def variant_environment(reference_environment, variant):
    """Gives the same cluster and operator under a variant of the profile."""

    def make(text):
        environment = copy(reference_environment)
        environment.plan = replace(environment.plan, profile=load_profile(variant(text)))
        return environment

    return make
