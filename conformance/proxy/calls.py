"""What a request to the API server is about, from its method and URL alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

_RESOURCE_PATH = re.compile(
    r"/(?:api/v1|apis/(?P<group>[^/]+)/[^/]+)(?:/namespaces/(?P<namespace>[^/]+))?"
    r"/(?P<plural>[^/]+)(?:/(?P<name>[^/]+)(?:/(?P<subresource>.+))?)?"
)


@dataclass(frozen=True)
class Call:
    method: str
    group: str = ""
    namespace: str = ""
    plural: str = ""
    name: str = ""
    subresource: str = ""
    is_watch: bool = False
    is_dry_run: bool = False

    @classmethod
    def of(cls, method: str, path: str, query: Mapping[str, str]) -> "Call":
        match = _RESOURCE_PATH.fullmatch(path)
        parts = match.groupdict(default="") if match else {}
        return cls(method, is_watch=query.get("watch") in ("true", "1"), is_dry_run="dryRun" in query, **parts)

    @property
    def resource(self) -> tuple[str, str]:
        return self.group, self.plural

    @property
    def is_write(self) -> bool:
        """Events do not count: no operator reads them back, and they are sent at no fixed point."""
        return self.method != "GET" and self.plural != "events" and not self.is_dry_run

    def __str__(self) -> str:
        return f"{self.method} {'/'.join(filter(None, [self.plural, self.name, self.subresource]))}"
