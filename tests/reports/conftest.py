import shutil
from copy import deepcopy
from functools import partial

import pytest

from tests.reports.runs import Run, call


@pytest.fixture(scope="session")
def rewritten(tmp_path_factory):
    return Run(tmp_path_factory.mktemp("rewritten")).rewrite()


@pytest.fixture
def run(rewritten, tmp_path):
    """The stored run, as this build writes it."""
    copy = deepcopy(rewritten)
    copy.path = shutil.copytree(rewritten.path, tmp_path / "run")
    return copy


@pytest.fixture
def cli(capsys):
    """The command, in this process. Gives its exit status and all that it printed."""
    return partial(call, capsys)
