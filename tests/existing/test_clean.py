"""`clean` removes what it can show to be a dead run's, and nothing else."""

import os
from datetime import UTC, datetime, timedelta

import pytest

from conformance.authoring import orphans
from conformance.cli import main
from conformance.clusters.existing import marker
from conformance.host.run_registry import RegistryEntry, RunResources, read_runs
from conformance.kube.client import NAMESPACES
from conformance.kube.namespaces import RUN_LABEL, NamespaceContents
from conformance.kube.waiting import wait_until
from tests.existing.guest import CONTEXT


@pytest.fixture(autouse=True)
def own_ledger(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def dead_run(run_id, folder, **resources):
    RegistryEntry(RunResources(run_id, str(folder), **resources)).close(left_nothing=False)


def test_only_a_dead_runs_folder_is_deleted(tmp_path, capsys):
    folders = {name: tmp_path / name for name in ("jc-dead", "jc-live", "jc-unknown", "documents")}
    for folder in folders.values():
        folder.mkdir()
    dead_run("dead", folders["jc-dead"])
    dead_run("garbled", folders["documents"])
    live = RegistryEntry(RunResources("live", str(folders["jc-live"])))

    assert main(["clean", "--dry-run"]) == 0
    assert f"Would delete the folder {folders['jc-dead']}." in capsys.readouterr().out
    assert folders["jc-dead"].exists()
    assert main(["clean"]) == 0
    assert [name for name, folder in folders.items() if not folder.exists()] == ["jc-dead"]
    assert [[run.run_id for run in runs] for runs in read_runs()] == [["live"], []]
    live.close(left_nothing=True)


def test_a_run_in_another_context_is_remembered_until_that_is_cleaned(tmp_path, capsys):
    dead_run("dead", tmp_path / "gone", context="staging")
    for _ in range(2):
        assert main(["clean"]) == 0
        assert "job-conformance clean --context staging" in capsys.readouterr().out


def test_only_a_dead_runs_kind_cluster_is_deleted(tmp_path, monkeypatch, capsys):
    names = "job-conformance-0dead0 job-conformance-0a11fe job-conformance-0abcde job-conformance mine"
    for tool, script in {"docker": "", "kind": f'[ "$1" = get ] && echo {names} || echo "$*" >>"$0.log"'}.items():
        (tmp_path / tool).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    dead_run("dead", tmp_path / "gone", kind_cluster="job-conformance-0dead0")
    live = RegistryEntry(RunResources("live", str(tmp_path), kind_cluster="job-conformance-0a11fe"))

    assert main(["clean"]) == 0
    assert (tmp_path / "kind.log").read_text() == "delete cluster --name=job-conformance-0dead0\n"
    assert capsys.readouterr().out.count("Left alone") == 3
    live.close(left_nothing=True)


def test_another_machines_run_is_removed_only_once_its_heart_has_stopped(guest, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", str(guest.kubeconfig))
    monkeypatch.setattr(orphans, "PRESUMED_DEAD_AFTER", timedelta(seconds=-60))  # all that exists is old by now
    soon = (datetime.now(UTC) + timedelta(hours=1)).isoformat()
    namespaces = {
        "jc-aaaaaa": {"labels": {RUN_LABEL: "aaaaaa"}, "annotations": {marker.HEARTBEAT: soon}},
        "jc-aaaaaa-01": {"labels": {RUN_LABEL: "aaaaaa"}},
        "jc-bbbbbb": {"labels": {RUN_LABEL: "bbbbbb"}},
        "jc-bbbbbb-01": {"labels": {RUN_LABEL: "bbbbbb"}},
        "jc-bbbbbb-02": {},
        "copied-label": {"labels": {RUN_LABEL: "bbbbbb"}},
    }
    for name, metadata in namespaces.items():
        guest.api.create(NAMESPACES.path(), {"metadata": {"name": name, **metadata}})

    assert main(["clean", "--context", CONTEXT]) == 0
    active = {
        each["metadata"]["name"] for each in guest.api.items(NAMESPACES.path(), fieldSelector="status.phase=Active")
    }
    for name in namespaces:
        guest.api.delete(NAMESPACES.path(name=name))
    assert namespaces.keys() - active == {"jc-bbbbbb", "jc-bbbbbb-01"}


def test_a_live_run_keeps_its_heartbeat_fresh(guest, monkeypatch):
    monkeypatch.setattr(marker, "_HEARTBEAT_SECONDS", 0.05)
    ours = marker.Marker(guest.api, "cccccc")
    ours.create(NamespaceContents())
    try:
        path = NAMESPACES.path(name=ours.namespace)
        wait_until(lambda: marker.HEARTBEAT in guest.api.get(path)["metadata"].get("annotations", {}), 60, "a beat")
    finally:
        ours.remove_run()
    assert guest.namespaces() == []
