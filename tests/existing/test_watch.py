import threading

import pytest

from conformance.kube.client import Api, Kind
from conformance.kube.waiting import wait_until
from conformance.kube.watch import Watch

MAPS = Kind("v1", "configmaps")


@pytest.mark.parametrize("with_columns", [False, True])
def test_a_bookmark_moves_a_quiet_watch_on_and_is_no_change(reference_environment, with_columns):
    """On a busy cluster, the version at which a quiet watch began is soon too old to resume from."""
    api, job_client = reference_environment.cluster.api, reference_environment.new_job_client()
    quiet, busy = job_client.new_namespace(), job_client.new_namespace()
    changes, gaps, arrived = [], [], threading.Event()

    def note(change):
        changes.append(change)
        arrived.set()

    def write_elsewhere():
        created = api.create(MAPS.path(busy), {"metadata": {"generateName": "elsewhere-"}})
        return int(created["metadata"]["resourceVersion"])

    watch = Watch(Api(api.endpoint, timeout=5), MAPS.path(quiet), note, gaps.append, with_columns=with_columns)
    watch.start()
    try:
        elsewhere = write_elsewhere()
        # The server sends no bookmark for a write that came before the watch had connected, so the writes go on.
        wait_until(lambda: write_elsewhere() and int(watch._version) >= elsewhere, 120, "a bookmark")
        api.create(MAPS.path(quiet), {"metadata": {"name": "here"}})
        assert arrived.wait(120)
    finally:
        watch.stop()
    assert [change.object["metadata"]["name"] for change in changes] == ["here"]
    assert not with_columns or changes[0].columns["Name"] == "here"
    assert gaps == []
