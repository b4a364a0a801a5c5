"""Bring the connections of an operator in a pod to the fault proxy, through a relay pod and port-forwards."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass

from aiohttp import ClientError, ClientSession, ClientTimeout, ClientWebSocketResponse, TCPConnector, WSMsgType

from conformance.kube.client import PODS, Api, tls_context
from conformance.model.base import Json

# Each message starts with its channel, and each channel with the port's number in two bytes.
_PROTOCOL = "v4.channel.k8s.io"
_DATA = b"\x00"
_PORT_BYTES = 2
_IDLE_FORWARDS = 8  # a starting operator opens about as many connections at once
_RETRY_SECONDS = 0.2


@dataclass(frozen=True)
class Relay:
    api: Api
    pod: Json
    port: int  # for the operator
    forwarded_port: int

    @property
    def address(self) -> str:
        return str(self.pod["status"]["podIP"])


class Tunnel:
    def __init__(self, relay: Relay, proxy_port: int) -> None:
        self.failure: str | None = None  # why the latest port-forward could not be opened
        self._relay = relay
        self._proxy_port = proxy_port

    async def run(self) -> None:
        """Until it is cancelled."""
        connector = TCPConnector(ssl=tls_context(self._relay.api.endpoint), limit=0)
        idle = asyncio.Semaphore(_IDLE_FORWARDS)
        async with ClientSession(connector=connector, timeout=ClientTimeout()) as session, asyncio.TaskGroup() as tasks:
            while await idle.acquire():
                tasks.create_task(self._carry_one(session, idle))

    async def _carry_one(self, session: ClientSession, idle: asyncio.Semaphore) -> None:
        forward, first = None, b""
        try:
            forward = await self._open(session)
            first = await _first_bytes(forward)
            self.failure = None
        except (ClientError, OSError) as error:
            self.failure = str(error)
        if not first:
            await asyncio.sleep(_RETRY_SECONDS)
        idle.release()
        if forward is not None:
            with suppress(ClientError, OSError):
                async with forward:
                    if first:
                        await self._join(forward, first)

    async def _open(self, session: ClientSession) -> ClientWebSocketResponse[bool]:
        endpoint = self._relay.api.endpoint  # with the credentials as last renewed
        return await session.ws_connect(
            endpoint.server + PODS.path_of(self._relay.pod, "portforward"),
            params={"ports": self._relay.forwarded_port},
            protocols=[_PROTOCOL],
            headers={"Authorization": endpoint.authorization} if endpoint.authorization else None,
            proxy=endpoint.proxy,
            server_hostname=endpoint.server_name,
        )

    async def _join(self, forward: ClientWebSocketResponse[bool], first: bytes) -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", self._proxy_port)

        async def to_proxy() -> None:
            data = first
            while data:
                writer.write(data)
                await writer.drain()
                data = await _receive(forward)

        async def to_operator() -> None:
            while data := await reader.read(1 << 16):
                await forward.send_bytes(_DATA + data)

        try:
            await until_first_ends(to_proxy(), to_operator())
        finally:
            writer.close()


async def _first_bytes(forward: ClientWebSocketResponse[bool]) -> bytes:
    data = await _receive(forward)
    return data[_PORT_BYTES:] or (data and await _receive(forward))


async def _receive(forward: ClientWebSocketResponse[bool]) -> bytes:
    """Empty at the end."""
    async for message in forward:
        if message.type is WSMsgType.BINARY and message.data[:1] == _DATA and message.data[1:]:
            return bytes(message.data[1:])
    return b""


async def until_first_ends(*work: Coroutine[object, object, None]) -> None:
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
