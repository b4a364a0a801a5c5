import json
import os
import shutil
import tarfile
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from conformance.assets import MANIFESTS
from conformance.clusters.capabilities import CAPABILITIES
from conformance.errors import SetupError, UsageError
from conformance.model.settings import Settings
from conformance.operators import sources
from conformance.operators.installation import plan_installation
from conformance.operators.sources import Release, read_manifests
from conformance.profiles.loading import load_profile

RELEASE = Release("trial", "operators", {"size": 3})


def config_map(name):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n"


def names(source, folder):
    return [each["metadata"]["name"] for each in read_manifests(str(source), folder, RELEASE)]


class Files(SimpleHTTPRequestHandler):
    def send_header(self, keyword, value):
        cut_short = self.path == "/cut.yaml" and keyword == "Content-Length"
        super().send_header(keyword, "9999" if cut_short else value)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Files, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture
def chart(tmp_path):
    files = {
        "Chart.yaml": "{apiVersion: v2, name: chart, version: 1.0.0}",
        "values.yaml": "size: 1",
        "crds/crd.yaml": config_map("from-crds"),
        "templates/main.yaml": config_map("{{ .Release.Name }}-{{ .Release.Namespace }}-{{ .Values.size }}"),
        "templates/undo.yaml": config_map("undo") + "  annotations: {helm.sh/hook: pre-delete}\n",
    }
    for name, text in files.items():
        (tmp_path / "chart" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "chart" / name).write_text(text)
    return tmp_path / "chart"


def test_a_folder_gives_its_yaml_and_json_files_in_order(tmp_path):
    item = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "listed"}}
    (tmp_path / "b.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": [item]}))
    (tmp_path / "a.yml").write_text(f"---\n{config_map('one')}---\n# nothing\n---\n{config_map('two')}")
    (tmp_path / "README.md").write_text("not a manifest")
    (tmp_path / "._a.yml").write_bytes(b"\0\5\26\7")  # as macOS leaves in an archive
    assert names(".", tmp_path) == ["one", "two", "listed"]


def test_a_url_saved_on_windows_reads_like_a_clean_one(tmp_path, site):
    (tmp_path / "all.yaml").write_bytes(config_map("one").replace("\n", "\r\n").encode("utf-8-sig"))
    assert names(f"{site}/all.yaml", tmp_path) == ["one"]


def test_a_download_from_a_range_in_no_proxy_is_direct(tmp_path, site, monkeypatch, port):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port.number}")
    monkeypatch.setenv("no_proxy", "127.0.0.0/8")
    (tmp_path / "all.yaml").write_text(config_map("one"))
    assert names(f"{site}/all.yaml", tmp_path) == ["one"]


@pytest.mark.parametrize(
    ("path", "error", "message"),
    [
        ("missing.yaml", SetupError, "404.*--set manifests=PATH"),
        ("cut.yaml", SetupError, "broke off"),
        ("page.html", UsageError, r"http://127.*page.html, line 1: not a Kubernetes object"),
        ("large.yaml", UsageError, "larger than the limit"),
    ],
)
def test_a_bad_download_says_why(tmp_path, site, monkeypatch, path, error, message):
    monkeypatch.setattr(sources, "MOST_BYTES", 1000)
    (tmp_path / "cut.yaml").write_text(config_map("one"))
    (tmp_path / "page.html").write_text("<html>Sign in</html>")
    (tmp_path / "large.yaml").write_text("#" * 2000)
    with pytest.raises(error, match=message):
        names(f"{site}/{path}", tmp_path)


@pytest.mark.parametrize(
    ("source", "message"),
    [("nowhere", "no manifests at"), ("n" * 5000, "no manifests at"), (".", "holds no"), ("https://", "not a URL")],
    ids=["missing", "long", "empty", "no-host"],
)
def test_a_source_with_nothing_in_it_is_refused(tmp_path, source, message):
    with pytest.raises(UsageError, match=message):
        names(source, tmp_path)


def test_a_kustomization_may_rename_the_operators_deployment(tmp_path):
    shutil.copytree(MANIFESTS / "reference", tmp_path, dirs_exist_ok=True)
    (tmp_path / "kustomization.yaml").write_text("{resources: [crd.yaml, operator.yaml], namePrefix: our-}")
    profile = load_profile("reference", {"manifests": str(tmp_path)})
    objects = plan_installation(profile, CAPABILITIES["kind"], Settings("reference")).objects
    assert [each["metadata"]["name"] for each in objects if each["kind"] == "Deployment"] == ["our-reference-operator"]


def test_a_broken_kustomization_shows_what_kustomize_said(tmp_path):
    (tmp_path / "kustomization.yaml").write_text("resources: [gone.yaml]")
    with pytest.raises(UsageError, match=r"gone\.yaml"):
        names("kustomization.yaml", tmp_path)


def test_a_chart_gets_its_release_and_values_and_loses_its_deletion_hooks(chart):
    assert names(chart, chart) == ["operators", "from-crds", "trial-operators-3"]


def test_a_packed_chart_is_read_from_a_url(chart, tmp_path, site):
    with tarfile.open(tmp_path / "chart-1.0.0.tgz", "w:gz") as archive:
        archive.add(chart, "chart")
    assert "trial-operators-3" in names(f"{site}/chart-1.0.0.tgz", tmp_path)


@pytest.fixture
def own_tool(tmp_path, monkeypatch):
    def install(tool, script):
        (tmp_path / tool).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / tool).chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")

    return install


@pytest.mark.parametrize(
    ("source", "added"),
    [
        ("https://git.test/a//b?ref=v1;$(true)", "&timeout=600"),
        ("https://git.test/a.git//b", "?timeout=600"),
        ("https://git.test/a//b?timeout=90s&ref=v1", ""),
    ],
)
def test_a_remote_kustomization_goes_to_the_users_own_tool_with_time_to_fetch_it(tmp_path, own_tool, source, added):
    own_tool("kustomize", f"printf '{config_map('%s')}' \"'$*'\"")
    assert names(source, tmp_path) == [f"build -- {source}{added}"]


def test_what_helm_prints_about_a_registry_is_not_taken_for_a_manifest(tmp_path, own_tool):
    script = f"""
    case "$*" in *oci://*) printf 'Pulled: registry.test/x:1.2\\nDigest: sha256:00\\n---\\n' ;; esac
    for last; do :; done
    if [ "$1" = pull ]; then echo "$3 $last" >"${{2#--destination=}}/x.tgz"
    else printf '{config_map("%s")}' "$(cat "$last")"; fi
    """
    own_tool("helm", script)
    assert (
        names("oci://registry.test:5000/charts/x:1.2", tmp_path)[-1]
        == "--version=1.2 oci://registry.test:5000/charts/x"
    )
