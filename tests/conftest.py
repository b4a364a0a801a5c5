import os
import signal
import subprocess
import sys

import pytest

from conformance.harness.environment import Environment
from conformance.harness.plan import make_plan
from conformance.model.settings import Settings

# A shell starts background commands with Ctrl-C ignored, and the runs that tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(items):
    """The run of the whole catalogue mostly waits, and would otherwise finish minutes after the rest."""
    items.sort(key=lambda item: "test_a_correct_operator_is_conformant" not in item.name)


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


@pytest.fixture(scope="session")
def reference_environment():
    """An embedded cluster with the reference operator. Leave both as you found them."""
    environment = Environment(make_plan(Settings(operator="reference", cluster="embedded")))
    try:
        environment.start()
        yield environment
    finally:
        environment.close()
