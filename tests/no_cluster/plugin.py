"""Keeps the `cluster` mark true, so that `make test-fast` can go by it."""

import os
from pathlib import Path
from tempfile import NamedTemporaryFile

import pytest

from tests.no_cluster import sitecustomize

_NOT_FAST = ("cluster", "kind", "browser", "frameworks", "upstream")
_REFUSALS = pytest.StashKey()


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        if any(name.split("_")[-1] == "environment" for name in item.fixturenames):
            item.add_marker("cluster")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Around the teardown too: a fixture that restores the environment as it found it would leave these set."""
    if any(map(item.get_closest_marker, _NOT_FAST)):
        return (yield)
    with NamedTemporaryFile() as item.stash[_REFUSALS], pytest.MonkeyPatch.context() as patch:
        patch.setenv(sitecustomize.VARIABLE, item.stash[_REFUSALS].name)
        patch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=os.pathsep)
        return (yield)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup(item):
    return (yield from _failing_on_a_refusal(item))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    return (yield from _failing_on_a_refusal(item))


def _failing_on_a_refusal(item):
    try:
        return (yield)
    finally:
        if _REFUSALS in item.stash and item.stash[_REFUSALS].read():  # even if the test expected its run to fail
            pytest.fail("This test starts a cluster. Give it @pytest.mark.cluster.", pytrace=False)
