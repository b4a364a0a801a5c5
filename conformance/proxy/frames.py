"""The events of a watch stream, in JSON or in protobuf, without reading what is in them."""

import json
from collections.abc import AsyncIterator

from conformance.model.base import Json

PROTOBUF = "application/vnd.kubernetes.protobuf"
_LENGTH_BYTES = 4
_EXPIRED = "too old resource version"


def failure(code: int, reason: str, message: str) -> Json:
    return {
        "kind": "Status",
        "apiVersion": "v1",
        "status": "Failure",
        "code": code,
        "reason": reason,
        "message": message,
    }


async def split_events(chunks: AsyncIterator[bytes], content_type: str) -> AsyncIterator[bytes]:
    pending = b""
    async for chunk in chunks:
        pending += chunk
        while 0 < (size := _first_size(pending, content_type)) <= len(pending):
            yield pending[:size]
            pending = pending[size:]


def expiry_event(content_type: str) -> bytes:
    """How an API server tells a watcher that it has fallen too far behind."""
    if content_type != PROTOBUF:
        return json.dumps({"type": "ERROR", "object": failure(410, "Expired", _EXPIRED)}).encode() + b"\n"
    # The field numbers are those of Status, Unknown, RawExtension and WatchEvent in k8s.io/apimachinery.
    code_410 = b"\x30\x9a\x03"
    status = _field(2, b"Failure") + _field(3, _EXPIRED.encode()) + _field(4, b"Expired") + code_410
    wrapped = b"k8s\x00" + _field(1, _field(1, b"v1") + _field(2, b"Status")) + _field(2, status)
    event = _field(1, b"ERROR") + _field(2, _field(1, wrapped))
    return len(event).to_bytes(_LENGTH_BYTES) + event


def _first_size(data: bytes, content_type: str) -> int:
    if content_type == PROTOBUF:
        return _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES])
    return data.find(b"\n") + 1


def _field(number: int, value: bytes) -> bytes:
    assert len(value) < 128, "a longer value needs a second byte for its length"
    return bytes([number << 3 | 2, len(value)]) + value
