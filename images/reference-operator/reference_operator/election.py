"""Leader election on a Lease. Two leaders at once would only waste work, so a loser pauses and stays."""

import secrets
import threading
import time
from datetime import UTC, datetime

from reference_operator.client import ApiError, Client

_LEASES = "/apis/coordination.k8s.io/v1/namespaces/reference-operator/leases"
_NAME = "reference-operator"
_LEASE_SECONDS = 2
_RENEW_SECONDS = 0.5


def campaign(client: Client, leading: threading.Event) -> None:
    identity = secrets.token_hex(6)
    version, changed_at = None, time.monotonic()
    while True:
        try:
            lease = client.call_unless_gone("GET", f"{_LEASES}/{_NAME}")
            spec = {
                "holderIdentity": identity,
                "leaseDurationSeconds": _LEASE_SECONDS,
                "renewTime": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
            }
            if lease is None:
                client.call("POST", _LEASES, {"metadata": {"name": _NAME}, "spec": spec})
                leading.set()
            else:
                # By our own clock: the holder's may differ.
                if lease["metadata"]["resourceVersion"] != version:
                    version, changed_at = lease["metadata"]["resourceVersion"], time.monotonic()
                expired = time.monotonic() - changed_at > _LEASE_SECONDS
                if lease["spec"].get("holderIdentity") == identity or expired:
                    client.call("PUT", f"{_LEASES}/{_NAME}", {**lease, "spec": spec})
                    leading.set()
                else:
                    leading.clear()
        except ApiError as error:
            print(f"lease: {error}", flush=True)
        time.sleep(_RENEW_SECONDS)
