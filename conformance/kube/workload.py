"""Reach the workload in a pod, with no write to the pod or its job; and write a pod as its cluster would."""

import socket
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from conformance.kube.client import PODS, Api, ApiError, Unreachable
from conformance.model.base import Json


def socket_path(folder: Path, pod_uid: str, port: int | str) -> Path:
    return folder / f"{pod_uid}.{port}"


def in_place_of_a_port(container: str) -> str:
    """For the socket of a container that an operator added. Its name may be too long for a socket's path."""
    return f"c{zlib.crc32(container.encode()):x}"


def tell(api: Api, sockets: Path | None, pod: Json, port: int | str, command: str) -> str:
    """Send one command, and return the workload's answer."""
    metadata = pod["metadata"]
    if sockets is None:
        path = PODS.path(metadata["namespace"], f"{metadata['name']}:{port}", f"proxy/{command}")
        # POST, so that nothing on the way repeats it.
        return api.open("POST", path).data.decode(errors="replace")
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(api.timeout)
            connection.connect(str(socket_path(sockets, metadata["uid"], port)))
            connection.sendall(f"POST /{command} HTTP/1.1\r\n\r\n".encode())
            head, _, body = connection.makefile("rb").read().decode().partition("\r\n\r\n")
    except OSError as error:
        raise Unreachable(f"The workload in pod {metadata['name']} does not answer: {error}") from error
    if not head.startswith("HTTP/1.1 200"):
        raise Unreachable(f"The workload in pod {metadata['name']} did not obey {command!r}: {body}")
    return body


def bind_pod(api: Api, pod: Json, node: str) -> None:
    """Give a pod a node, as a scheduler does."""
    metadata = {"name": pod["metadata"]["name"], "uid": pod["metadata"]["uid"]}
    binding = {
        "apiVersion": "v1",
        "kind": "Binding",
        "metadata": metadata,
        "target": {"kind": "Node", "name": node},
    }
    api.create(PODS.path_of(pod, "binding"), binding)


@contextmanager
def unless_gone() -> Iterator[None]:
    """For writes to a pod that may be going, or whose name may have passed to a pod with another uid."""
    try:
        yield
    except ApiError as error:
        if error.status not in (404, 409) and not any(s in error.message for s in ("metadata.uid", "being deleted")):
            raise


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
