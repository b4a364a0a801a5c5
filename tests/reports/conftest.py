from functools import partial

import pytest

from tests.reports.runs import Run, call


@pytest.fixture
def run(tmp_path):
    """The stored run, as this build writes it."""
    return Run(tmp_path / "run").rewrite()


@pytest.fixture
def cli(capsys):
    """The command, in this process. Gives its exit status and all that it printed."""
    return partial(call, capsys)
