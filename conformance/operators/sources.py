"""Read manifests from wherever an operator keeps them: files, a URL, a kustomization or a Helm chart."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import parse_qs, urlsplit
from urllib.request import build_opener

from conformance.errors import SetupError, UsageError
from conformance.host import conda
from conformance.host.proxies import EnvironmentProxy
from conformance.host.workspace import tail
from conformance.model.base import Json
from conformance.operators.manifests import namespace_named
from conformance.profiles.yaml_source import decode, parse_documents, read_text

MOST_BYTES = 64 << 20
_MOST_NODES = 10_000_000
_NETWORK_SECONDS = 30
_TOOL_SECONDS = 600
_PACKAGES = {"kustomize": "kustomize>=5,<6", "helm": "kubernetes-helm>=3.14,<4"}
_KUSTOMIZATIONS = ("kustomization.yaml", "kustomization.yml", "Kustomization")
_GIT = re.compile(r"^(git@|ssh://|github\.com/)|^\w+://.*(\.git($|[/?])|[?&]ref=)")
_OFFLINE = "Without a network, give a local copy with --set manifests=PATH."


@dataclass(frozen=True)
class Release:
    """What a Helm chart is rendered with."""

    name: str
    namespace: str
    values: Json = field(default_factory=dict)


def read_manifests(source: str, folder: Path, release: Release) -> list[Json]:
    """A relative path starts at `folder`."""
    objects = list(_read(source, folder, release))
    if not objects:
        raise UsageError(f"{source} holds no Kubernetes objects. Name the file or the folder that does.")
    return objects


def _read(source: str, folder: Path, release: Release) -> Iterator[Json]:
    path = (folder / Path(source).expanduser()).absolute()
    if _GIT.search(source) and not os.path.exists(path):  # noqa: PTH110 - pathlib raises on a long name
        yield from _parse(_run("kustomize", ["build", "--", _with_timeout(source)], _OFFLINE), source)
    elif source.startswith(("oci://", "http://", "https://")):
        is_chart = source.startswith("oci://") or source.partition("?")[0].endswith(".tgz")
        yield from _render_chart(source, release, _OFFLINE) if is_chart else _parse(_download(source), source)
    elif not os.path.exists(path):  # noqa: PTH110
        raise UsageError(f"There are no manifests at {source}. Check `--set manifests=` or `install.manifests`.")
    elif path.suffix == ".tgz" or (path / "Chart.yaml").exists():
        yield from _render_chart(str(path), release, "Check the chart and `install.helm`.")
    elif path.name in _KUSTOMIZATIONS or any((path / name).exists() for name in _KUSTOMIZATIONS):
        root = path if path.is_dir() else path.parent
        yield from _parse(_run("kustomize", ["build", str(root)], "Check the kustomization."), f"kustomize's {root}")
    else:
        in_folder = (each for each in path.glob("[!.]*") if each.suffix in (".yaml", ".yml", ".json"))
        for file in sorted(in_folder) if path.is_dir() else [path]:
            yield from _parse(read_text(file, MOST_BYTES), str(file))


def _with_timeout(url: str) -> str:
    """kustomize gives each git command 27 s unless the URL says otherwise, which is too little for a large project."""
    _, has_query, query = url.partition("?")
    return url if "timeout" in parse_qs(query) else f"{url}{'&' if has_query else '?'}timeout={_TOOL_SECONDS}"


def _download(url: str) -> str:
    try:
        if not urlsplit(url).hostname:
            raise ValueError("it names no host")
        with build_opener(EnvironmentProxy()).open(url, timeout=_NETWORK_SECONDS) as response:
            data, missing = response.read(MOST_BYTES + 1), response.length
    except ValueError as error:
        raise UsageError(f"{url} is not a URL: {error}. Check `--set manifests=`.") from error
    except (OSError, HTTPException) as error:
        raise SetupError(f"Cannot download {url}: {error}. Check the URL. {_OFFLINE}") from error
    if len(data) > MOST_BYTES:
        raise UsageError(f"{url} is larger than the limit of {MOST_BYTES >> 20} MiB. Is it the right file?")
    if missing:  # half a YAML file is often valid YAML
        raise SetupError(f"The download of {url} broke off after {len(data):,} bytes. Try again.")
    return decode(data, url)


def _render_chart(chart: str, release: Release, remedy: str) -> Iterator[Json]:
    arguments = ["template", "--include-crds", "--skip-tests", f"--namespace={release.namespace}", "--values=-"]
    with TemporaryDirectory() as folder:
        local = _pull(chart, Path(folder)) if chart.startswith("oci://") else chart
        text = _run("helm", [*arguments, "--", release.name, local], remedy, json.dumps(release.values))
    yield namespace_named(release.namespace)
    for each in _parse(text, f"Helm's {chart}"):
        hooks = (each["metadata"].get("annotations") or {}).get("helm.sh/hook", "install")
        if "install" in hooks:  # a hook for deletion would undo the rest
            yield each


def _pull(chart: str, folder: Path) -> str:
    """Apart from rendering, since some releases of Helm print the registry's messages among the manifests."""
    tagged = re.fullmatch(r"(oci://.*/[^/:@]+):([^/:]+)", chart)
    where = [f"--version={tagged[2]}", "--", tagged[1]] if tagged else ["--", chart]
    _run("helm", ["pull", f"--destination={folder}", *where], _OFFLINE)
    for archive in folder.iterdir():
        return str(archive)
    raise SetupError(f"`helm pull {chart}` brought no chart. {_OFFLINE}")


def _run(tool: str, arguments: list[str], remedy: str, given: str = "") -> str:
    """The user's own program if there is one, or else conda-forge's."""
    program = shutil.which(tool) or conda.install([_PACKAGES[tool]]) / tool
    what = f"`{tool} {arguments[0]} {arguments[-1]}`"
    try:
        done = subprocess.run(
            [program, *arguments],
            input=given.encode(),
            capture_output=True,
            timeout=_TOOL_SECONDS,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            check=False,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise SetupError(f"Cannot run {what}: {error}. {remedy}") from error
    if done.returncode:
        kind = SetupError if remedy == _OFFLINE else UsageError
        raise kind(f"{what} failed:\n{tail(done.stderr.decode(errors='replace'))}\n{remedy}")
    return decode(done.stdout, what)


def _parse(text: str, origin: str) -> Iterator[Json]:
    for document in parse_documents(text, origin, _MOST_NODES):
        value = document.value
        is_list = isinstance(value, dict) and value.get("kind") == "List" and isinstance(value.get("items"), list)
        for each in value["items"] if is_list else [value]:
            if not _is_object(each):
                line = document.line
                raise UsageError(
                    f"{origin}, line {line}: not a Kubernetes object. Give it apiVersion, kind and metadata.name."
                )
            yield each


def _is_object(value: object) -> bool:
    return (
        isinstance(value, dict)
        and isinstance(value.get("apiVersion"), str)
        and isinstance(value.get("kind"), str)
        and isinstance(value.get("metadata"), dict)
        and isinstance(value["metadata"].get("name"), str)
    )
