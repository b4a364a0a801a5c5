"""Run a kubeconfig's `exec` plugin, as kubectl does.

The `kubernetes` package would only log its failure and go on without credentials, and at a terminal it loses the cause.
"""

import json
import os
import subprocess
import sys
from base64 import b64encode
from pathlib import Path
from typing import NoReturn

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from conformance.errors import SetupError
from conformance.host.environment import inherited_environment
from conformance.host.workspace import describe_exit, tail
from conformance.model.base import Json

_PLUGINS_EXTENSION = "client.authentication.k8s.io/exec"


class _Answer(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)


class _Status(_Answer):
    token: str | None = None
    client_certificate_data: str | None = None
    client_key_data: str | None = None


class _ExecCredential(_Answer):
    api_version: str
    status: _Status


def log_in(plugin: Json, cluster: Json, folder: Path) -> Json:
    """The credentials, as the keys of a kubeconfig's user. A command with a relative path starts at `folder`."""
    command, version = plugin.get("command"), plugin.get("apiVersion")
    if not (command and version):
        _fail("its `exec` lacks `command` or `apiVersion`", "Correct the kubeconfig.")
    try:
        answer = _ExecCredential.model_validate_json(_run(plugin, cluster, folder))
    except ValidationError:
        _fail(f"{command} printed no ExecCredential with a status")  # what it did print may be a secret
    if answer.api_version != version:
        _fail(f"{command} answered in {answer.api_version}, and the kubeconfig asks for {version}", "Correct that.")
    status = answer.status
    credentials = {"token": status.token} if status.token else {}
    if status.client_certificate_data and status.client_key_data:
        credentials["client-certificate-data"] = b64encode(status.client_certificate_data.encode()).decode()
        credentials["client-key-data"] = b64encode(status.client_key_data.encode()).decode()
    return credentials or _fail(f"{command} printed neither a token nor a certificate with its key")


def _run(plugin: Json, cluster: Json, folder: Path) -> bytes:
    command = plugin["command"]
    is_heard = bool(sys.stderr and sys.stderr.isatty())  # it may print where to log in, and wait
    may_prompt = is_heard and bool(sys.stdin and sys.stdin.isatty()) and plugin.get("interactiveMode") != "Never"
    spec: Json = {"interactive": may_prompt}
    if plugin.get("provideClusterInfo"):
        own = (each["extension"] for each in cluster.get("extensions") or [] if each["name"] == _PLUGINS_EXTENSION)
        spec["cluster"] = {**cluster, "config": next(own, None)}
    request = json.dumps({"apiVersion": plugin["apiVersion"], "kind": "ExecCredential", "spec": spec})
    variables = {each["name"]: each["value"] for each in plugin.get("env") or []}
    try:
        done = subprocess.run(
            [folder / command if os.sep in command else command, *(plugin.get("args") or [])],
            env={**inherited_environment(), **variables, "KUBERNETES_EXEC_INFO": request},
            stdin=sys.stdin if may_prompt else subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=sys.stderr if is_heard else subprocess.PIPE,
            check=False,
        )
    except OSError as error:
        _fail(f"{command} cannot be run ({error.strerror})", plugin.get("installHint") or "Install it.")
    if done.returncode:
        said = (done.stderr or b"").decode(errors="replace").strip().rstrip(".")
        _fail(f"{command} {describe_exit(done.returncode)}" + (f": {tail(said).strip()}" if said else ""))
    return done.stdout


def _fail(cause: str, remedy: str = "Log in again.") -> NoReturn:
    raise SetupError(f"The kubeconfig's credential plugin failed: {cause}. {remedy.strip()}") from None
