"""From a kubeconfig to an endpoint, and back."""

import json
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from conformance.errors import ConformanceError, SetupError, UsageError, nearest
from conformance.kube.client import Endpoint

_LOOPBACK = ("127.0.0.1", "::1", "localhost")  # which kubectl never sends through a proxy


def check_context(context: str, path: Path | None = None) -> None:
    """Raises UsageError unless the kubeconfig has it. No plugin is run, and no server is asked."""
    _load(path, context, None)


def read_kubeconfig(path: Path | None, context: str | None, scratch: Path) -> Endpoint:
    """Without a path, $KUBECONFIG or ~/.kube/config. Inline certificates go to `scratch`; the file is never written."""
    from kubernetes.client import Configuration  # slow to import

    loader, loaded = _load(path, context, scratch), Configuration()
    loaded.proxy = None
    with _blaming_kubeconfig(path), _logged_errors() as failures:
        loader.load_and_set(loaded)
    if failures:
        raise SetupError(f"The kubeconfig's credential plugin failed: {failures[0].getMessage()}. Log in again.")
    return Endpoint(
        server=loaded.host.rstrip("/"),
        ca_file=loaded.ssl_ca_cert,
        cert_file=loaded.cert_file,
        key_file=loaded.key_file,
        authorization=getattr(loader, "token", None),
        verify=loaded.verify_ssl,
        server_name=loaded.tls_server_name,
        proxy=_proxy(loaded.proxy, loaded.host),
        # By name, so that a change of the current context cannot redirect a run.
        renew=partial(read_kubeconfig, path, loader.current_context["name"], scratch),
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


def _load(path: Path | None, context: str | None, scratch: Path | None) -> Any:
    from kubernetes.config.kube_config import KubeConfigLoader, KubeConfigMerger

    with _blaming_kubeconfig(path):
        merged = KubeConfigMerger(_location(path)).config
        if merged is None:
            raise UsageError(f"There is no kubeconfig at {_location(path)}. Set KUBECONFIG to the path of yours.")
        known = [str(each["name"]) for each in merged.value["contexts"]]
        if context and context not in known:
            remedy = nearest(context, known) or f" It has: {', '.join(known) or 'none'}."
            raise UsageError(f"The kubeconfig {_location(path)} has no context {context!r}.{remedy}")
        loader = KubeConfigLoader(merged, context, config_base_path=None, temp_file_path=scratch and str(scratch))
        user = loader.current_context["context"].get("user")
        # The library would ignore this, and act with the rights of whoever impersonates.
        if any(each["name"] == user and (each.value.get("user") or {}).get("as") for each in merged.value["users"]):
            raise UsageError(f"The kubeconfig's user {user} has `as`, and impersonation is not supported. Use a token.")
    return loader


def _location(path: Path | None) -> str:
    return str(path or os.environ.get("KUBECONFIG") or "~/.kube/config")


def _proxy(named: str | None, server: str) -> str | None:
    url = urlsplit(server)
    direct = url.hostname in _LOOPBACK or proxy_bypass(url.netloc)
    proxy = named or (None if direct else getproxies().get(url.scheme))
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


@contextmanager
def _logged_errors() -> Iterator[list[logging.LogRecord]]:
    """The library only logs a plugin's failure, and goes on without credentials."""
    handler = BufferingHandler(capacity=100)
    handler.setLevel(logging.ERROR)
    handler.addFilter(lambda record: record.module == "kube_config")
    logging.root.addHandler(handler)
    try:
        yield handler.buffer
    finally:
        logging.root.removeHandler(handler)
