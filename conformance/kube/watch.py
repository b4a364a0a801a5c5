"""Follow a collection in a thread, and say so if any change may have been missed."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

import urllib3

from conformance.kube.client import Api, ApiError, Unreachable
from conformance.model.base import Json

_AS_TABLE = {"Accept": "application/json;as=Table;v=v1;g=meta.k8s.io,application/json"}
_RECONNECT_SECONDS = 0.2


class Change(NamedTuple):
    object: Json
    deleted: bool
    columns: Json | None


class _Expired(Exception):
    """The server no longer has the changes since our resource version."""


class Watch:
    def __init__(
        self,
        api: Api,
        path: str,
        on_change: Callable[[Change], None],
        on_gap: Callable[[str], None],
        *,
        with_columns: bool = False,
        only_we_create: bool = False,
    ) -> None:
        """With `only_we_create` no object comes and goes unknown to us, so a list can show that nothing was missed."""
        self._api = api
        self._path = path
        self._on_change = on_change
        self._on_gap = on_gap
        self._headers = _AS_TABLE if with_columns else {}
        self._query = {"includeObject": "Object"} if with_columns else {}
        self._column_names: list[str] = []
        self._version = ""
        self._delivered: dict[str, str] | None = {} if only_we_create else None  # each object's version, by uid
        self._response: urllib3.BaseHTTPResponse | None = None
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._follow, name=f"watch {path}", daemon=True)

    def start(self) -> None:
        """On return, what exists has been delivered and no later change can be missed silently."""
        self._list()
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self.disconnect()

    def disconnect(self) -> None:
        if self._response:
            with suppress(OSError, ValueError, RuntimeError):
                self._response.shutdown()

    def _list(self, after: _Expired | None = None) -> None:
        listing = json.loads(self._api.open("GET", self._path, query=self._query, headers=self._headers).data)
        self._version = listing["metadata"]["resourceVersion"]
        rows = list(self._rows(listing))
        if after:
            if self._delivered == {item["metadata"]["uid"]: item["metadata"]["resourceVersion"] for item, _ in rows}:
                return  # as when a CRD is replaced, which ends its watches
            self._on_gap(f"The watch of {self._path} had a gap: {after}")
        for item, columns in rows:
            self._deliver(Change(item, False, columns))

    def _deliver(self, change: Change) -> None:
        if self._delivered is not None:
            self._delivered[uid := change.object["metadata"]["uid"]] = change.object["metadata"]["resourceVersion"]
            if change.deleted:
                del self._delivered[uid]
        self._on_change(change)

    def _follow(self) -> None:
        expired: _Expired | None = None
        while not self._stopped.is_set():
            try:
                if expired:
                    self._list(after=expired)
                    expired = None
                self._stream()
            except _Expired as error:
                expired = error
            except (ApiError, Unreachable, urllib3.exceptions.HTTPError, OSError):
                # Nothing is lost: the next request resumes from the last version seen.
                self._stopped.wait(_RECONNECT_SECONDS)
            except Exception as error:  # a dead watch must never look like a quiet operator
                self._on_gap(f"The watch of {self._path} failed: {error!r}")
                return

    def _stream(self) -> None:
        query = {**self._query, "watch": "true", "resourceVersion": self._version}
        # On a busy cluster a quiet collection's version soon expires. A watch that the server ends gets a newer one.
        query |= {"allowWatchBookmarks": "true", "timeoutSeconds": str(max(1, int(self._api.timeout * 0.8)))}
        try:
            response = self._api.open("GET", self._path, query=query, headers=self._headers, stream=True)
        except ApiError as error:
            if error.status == 410:
                raise _Expired(error.message) from error
            raise
        self._response = response
        try:
            if self._stopped.is_set():
                return
            for line in _lines(response):
                event = json.loads(line)
                if event["type"] == "ERROR":
                    self._fail(event["object"])
                if event["type"] == "BOOKMARK":
                    self._name_columns(event["object"])
                    self._version = event["object"]["metadata"].get("resourceVersion") or self._version
                    continue
                for item, columns in self._rows(event["object"]):
                    self._version = item["metadata"]["resourceVersion"]
                    self._deliver(Change(item, event["type"] == "DELETED", columns))
        finally:
            response.close()

    def _fail(self, status: Json) -> None:
        if status.get("code") == 410:
            raise _Expired(status.get("message"))
        raise Unreachable(str(status.get("message")))

    def _rows(self, body: Json) -> Iterator[tuple[Json, Json | None]]:
        if body.get("kind") != "Table":
            yield from ((item, None) for item in (body["items"] or [] if "items" in body else [body]))
            return
        self._name_columns(body)
        for row in body.get("rows") or []:
            yield row["object"], dict(zip(self._column_names, row["cells"], strict=False))

    def _name_columns(self, body: Json) -> None:
        """A stream names them once."""
        if definitions := body.get("columnDefinitions"):
            self._column_names = [column["name"] for column in definitions]


def _lines(response: urllib3.BaseHTTPResponse) -> Iterator[bytes]:
    pending = b""
    for chunk in response.stream(None):
        *complete, pending = (pending + chunk).split(b"\n")
        yield from filter(None, complete)
