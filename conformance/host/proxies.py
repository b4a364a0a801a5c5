"""Which HTTP proxy the environment names for a URL. `NO_PROXY` is read as Go's programs, such as kubectl, read it."""

import os
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, Request, getproxies, proxy_bypass

_ALWAYS_DIRECT = ("localhost", "127.0.0.0/8", "::1")
_PORTS = {"http": 80, "https": 443}


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    host, port = parts.hostname or "", parts.port or _PORTS.get(parts.scheme)
    listed = f"{os.environ.get('NO_PROXY', '')},{os.environ.get('no_proxy', '')}"
    entries = [*_ALWAYS_DIRECT, *filter(None, map(str.strip, listed.lower().split(",")))]
    # Python knows no ranges and no wildcards, but it does know the settings of macOS.
    is_direct = any(_covers(entry, host, port) for entry in entries) or proxy_bypass(parts.netloc)
    return None if is_direct else getproxies().get(parts.scheme)


class EnvironmentProxy(ProxyHandler):
    """For urllib. It decides anew after each redirect."""

    def proxy_open(self, req: Request, proxy: str, type: str) -> object:
        return super().proxy_open(req, proxy, type) if proxy_for(req.full_url) else None


def _covers(entry: str, host: str, port: int | None) -> bool:
    entry = entry.removesuffix(f":{port}") if entry.count(":") == 1 or entry.startswith("[") else entry
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    return entry in ("*", host) or host.endswith(f".{entry.lstrip('*.')}")
