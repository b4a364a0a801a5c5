"""`--control-plane` takes programs from a folder."""

import json

import pytest

from conformance.clusters.embedded import releases

RUN = ["run", "--operator=batch-job", "--case=all-succeed[one-worker]", "--out=out", "--control-plane=mine"]


def program(folder, name, text, mode=0o755):
    (folder / "mine").mkdir(exist_ok=True)
    (path := folder / "mine" / name).write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(mode)


@pytest.mark.cluster
def test_a_maintainers_own_job_controller_is_judged_and_named(command, tmp_path):
    real = releases.programs(releases.DEFAULT_VERSION) / "kube-controller-manager"
    version = '[ "$1" != --version ] || exec echo Kubernetes v1.34.0-mine'
    program(tmp_path, "kube-controller-manager", f'{version}\necho "$@" >>"{tmp_path}/calls"\nexec "{real}" "$@"')
    done = command(*RUN, "--known-defects")
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert (done.returncode, report["cluster"]["kind"]) == (0, "embedded"), done.stdout + done.stderr
    assert "--controllers=job " in (tmp_path / "calls").read_text()
    assert report["cluster"]["ownPrograms"]["kube-controller-manager"].startswith("v1.34.0-mine (sha256:")
    assert (report["operator"]["version"], report["knownFailures"]) == ("v1.34.0-mine", [])
    assert "v1.34.0-mine (sha256:" in (tmp_path / "out/report.html").read_text()


@pytest.mark.parametrize(
    ("name", "text", "mode", "more", "said"),
    [
        ("kubelet", "", 0o755, [], "is no folder with any of kube-apiserver"),
        ("etcd", "", 0o644, [], "is not an executable file"),
        ("kube-apiserver", "exit 1", 0o755, [], "--version` failed"),
        ("kube-apiserver", "echo Kubernetes v0.0.0-master", 0o755, [], "names no release"),
        ("etcd", "echo etcd Version: 3.6.1", 0o755, ["--keep"], "Leave one of them out"),
        ("etcd", "echo etcd Version: 3.6.1", 0o755, ["--cluster=kind"], "is for --cluster embedded"),
    ],
)
def test_a_folder_that_will_not_do_is_refused(command, tmp_path, name, text, mode, more, said):
    program(tmp_path, name, text, mode)
    done = command(*RUN, *more)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
