import signal
import socket
import sys
from pathlib import Path

import pytest

from conformance.host import isolation
from conformance.host.relay import LOOPBACK, listen
from conformance.host.workspace import Workspace
from conformance.kube.waiting import wait_until

pytestmark = pytest.mark.skipif(isolation.obstacle() is not None, reason=f"no isolation: {isolation.obstacle()}")


@pytest.fixture
def isolated():
    workspace = Workspace()

    def start(code, *arguments, outbound=None, inbound=None, links=None):
        command = [sys.executable, "-I", "-S", "-u", "-c", f"import os, socket, sys, time\n{code}", *arguments]
        return workspace.spawn(
            "program",
            isolation.wrap(command, outbound=outbound, inbound=inbound and (inbound, inbound), links=links or {}),
        )

    yield start
    workspace.close()


def test_all_interfaces_are_one_private_loopback(isolated):
    with listen() as taken:
        port = taken.getsockname()[1]  # in a shared network the program could not have it too
        program = isolated(
            "assert [name for _, name in socket.if_nameindex() if 'eth' in name or name.startswith('en')] == []\n"
            f"socket.create_server(('{LOOPBACK}', {port}))"
        )
        assert program.wait() == 0, program.log_text()


def test_only_the_named_port_of_this_machine_is_in_reach(isolated):
    with listen() as named, listen() as other:
        ports = [each.getsockname()[1] for each in (named, other)]
        program = isolated(
            f"socket.create_connection(('{LOOPBACK}', {ports[0]})).sendall(b'out')\n"
            f"sys.exit(0 if socket.socket().connect_ex(('{LOOPBACK}', {ports[1]})) else 1)",
            outbound=ports[0],
        )
        named.settimeout(60)
        with named.accept()[0] as connection:
            assert connection.recv(10) == b"out"
        assert program.wait() == 0


def test_the_inbound_port_carries_a_large_answer_after_a_half_close(isolated, port):
    program = isolated(
        f"server = socket.create_server(('{LOOPBACK}', {port.number})); print('listening')\n"
        "peer = server.accept()[0]; peer.sendall(peer.makefile('rb').read() * 500_000)",
        inbound=port.number,
    )
    wait_until(lambda: "listening" in program.log_text(), 60, "the program")
    with socket.create_connection((LOOPBACK, port.number), timeout=60) as connection:
        connection.sendall(b"ab")
        connection.shutdown(socket.SHUT_WR)
        assert connection.makefile("rb").read() == b"ab" * 500_000


def test_the_program_keeps_its_exit_status_and_its_signals(isolated, port):
    assert isolated("sys.exit(7)", outbound=port.number).wait() == 7
    program = isolated("print('up'); time.sleep(600)", inbound=port.number)
    wait_until(lambda: "up" in program.log_text(), 60, "the program")
    program.stop(signal.SIGTERM)
    assert program.exit_status() == -signal.SIGTERM


def test_a_private_tmp_holds_the_links_and_what_the_command_names(isolated, tmp_path):
    (tmp_path / "tls.crt").write_text("certificate")
    link = f"/tmp/{tmp_path.name}-fixed/certs"
    program = isolated("print(open(sys.argv[1] + '/tls.crt').read())", link, links={link: str(tmp_path)})
    assert (program.wait(), program.log_text()) == (0, "certificate\n")
    assert not Path(link).parent.exists()
