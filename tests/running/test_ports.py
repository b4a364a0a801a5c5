import socket
import subprocess
import sys
from contextlib import closing

import pytest

from conformance.errors import SetupError
from conformance.host.ports import ReservedPort


def only(port):
    return range(port.number, port.number + 1)


def test_a_program_can_listen_on_it_without_any_socket_option(port):
    with socket.socket() as server:
        server.bind(("127.0.0.1", port.number))
        server.listen()
        with socket.create_connection(("127.0.0.1", port.number)) as client:
            assert client.getpeername() == server.getsockname()


def test_another_run_cannot_have_it_although_nothing_listens_yet(port):
    code = f"from conformance.host.ports import ReservedPort; ReservedPort({only(port)})"
    other = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert f"No port from {port.number} to {port.number} is free" in other.stderr


def test_a_port_that_is_given_back_is_free_once_nothing_listens_on_it(port):
    with socket.create_server(("127.0.0.1", port.number)):
        port.close()
        with pytest.raises(SetupError, match="No port"):
            ReservedPort(only(port))
    with closing(ReservedPort(only(port))) as again:
        assert again.number == port.number


def test_a_taken_port_is_passed_over(port):
    with closing(ReservedPort()) as free:
        step = free.number - port.number
    both = range(port.number, free.number + step, step)
    for _ in range(30):
        with closing(ReservedPort(both)) as other:
            assert other.number == free.number
