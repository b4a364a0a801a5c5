"""From a kubeconfig to an endpoint, and back."""

import json
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

import yaml
from yarl import URL

from conformance.errors import ConformanceError, UsageError, nearest
from conformance.host.proxies import proxy_for
from conformance.kube.client import Endpoint
from conformance.kube.credential_plugin import log_in
from conformance.model.base import Json

IN_CLUSTER = "in-cluster"
_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_BEFORE_A_PLUGIN = ("auth-provider", "token", "tokenFile")
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_IMPORTING = threading.Lock()  # two threads that import `kubernetes` at once deadlock


class _Entry(NamedTuple):
    """A context, a cluster or a user."""

    settings: Json
    folder: Path  # of the file that it is in

    def with_absolute_paths(self) -> Json:
        return self.settings | {key: str(self.folder / path) for key in _PATH_KEYS if (path := self.settings.get(key))}


class _Context(NamedTuple):
    name: str
    cluster: _Entry
    user: _Entry


def check_context(context: str, path: Path | None = None) -> None:
    """Raises UsageError unless the kubeconfig has it. No plugin is run, and no server is asked."""
    _load(path, context)


def read_kubeconfig(path: Path | None, context: str | None, scratch: Path) -> Endpoint:
    """Without a path, $KUBECONFIG or ~/.kube/config. Inline certificates go to `scratch`; the file is never written."""
    with _IMPORTING:  # slow, and most commands do without
        from kubernetes.client import Configuration
        from kubernetes.config import load_kube_config_from_dict

    chosen, loaded = _load(path, context), Configuration()
    loaded.proxy = None
    with _blaming_kubeconfig(path):
        document = _kubeconfig(chosen.cluster.with_absolute_paths(), _credentials(chosen))
        load_kube_config_from_dict(
            document, client_configuration=loaded, persist_config=False, temp_file_path=str(scratch)
        )
        proxy = _proxy(loaded.proxy, loaded.host)
    return Endpoint(
        server=loaded.host.rstrip("/"),
        ca_file=loaded.ssl_ca_cert,
        cert_file=loaded.cert_file,
        key_file=loaded.key_file,
        authorization=loaded.api_key.get("BearerToken"),
        verify=loaded.verify_ssl,
        server_name=loaded.tls_server_name,
        proxy=proxy,
        # By name, so that a change of the current context cannot redirect a run.
        renew=partial(read_kubeconfig, path, chosen.name, scratch),
    )


def write_kubeconfig(endpoint: Endpoint, path: Path) -> Path:
    """For an endpoint that takes a client certificate, or else a token."""
    cluster = {"server": endpoint.server, "certificate-authority": endpoint.ca_file}
    user = {"client-certificate": endpoint.cert_file, "client-key": endpoint.key_file}
    if endpoint.authorization and not endpoint.cert_file:
        user = {"token": endpoint.authorization.removeprefix("Bearer ")}
    path.touch(mode=0o600)
    path.write_text(json.dumps(_kubeconfig(cluster, user)), encoding="utf-8")
    return path


def write_pods_kubeconfig(path: Path) -> Path:
    """For this pod's service account, as the context IN_CLUSTER. The kubelet renews the token in its file."""
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if not (host and (_ACCOUNT / "token").exists()):
        raise UsageError("This command runs only in a pod with a service account. Use `job-conformance manifests`.")
    server = URL.build(scheme="https", host=host, port=int(port))
    cluster = {"server": str(server), "certificate-authority": str(_ACCOUNT / "ca.crt")}
    path.write_text(
        json.dumps(_kubeconfig(cluster, {"tokenFile": str(_ACCOUNT / "token")}, IN_CLUSTER)), encoding="utf-8"
    )
    return path


def _kubeconfig(cluster: Json, user: Json, context: str = "run") -> Json:
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": context,
        "contexts": [{"name": context, "context": {"cluster": "run", "user": "run"}}],
        "clusters": [{"name": "run", "cluster": cluster}],
        "users": [{"name": "run", "user": user}],
    }


def _load(path: Path | None, context: str | None) -> _Context:
    """As for kubectl, the first file that sets a thing wins. The library has no public way to merge and not log in."""
    location = _location(path)
    with _blaming_kubeconfig(path):
        paths = (Path(each).expanduser().absolute() for each in location.split(os.pathsep) if each)
        files = {each: yaml.safe_load(each.read_bytes()) or {} for each in paths if each.exists()}
        if not files:
            raise UsageError(f"There is no kubeconfig at {location}. Set KUBECONFIG to the path of yours.")
        contexts, clusters, users = (_entries(files, kind) for kind in ("context", "cluster", "user"))
        name = context or next(filter(None, (each.get("current-context") for each in files.values())), "")
        if name not in contexts:
            remedy = nearest(name, list(contexts)) or f" It has: {', '.join(contexts) or 'none'}."
            raise UsageError(f"The kubeconfig {location} has no context {name!r}.{remedy}")
        cluster, user = (str(contexts[name].settings.get(kind)) for kind in ("cluster", "user"))
        if cluster not in clusters:
            raise ValueError(f"it has no cluster {cluster!r}, which the context {name!r} names")
        chosen = _Context(name, clusters[cluster], users.get(user, _Entry({}, Path())))
        # The library would ignore this, and act with the rights of whoever impersonates.
        if chosen.user.settings.get("as"):
            raise UsageError(f"The kubeconfig's user {user} has `as`, and impersonation is not supported. Use a token.")
    return chosen


def _entries(files: dict[Path, Json], kind: str) -> dict[str, _Entry]:
    entries: dict[str, _Entry] = {}
    for path, document in files.items():
        for each in document.get(f"{kind}s") or []:
            entries.setdefault(str(each["name"]), _Entry(each.get(kind) or {}, path.parent))
    return entries


def _credentials(context: _Context) -> Json:
    """The user's settings, with what a plugin gives in place of the plugin."""
    user = context.user.with_absolute_paths()
    if (plugin := user.pop("exec", None)) and not any(map(user.get, _BEFORE_A_PLUGIN)):
        user |= log_in(plugin, context.cluster.settings, context.user.folder)
    return user


def _location(path: Path | None) -> str:
    return str(path or os.environ.get("KUBECONFIG") or "~/.kube/config")


def _proxy(named: str | None, server: str) -> str | None:
    proxy = named or proxy_for(server)
    if proxy and "://" not in proxy:
        return f"http://{proxy}"
    if proxy and not proxy.startswith(("http://", "https://")):
        raise UsageError(f"A {urlsplit(proxy).scheme} proxy to {server} is not supported. Use an HTTP proxy.")
    return proxy


@contextmanager
def _blaming_kubeconfig(path: Path | None) -> Iterator[None]:
    try:
        yield
    except ConformanceError:
        raise
    except Exception as error:  # the library checks little, and lets any error through
        problem = " ".join(str(error).split("\n")[0].split()).rstrip(".")[:300]
        raise UsageError(
            f"Cannot use the kubeconfig {_location(path)}: {problem}. Check it with `kubectl config view`."
        ) from error
