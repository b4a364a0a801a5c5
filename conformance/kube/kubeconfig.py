"""From a kubeconfig to an endpoint, and back."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from conformance.errors import ConformanceError, UsageError, nearest
from conformance.host.proxies import proxy_for
from conformance.kube.client import Endpoint
from conformance.kube.credential_plugin import log_in
from conformance.model.base import Json

_BEFORE_A_PLUGIN = ("auth-provider", "token", "tokenFile")


def check_context(context: str, path: Path | None = None) -> None:
    """Raises UsageError unless the kubeconfig has it. No plugin is run, and no server is asked."""
    _load(path, context)


def read_kubeconfig(path: Path | None, context: str | None, scratch: Path) -> Endpoint:
    """Without a path, $KUBECONFIG or ~/.kube/config. Inline certificates go to `scratch`; the file is never written."""
    from kubernetes.client import Configuration  # slow to import

    (config, chosen), loaded = _load(path, context), Configuration()
    loaded.proxy = None
    with _blaming_kubeconfig(path):
        _replace_plugin(config, chosen["context"])
        loader = _loader(config, chosen["name"], scratch)
        loader.load_and_set(loaded)
        proxy = _proxy(loaded.proxy, loaded.host)
    return Endpoint(
        server=loaded.host.rstrip("/"),
        ca_file=loaded.ssl_ca_cert,
        cert_file=loaded.cert_file,
        key_file=loaded.key_file,
        authorization=getattr(loader, "token", None),
        verify=loaded.verify_ssl,
        server_name=loaded.tls_server_name,
        proxy=proxy,
        # By name, so that a change of the current context cannot redirect a run.
        renew=partial(read_kubeconfig, path, chosen["name"], scratch),
    )


def write_kubeconfig(endpoint: Endpoint, path: Path) -> Path:
    """For an endpoint that takes a client certificate, or else a token."""
    cluster = {"server": endpoint.server, "certificate-authority": endpoint.ca_file}
    user = {"client-certificate": endpoint.cert_file, "client-key": endpoint.key_file}
    if endpoint.authorization and not endpoint.cert_file:
        user = {"token": endpoint.authorization.removeprefix("Bearer ")}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "run",
        "contexts": [{"name": "run", "context": {"cluster": "run", "user": "run"}}],
        "clusters": [{"name": "run", "cluster": cluster}],
        "users": [{"name": "run", "user": user}],
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(document), encoding="utf-8")
    return path


def _load(path: Path | None, context: str | None) -> tuple[Any, Json]:
    """The merged files, and the context in them."""
    from kubernetes.config.kube_config import KubeConfigMerger

    with _blaming_kubeconfig(path):
        merged = KubeConfigMerger(_location(path)).config
        if merged is None:
            raise UsageError(f"There is no kubeconfig at {_location(path)}. Set KUBECONFIG to the path of yours.")
        known = [str(each["name"]) for each in merged.value["contexts"]]
        if context and context not in known:
            remedy = nearest(context, known) or f" It has: {', '.join(known) or 'none'}."
            raise UsageError(f"The kubeconfig {_location(path)} has no context {context!r}.{remedy}")
        chosen = _loader(merged, context, None).current_context
        user = _entry(merged, "user", chosen["context"])
        # The library would ignore this, and act with the rights of whoever impersonates.
        if user and (user.value.get("user") or {}).get("as"):
            raise UsageError(
                f"The kubeconfig's user {user['name']} has `as`, and impersonation is not supported. Use a token."
            )
    return merged, chosen


def _loader(config: Any, context: str | None, scratch: Path | None) -> Any:
    from kubernetes.config.kube_config import KubeConfigLoader

    return KubeConfigLoader(config, context, config_base_path=None, temp_file_path=scratch and str(scratch))


def _entry(config: Any, kind: str, context: Json) -> Any:
    """The context's user or cluster, if it has one."""
    return next((each for each in config.value[f"{kind}s"] if each["name"] == context.get(kind)), None)


def _replace_plugin(config: Any, context: Json) -> None:
    """With the credentials that it gives, in memory."""
    entry = _entry(config, "user", context)
    user = (entry and entry.value.get("user")) or {}
    if (plugin := user.pop("exec", None)) and not any(map(user.get, _BEFORE_A_PLUGIN)):
        user |= log_in(plugin, _entry(config, "cluster", context).value["cluster"], Path(entry.path).absolute().parent)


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
