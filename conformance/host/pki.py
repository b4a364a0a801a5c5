"""Keys and certificates that are made for one run."""

from dataclasses import dataclass
from pathlib import Path

import trustme


@dataclass(frozen=True)
class KeyPair:
    cert: Path
    key: Path


class Authority:
    def __init__(self, folder: Path, name: str) -> None:
        self._ca = trustme.CA(organization_name="job-conformance", organization_unit_name=name)
        self._folder = folder
        self.cert = folder / f"{name}-ca.crt"
        self._ca.cert_pem.write_to_path(str(self.cert))

    def issue(self, name: str, *addresses: str, group: str | None = None) -> KeyPair:
        """A certificate for a server on loopback and at `addresses`, or for a client that is in `group`."""
        leaf = self._ca.issue_cert("127.0.0.1", "localhost", *addresses, common_name=name, organization_name=group)
        pair = KeyPair(self._folder / f"{name}.crt", self._folder / f"{name}.key")
        leaf.cert_chain_pems[0].write_to_path(str(pair.cert))
        pair.key.touch(mode=0o600)
        leaf.private_key_pem.write_to_path(str(pair.key))
        return pair
