"""A full disk, no network, paths with spaces, an ASCII locale, and machines that lack something."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from conformance.cli import main
from conformance.clusters.embedded import releases
from conformance.clusters.kind import engine
from conformance.host import conda, isolation
from tests.running.processes import needs_namespaces, started

RUN = ("--operator", "reference", "--cluster", "embedded")
MEBIBYTES = 200


@pytest.fixture
def small_disk():
    """A file system in a namespace of its own, by a path short enough for TMPDIR."""
    script = f"mount -t tmpfs -o size={MEBIBYTES}m tmpfs /mnt && cd /mnt && echo mounted && cat"
    with subprocess.Popen(
        ["unshare", "-Urm", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield Path(f"/proc/{holder.pid}/cwd")


def fill(disk):
    size = os.statvfs(disk)
    assert size.f_blocks * size.f_frsize == MEBIBYTES << 20, "this is not the test's own file system"
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        for _ in range(MEBIBYTES + 1):
            file.write(bytes(1 << 20))


def cases_in(folder):
    return json.loads((folder / "report.json").read_text())["cases"]


@pytest.mark.slow
@pytest.mark.cluster
@needs_namespaces
@pytest.mark.parametrize("workers", ["0", "2"])
def test_a_full_disk_is_named_and_the_finished_cases_are_kept(tmp_path, small_disk, workers):
    options = ("--case", "worker-only", "--case", "missing-data-file", "-n", workers, "--out", small_disk / "out")
    with started(tmp_path, *RUN, *options, "--timeout-scale", "0.4", env={"TMPDIR": str(small_disk)}) as run:
        run.await_line("PASS")
        fill(small_disk)
        assert run.end() == 3, run.output
        assert run.leftovers() == []
    assert "No space left on device" in run.output
    assert "Traceback" not in run.output
    cases = cases_in(small_disk / "out")
    assert {case["verdict"] for case in cases} == {"pass", "inconclusive"}
    assert all("No space left" in case["reason"] for case in cases if case["verdict"] == "inconclusive")
    assert run.output.count("PASS") == sum(case["verdict"] == "pass" for case in cases)
    assert sorted(path.name for path in small_disk.iterdir()) == ["filler", "out"]


@needs_namespaces
def test_a_disk_that_is_full_from_the_start_is_refused(small_disk, command):
    fill(small_disk)
    done = command("run", *RUN, "--out", small_disk / "out")
    assert done.returncode == 2
    assert "No space left on device. Choose another folder with --out." in done.stderr


@pytest.mark.cluster
@needs_namespaces
def test_a_warm_cache_needs_no_network_and_paths_may_have_spaces(tmp_path):
    releases.programs(releases.DEFAULT_VERSION)
    (folder := tmp_path / "my work").mkdir()
    offline = isolation.wrap([], outbound=None, inbound=None, links={})
    run = [sys.executable, "-m", "conformance", "run", *RUN, "--case", "all-succeed", "--out", "first try"]
    done = subprocess.run([*offline, *run], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {case["verdict"] for case in cases_in(folder / "first try")} == {"pass"}


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.parametrize("front", [["conformance", "run"], ["pytest", "--noconftest"]], ids=" ".join)
def test_an_ascii_locale_changes_no_result(tmp_path, front):
    profile = 'extends: reference\ntitle: Zoë’s\ninstall: {process: {files: {note.txt: "größer"}}}\n'  # noqa: RUF001
    (tmp_path / "mine.yaml").write_text(profile, encoding="utf-8")
    options = ["--operator=./mine.yaml", "--cluster=embedded", "--set=defect=counts-wiped", "--vendor=Müller"]
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    done = subprocess.run(
        [sys.executable, "-m", *front, *options, "--case=counts-survive-completion[failed-cleanup-default]"],
        cwd=tmp_path,
        env={**os.environ, **ascii_only},
        capture_output=True,
    )
    assert (done.returncode, b"Traceback" in done.stdout + done.stderr) == (1, False), done.stdout + done.stderr
    assert [case["verdict"] for case in cases_in(tmp_path / "results/mine")] == ["fail"]
    assert main(["verify", str(tmp_path / "results/mine")]) == 0


def test_a_home_that_cannot_be_written_gets_its_remedy(command, tmp_path):
    (tmp_path / "home").write_text("not even a folder")
    home = {"HOME": str(tmp_path / "home"), "XDG_CACHE_HOME": "", "JOB_CONFORMANCE_CACHE": ""}
    done = command("run", *RUN, env=home)
    assert (done.returncode, "Set JOB_CONFORMANCE_CACHE to a folder" in done.stderr) == (3, True), done.stderr


@pytest.mark.parametrize("lacking", ["etcd", "kubernetes-server"])
def test_a_platform_without_the_programs_is_sent_to_kind_at_once(monkeypatch, capsys, lacking):
    monkeypatch.setattr(conda, "is_installed", lambda _: False)
    monkeypatch.setattr(conda, "machine", lambda: "osx-64")
    monkeypatch.setattr(conda, "versions", lambda package: [] if package.startswith(lacking) else ["1.34.3"])
    assert main(["run", *RUN]) == 2
    assert "for osx-64. Use --cluster kind." in capsys.readouterr().err


def test_low_inotify_limits_are_named_with_the_command_that_raises_them(tmp_path):
    (tmp_path / "max_user_watches").write_text("524288\n")
    (tmp_path / "max_user_instances").write_text("128\n")
    assert engine.inotify_advice(tmp_path).endswith("sudo sysctl fs.inotify.max_user_instances=512")
    (tmp_path / "max_user_instances").write_text("512\n")
    assert engine.inotify_advice(tmp_path) is None


@pytest.mark.parametrize(
    ("tools", "provider", "chosen"),
    [
        ({"docker": "Docker version 28", "podman": "podman version 5"}, "", "docker"),
        ({"docker": "Docker version 28", "podman": "podman version 5"}, "podman", "podman"),
        ({"docker": "podman version 5", "podman": "podman version 5"}, "", "podman"),
        ({"podman": "podman version 5"}, "", "podman"),
    ],
)
def test_the_engine_is_the_one_that_kind_chooses(tmp_path, monkeypatch, tools, provider, chosen):
    for tool, version in tools.items():
        (tmp_path / tool).write_text(f"#!/bin/sh\necho {version}\n")
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(engine.PROVIDER_VARIABLE, provider)
    assert engine.engine() == chosen


@needs_namespaces
def test_apparmors_restriction_is_named_with_its_remedy(tmp_path, monkeypatch):
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setattr(isolation, "_APPARMOR_SWITCH", tmp_path / "switch")
    assert isolation.obstacle.__wrapped__() is None
    monkeypatch.setattr(isolation, "wrap", lambda *_, **__: ["false"])
    assert "sysctl kernel.apparmor_restrict_unprivileged_userns=0" in isolation.obstacle.__wrapped__()
