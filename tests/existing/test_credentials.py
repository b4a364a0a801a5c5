import json
import os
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


def read_for(folder, user, server="https://127.0.0.1:1"):
    """It asks no server."""
    trustme.CA().cert_pem.write_to_path(folder / "ca.crt")
    path = write_kubeconfig(folder / "config", Endpoint(server, str(folder / "ca.crt")), user)
    return read_kubeconfig(path, CONTEXT, folder / "pki")


def answering(status, api=_EXEC_API):
    return plugin(f"print({json.dumps({'apiVersion': api, 'kind': 'ExecCredential', 'status': status})!r})")


def test_a_plugin_that_fails_at_a_terminal_is_heard_and_named(tmp_path, monkeypatch):
    screen, terminal = os.openpty()
    with os.fdopen(screen, "rb", buffering=0) as shown, os.fdopen(terminal, "w") as stream:
        for name in ("stdin", "stdout", "stderr"):
            monkeypatch.setattr(sys, name, stream)
        with pytest.raises(SetupError, match=r"credential plugin failed: \S+ exited with status 1\. Log in again\.$"):
            read_for(tmp_path, plugin("raise SystemExit('session expired')"))
        assert b"session expired" in shown.read(1000)


@pytest.mark.parametrize(
    ("user", "message"),
    [
        (plugin("print('null')"), "printed no ExecCredential"),
        (plugin("print('Bearer hunter2')"), "printed no ExecCredential"),
        (answering(None), "printed no ExecCredential"),
        (answering({"token": None}), "printed neither a token nor a certificate with its key"),
        (answering({"clientCertificateData": "hunter2"}), "printed neither a token nor a certificate with its key"),
        (answering({"token": "hunter2"}, "other/v1"), f"answered in other/v1, and the kubeconfig asks for {_EXEC_API}"),
        ({"exec": {"apiVersion": _EXEC_API, "command": "no-such", "installHint": "Get it."}}, "no-such cannot.*Get it"),
    ],
)
def test_a_plugin_that_gives_no_credentials_is_explained_and_its_output_kept_private(tmp_path, user, message):
    with pytest.raises(SetupError, match=message) as caught:
        read_for(tmp_path, user)
    assert "hunter2" not in str(caught.value)


def test_a_plugin_beside_the_kubeconfig_gets_its_variables_and_the_cluster(tmp_path):
    (tmp_path / "login").write_text(
        f"#!{sys.executable} -S\nimport json, os\nasked = json.loads(os.environ['KUBERNETES_EXEC_INFO'])\n"
        "print(json.dumps(asked | {'status': {'token': os.environ['WHO'] + asked['spec']['cluster']['server']}}))"
    )
    (tmp_path / "login").chmod(0o755)
    settings = {"command": "./login", "env": [{"name": "WHO", "value": "me@"}], "provideClusterInfo": True}
    endpoint = read_for(tmp_path, {"exec": {"apiVersion": _EXEC_API, **settings}})
    assert endpoint.authorization == "Bearer me@https://127.0.0.1:1"


@pytest.mark.parametrize(
    ("host", "no_proxy", "is_direct"),
    [
        ("192.0.2.7:6443", "example.test, 192.0.2.0/24", True),
        ("192.0.2.7:6443", "192.0.2.1/24", True),
        ("192.0.2.7:6443", "192.0.2.128/25,nonsense/8", False),
        ("[2001:db8::7]:6443", "192.0.2.0/24,2001:db8::/32", True),
        ("[2001:db8::7]:6443", "2001:db8:0::7", True),
        ("api.example.test", "*.example.test", True),
        ("api.example.test", "example.test:443", True),
        ("api.example.test:6443", "example.test:443", False),
        ("api.example.test", "192.0.2.0/24,ample.test", False),
        ("api.example.test", "other.test,*", True),
        ("127.0.0.2:6443", "", True),
    ],
)
def test_no_proxy_is_read_as_kubectl_reads_it(tmp_path, monkeypatch, host, no_proxy, is_direct):
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("NO_PROXY", no_proxy)
    monkeypatch.delenv("no_proxy", raising=False)
    endpoint = read_for(tmp_path, {"token": "any"}, f"https://{host}")
    assert endpoint.proxy == (None if is_direct else "http://127.0.0.1:1")


def test_several_kubeconfigs_are_merged_as_kubectl_merges_them(tmp_path, monkeypatch):
    def write(name, server, **more):
        (tmp_path / name).mkdir()
        (tmp_path / name / "token").write_text(name)
        (tmp_path / name / "ca.crt").touch()
        document = {
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": "shared", "user": "me"}}],
            "clusters": [{"name": "shared", "cluster": {"server": server, "certificate-authority": "ca.crt"}}],
        }
        (tmp_path / name / "config").write_text(json.dumps(document | more))
        return tmp_path / name / "config"

    first = write("first", "https://127.0.0.1:1")
    second = write("second", "https://127.0.0.1:2", users=[{"name": "me", "user": {"tokenFile": "token"}}])
    (tmp_path / "empty").touch()
    monkeypatch.setenv("KUBECONFIG", f"{tmp_path / 'absent'}:{tmp_path / 'empty'}:{first}:{second}")
    endpoint = read_kubeconfig(None, "second", tmp_path)
    assert endpoint == Endpoint("https://127.0.0.1:1", str(first.parent / "ca.crt"), authorization="Bearer second")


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
