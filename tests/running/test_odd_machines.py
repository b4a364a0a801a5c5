"""A full disk, no network, and paths with spaces."""

import json
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from conformance.clusters.embedded import releases
from conformance.operators import isolation
from tests.running.processes import needs_namespaces, started

RUN = ("--operator", "reference", "--cluster", "embedded")


@pytest.fixture
def small_disk():
    """A file system in a namespace of its own, by a path short enough for TMPDIR."""
    script = "mount -t tmpfs -o size=200m tmpfs /mnt && cd /mnt && echo mounted && cat"
    with subprocess.Popen(
        ["unshare", "-Urm", "sh", "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"mounted\n"
        yield Path(f"/proc/{holder.pid}/cwd")


def fill(disk):
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))


def cases_in(folder):
    return json.loads((folder / "report.json").read_text())["cases"]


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


@needs_namespaces
def test_a_warm_cache_needs_no_network_and_paths_may_have_spaces(tmp_path):
    releases.programs(releases.DEFAULT_VERSION)
    (folder := tmp_path / "my work").mkdir()
    offline = isolation.wrap([], outbound=None, inbound=None, links={})
    run = [sys.executable, "-m", "conformance", "run", *RUN, "--case", "all-succeed", "--out", "first try"]
    done = subprocess.run([*offline, *run], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {case["verdict"] for case in cases_in(folder / "first try")} == {"pass"}
