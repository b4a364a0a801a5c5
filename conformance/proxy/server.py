"""Passes the operator's requests on, byte for byte, unless a fault is due. It listens on loopback only.

A host process shows the run's client certificate, and acts with the suite's rights. An operator in a pod shows a token
of its own service account, and acts with that.
"""

import asyncio
import logging
import socket
import ssl
import threading
import time
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from aiohttp import ClientError, ClientResponse, ClientSession, ClientTimeout, TCPConnector, web
from yarl import URL

from conformance.errors import SetupError
from conformance.host.pki import Authority
from conformance.kube.client import TOKEN_REVIEWS, Api, Endpoint, tls_context
from conformance.model.fault import CRASHES, Effect, Watched
from conformance.proxy.calls import Call
from conformance.proxy.fault_table import FaultTable
from conformance.proxy.frames import expiry_event, failure, split_events
from conformance.proxy.tunnel import Relay, Tunnel, until_first_ends

_REQUEST_HEADERS = ("accept", "content-type", "user-agent")
_IDENTITY_HEADERS = ("authorization", "impersonate-user", "impersonate-group", "impersonate-uid")
_RESPONSE_HEADERS = ("Content-Type", "Retry-After", "Warning")
_MOST_BODY_BYTES = 64 << 20
_REFUSALS: dict[Effect | None, tuple[int, str]] = {
    "throttle": (429, "TooManyRequests"),
    "error": (500, "InternalError"),
}


@dataclass(frozen=True)
class PodClient:
    relay: Relay
    user: str  # the only one to be admitted


class FaultProxy:
    def __init__(self, api: Api, fault_table: FaultTable, folder: Path, pod: PodClient | None = None) -> None:
        self.fault_table = fault_table
        self.on_crash: Callable[[], None] = lambda: None  # kills the operator, and starts it again
        self._api = api
        self._pod = pod
        self._admitted: set[str] = set()
        authority = Authority(folder, "proxy")
        serving, client = authority.issue("proxy", *([pod.relay.address] if pod else [])), authority.issue("operator")
        self._tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=authority.cert)
        self._tls.load_cert_chain(serving.cert, serving.key)
        self._tls.verify_mode = ssl.CERT_NONE if pod else ssl.CERT_REQUIRED
        self._upstream = api.endpoint
        if pod:  # the API server would prefer our certificate to the operator's token
            self._upstream = replace(api.endpoint, cert_file=None, key_file=None, authorization=None)
        self._socket = socket.create_server(("127.0.0.1", 0))
        port = self._socket.getsockname()[1]
        self.endpoint = Endpoint(f"https://127.0.0.1:{port}", str(authority.cert), str(client.cert), str(client.key))
        self.tunnel = Tunnel(pod.relay, port) if pod else None
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="fault proxy", daemon=True)
        self._watch_changed = asyncio.Event()

    def start(self) -> None:
        logging.getLogger("asyncio").setLevel(logging.ERROR)  # it warns of each write to an operator that we killed
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._open(), self._loop).result()
        self.fault_table.on_watch_change = self._wake_watches

    def close(self) -> None:
        self.fault_table.on_watch_change = lambda: None
        asyncio.run_coroutine_threadsafe(self._close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _open(self) -> None:
        upstream = self._upstream
        self._session = ClientSession(
            connector=TCPConnector(ssl=tls_context(upstream), limit=0),
            timeout=ClientTimeout(),
            headers={"Authorization": upstream.authorization} if upstream.authorization else None,
            skip_auto_headers=("Accept-Encoding", "Content-Type"),
            proxy=upstream.proxy,
        )
        # A dead operator's watches must end with it, and its last write must not.
        self._runner = web.ServerRunner(
            web.Server(self._handle, handler_cancellation=True, access_log=None), shutdown_timeout=0.01
        )
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket, ssl_context=self._tls).start()
        self._tunnelling = self.tunnel and asyncio.create_task(self.tunnel.run())

    async def _close(self) -> None:
        for site in self._runner.sites:
            await site.stop()
        # A write outlives its handler, and aiohttp logs an error for a handler that ends as its own wait for it does.
        while others := asyncio.all_tasks() - {asyncio.current_task()}:
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
        await self._runner.cleanup()
        await self._session.close()

    def _wake_watches(self) -> None:
        def wake() -> None:
            changed, self._watch_changed = self._watch_changed, asyncio.Event()
            changed.set()

        self._loop.call_soon_threadsafe(wake)

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        call = Call.of(request.method, request.path, request.query)
        with suppress(ClientError, ConnectionError, SetupError):
            if not await self._admits(request.headers.get("Authorization", "")):
                status = failure(401, "Unauthorized", "the fault proxy serves only the operator under test")
                return web.json_response(status, status=401)
            body = await request.clone(client_max_size=_MOST_BODY_BYTES).read()
            if call.is_watch:
                return await self._stream(request, self.fault_table.watched(call))
            if not self.fault_table.is_dying and (response := await asyncio.shield(self._pass(request, call, body))):
                return response
        if request.transport:
            request.transport.abort()
        raise asyncio.CancelledError

    async def _admits(self, authorization: str) -> bool:
        if self._pod is None or authorization in self._admitted:
            return True
        if token := authorization.partition("Bearer ")[2]:
            review = await asyncio.to_thread(self._api.create, TOKEN_REVIEWS.path(), {"spec": {"token": token}})
            if review["status"].get("authenticated") and review["status"]["user"]["username"] == self._pod.user:
                self._admitted.add(authorization)
        return authorization in self._admitted

    async def _pass(self, request: web.BaseRequest, call: Call, body: bytes) -> web.Response | None:
        """None if the operator is to get no answer."""
        if self.fault_table.is_cut_off(call.namespace):
            return web.json_response(failure(503, "ServiceUnavailable", "cut off by the fault proxy"), status=503)
        while self.fault_table.holds(call):  # it lands also if the operator gives up waiting
            await self._watch_changed.wait()
        with self.fault_table.passing(call) as effect:
            if refusal := _REFUSALS.get(effect):
                status = failure(*refusal, "refused by the fault proxy")
                headers = {"Retry-After": "1"} if effect == "throttle" else {}
                return web.json_response(status, status=refusal[0], headers=headers)
            response = None
            with suppress(ClientError, ConnectionError):
                if effect == "conflict":
                    await self._write_first(
                        request.path.removesuffix(f"/{call.subresource}" if call.subresource else "")
                    )
                if effect != "crash-before":
                    async with await self._send(request, body) as answer:
                        response = web.Response(
                            status=answer.status, headers=_headers(answer), body=await answer.read()
                        )
            if effect in CRASHES and self.fault_table.is_restarting:
                threading.Thread(target=self.on_crash, name="crash", daemon=True).start()
            return response if effect in (None, "conflict") else None

    async def _write_first(self, path: str) -> None:
        """A made-up 409 would be unfair: a real one is always followed by a watch event."""
        patch = {"metadata": {"annotations": {"job-conformance/written-at": str(time.time())}}}
        with suppress(SetupError):  # the job is gone, as the operator's own write is about to learn
            await asyncio.to_thread(self._api.patch, path, patch)

    async def _send(self, request: web.BaseRequest, body: bytes) -> ClientResponse:
        passed = (*_REQUEST_HEADERS, *(_IDENTITY_HEADERS if self._pod else ()))
        headers = [(name, value) for name, value in request.headers.items() if name.lower() in passed]
        url = URL(self._upstream.server + request.raw_path, encoded=True)
        return await self._session.request(
            request.method,
            url,
            data=body or None,
            headers=headers,
            allow_redirects=False,
            server_hostname=self._upstream.server_name,
        )

    async def _stream(self, request: web.BaseRequest, watched: Watched | None) -> web.StreamResponse:
        async with await self._send(request, b"") as answer:
            response = web.StreamResponse(status=answer.status, headers=_headers(answer))
            await response.prepare(request)
            chunks = answer.content.iter_any()
            if watched is None or answer.status != 200:
                async for chunk in chunks:
                    await response.write(chunk)
            elif await self._relay_until_expired(split_events(chunks, answer.content_type), response, watched):
                await response.write(expiry_event(answer.content_type))
            await response.write_eof()
            return response

    async def _relay_until_expired(
        self, events: AsyncIterator[bytes], response: web.StreamResponse, watched: Watched
    ) -> bool:
        fault_table, expiries = self.fault_table, self.fault_table.expiries[watched]

        backlog: list[bytes] = []  # the events of namespaces that have a hold of their own

        async def deliver() -> None:
            while watched in fault_table.held or fault_table.expiries[watched] != expiries:
                await self._watch_changed.wait()
            due, kept = fault_table.sort_out(watched, backlog)
            backlog[:] = kept
            if due:
                await response.write(b"".join(due))

        async def relay() -> None:
            async for event in events:
                backlog.append(event)
                await deliver()

        async def catch_up() -> None:
            while True:
                changed = self._watch_changed
                await deliver()
                await changed.wait()

        async def expiry() -> None:
            while fault_table.expiries[watched] == expiries:
                await self._watch_changed.wait()

        await until_first_ends(relay(), catch_up(), expiry())
        return fault_table.expiries[watched] != expiries


def _headers(answer: ClientResponse) -> dict[str, str]:
    return {name: answer.headers[name] for name in _RESPONSE_HEADERS if name in answer.headers}
