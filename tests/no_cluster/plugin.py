"""Keeps the `cluster` mark true, so that `make test-fast` can go by it."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest

from tests.no_cluster import sitecustomize

_NOT_FAST = ("cluster", "kind", "browser", "frameworks", "upstream")


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if any(name.split("_")[-1] == "environment" for name in item.fixturenames):
            item.add_marker("cluster")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    return (yield from _without_cluster(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    return (yield from _without_cluster(item))


def _without_cluster(item):
    if any(map(item.get_closest_marker, _NOT_FAST)):
        return (yield)
    with NamedTemporaryFile() as refusals, pytest.MonkeyPatch.context() as patch:
        patch.setenv(sitecustomize.VARIABLE, refusals.name)
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        try:
            return (yield)
        finally:
            if refusals.read():  # even if the test expected its run to fail
                pytest.fail("This test starts a cluster. Give it @pytest.mark.cluster.", pytrace=False)
