import json
import select
import socket
import socketserver
import ssl
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import trustme

from conformance.errors import SetupError, UsageError
from conformance.kube.client import NODES, SERVICE_ACCOUNTS, Api, ApiError, Endpoint
from conformance.kube.kubeconfig import read_kubeconfig
from tests.existing.guest import ACCOUNT, CONTEXT, token_for, write_kubeconfig

_EXEC_API = "client.authentication.k8s.io/v1"


def plugin(program):
    return {"exec": {"apiVersion": _EXEC_API, "command": sys.executable, "args": ["-S", "-c", program]}}


def endpoint_for(guest, user, **cluster):
    write_kubeconfig(guest.kubeconfig, guest.api.endpoint, user, **cluster)
    return read_kubeconfig(guest.kubeconfig, CONTEXT, guest.folder / "pki")


def lapsed_token(api):
    token = token_for(api, "departed")
    api.delete(SERVICE_ACCOUNTS.path(ACCOUNT, "departed"))
    return token


@pytest.mark.parametrize("renewed_with", ["token", "certificate"])
def test_a_plugin_is_run_again_when_its_token_lapses(guest, admin, renewed_with):
    answer = guest.folder / "answer"
    statuses = {
        "token": {"token": guest.token},
        "certificate": {"clientCertificateData": admin.cert.read_text(), "clientKeyData": admin.key.read_text()},
    }

    def answer_with(status):
        answer.write_text(json.dumps({"apiVersion": _EXEC_API, "kind": "ExecCredential", "status": status}))

    answer_with({"token": lapsed_token(guest.api)})
    api = Api(endpoint_for(guest, plugin(f"print(open({str(answer)!r}).read())")))
    written = guest.kubeconfig.stat().st_mtime_ns
    with pytest.raises(ApiError, match="401"):
        api.items(NODES.path())
    answer_with(statuses[renewed_with])
    assert api.items(NODES.path())
    assert guest.kubeconfig.stat().st_mtime_ns == written


def test_a_renewal_never_moves_a_run_to_another_cluster(guest):
    api = Api(endpoint_for(guest, {"token": lapsed_token(guest.api)}))
    elsewhere = f"{api.endpoint.server}/elsewhere"
    write_kubeconfig(guest.kubeconfig, guest.api.endpoint, {"token": guest.token}, server=elsewhere)
    with pytest.raises(SetupError, match="another server"):
        api.items(NODES.path())


def test_a_plugin_that_fails_is_quoted(guest):
    with pytest.raises(SetupError, match=r"credential plugin failed: .*session expired"):
        endpoint_for(guest, plugin("raise SystemExit('session expired')"))


def test_impersonation_is_refused_and_not_ignored(guest):
    with pytest.raises(UsageError, match="impersonation"):
        endpoint_for(guest, {"token": guest.token, "as": "viewer"})


def test_the_kubeconfigs_proxy_is_used(guest):
    tunnels = []

    class Tunnel(socketserver.StreamRequestHandler):
        def handle(self):
            tunnels.append(self.rfile.readline().split()[1].decode())
            while self.rfile.readline().strip():
                pass
            with socket.create_connection(("127.0.0.1", int(guest.api.endpoint.server.rpartition(":")[2]))) as server:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                other = {server: self.connection, self.connection: server}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)

    with socketserver.TCPServer(("127.0.0.1", 0), Tunnel) as proxy:
        threading.Thread(target=proxy.handle_request, daemon=True).start()
        url = f"http://127.0.0.1:{proxy.server_address[1]}"
        api = Api(endpoint_for(guest, {"token": guest.token}, **{"proxy-url": url}))
        assert api.items(NODES.path())
        api.close()
    assert tunnels == [guest.api.endpoint.server.removeprefix("https://")]


def test_an_intermediate_authority_is_trusted_as_kubectl_trusts_it(tmp_path):
    intermediate, serving = trustme.CA().create_child_ca(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    intermediate.issue_cert("127.0.0.1").configure_cert(serving)
    intermediate.cert_pem.write_to_path(tmp_path / "ca.crt")
    (tmp_path / "version").write_text('{"major": "1"}')
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        server.socket = serving.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.handle_request, daemon=True).start()
        api = Api(Endpoint(f"https://127.0.0.1:{server.server_port}", str(tmp_path / "ca.crt")))
        assert api.get("/version") == {"major": "1"}


def test_a_redirect_is_not_followed_and_a_closed_client_sends_nothing():
    asked = []

    class Redirect(SimpleHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(302)
            self.send_header("Location", "/elsewhere")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Redirect) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        api = Api(Endpoint(f"http://127.0.0.1:{server.server_port}", authorization="Bearer mine"))
        with pytest.raises(SetupError):
            api.get("/version")
        api.close()
        with pytest.raises(SetupError, match="The run is over"):
            api.get("/again")
        server.shutdown()
    assert asked == ["/version"]
