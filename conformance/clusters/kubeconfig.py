"""From a kubeconfig to an endpoint, and back."""

import json
from pathlib import Path

from conformance.clusters.api import Endpoint
from conformance.errors import SetupError


def read_kubeconfig(path: Path | None, context: str | None, scratch: Path) -> Endpoint:
    """Certificates that the file holds inline are written to `scratch`. The file is never written."""
    from kubernetes import client, config  # slow to import, and `embedded` does without

    loaded = client.Configuration()
    try:
        config.load_kube_config(
            config_file=str(path) if path else None,
            context=context,
            client_configuration=loaded,
            persist_config=False,
            temp_file_path=str(scratch),
        )
    except config.ConfigException as error:
        raise SetupError(f"Cannot use the kubeconfig: {error}. Check it with `kubectl config view`.") from error
    bearer = loaded.auth_settings().get("BearerToken") or {}
    return Endpoint(
        server=loaded.host.rstrip("/"),
        ca_file=loaded.ssl_ca_cert,
        cert_file=loaded.cert_file,
        key_file=loaded.key_file,
        authorization=bearer.get("value"),
        verify=loaded.verify_ssl,
        server_name=loaded.tls_server_name,
    )


def write_kubeconfig(endpoint: Endpoint, path: Path) -> Path:
    """For an endpoint that takes a client certificate."""
    cluster = {"server": endpoint.server, "certificate-authority": endpoint.ca_file}
    user = {"client-certificate": endpoint.cert_file, "client-key": endpoint.key_file}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "run",
        "contexts": [{"name": "run", "context": {"cluster": "run", "user": "run"}}],
        "clusters": [{"name": "run", "cluster": cluster}],
        "users": [{"name": "run", "user": user}],
    }
    path.touch(mode=0o600)
    path.write_text(json.dumps(document))
    return path
