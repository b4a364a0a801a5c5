import threading
from contextlib import ExitStack
from functools import partial

import pytest

from conformance.kube.client import MERGE_PATCH, Api, Kind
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


def test_a_replaced_crd_is_a_gap_only_where_a_change_may_have_been_missed(reference_environment):
    api, things = reference_environment.cluster.api, Kind("example.test/v1", "things")
    crds = Kind("apiextensions.k8s.io/v1", "customresourcedefinitions")
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": {"type": "object"}}}
    spec = {"group": "example.test", "scope": "Namespaced", "names": {"kind": "Thing", "plural": "things"}}
    crd = api.create(crds.path(), {"metadata": {"name": "things.example.test"}, "spec": spec | {"versions": [version]}})
    thing = {"apiVersion": things.api_version, "kind": "Thing", "metadata": {"generateName": "a-"}}
    for namespace in ("default", "kube-public"):
        wait_until(partial(api.create, things.path(namespace), thing), 30, "the CRD")
    gaps, seen = {"anyone creates": [], "unchanged": [], "changed": []}, []

    def change_unseen(_):
        """The watch has listed, and does not stream yet."""
        if not gaps["anyone creates"]:
            api.create(things.path("kube-public"), thing)
            api.create(MAPS.path("default"), {"metadata": {"generateName": "a-later-version-"}})
            api.write("PATCH", crds.path_of(crd), {"spec": {"names": {"shortNames": ["th"]}}}, MERGE_PATCH)
            wait_until(partial(api.items, things.path("default")), 30, "the new storage")
            wait_until(lambda: gaps["anyone creates"], 60, "the API server to end the watches")

    watches = [
        Watch(api, things.path("default"), print, gaps["anyone creates"].append),
        Watch(api, things.path("default"), seen.append, gaps["unchanged"].append, only_we_create=True),
        Watch(api, things.path("kube-public"), change_unseen, gaps["changed"].append, only_we_create=True),
    ]
    with ExitStack() as undo:
        undo.callback(api.delete, crds.path_of(crd))
        for watch in watches:
            watch.start()
            undo.callback(watch.stop)
        wait_until(lambda: gaps["changed"], 30, "the gap")
        api.create(things.path("default"), thing)
        wait_until(lambda: seen[1:], 30, "the next change")
        assert (gaps["unchanged"], len(seen)) == ([], 2)
