"""Treat a cluster that a test controls as a user's, with no more rights than manifests/rbac.yaml gives."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

from conformance.assets import MANIFESTS
from conformance.kube.client import DEPLOYMENTS, SERVICE_ACCOUNTS, Kind
from conformance.kube.namespaces import namespaces_by_run
from conformance.kube.waiting import wait_until
from conformance.operators.manifests import apply_all
from conformance.operators.sources import Release, read_manifests

CONTEXT = "vendor"
ACCOUNT = "job-conformance"
OPERATOR = "reference-operator"
SCALE = DEPLOYMENTS.path(OPERATOR, OPERATOR, "scale")
RBAC = "rbac.authorization.k8s.io/v1"
LOGIN = "eyJhdXRocyI6IHsicmVnaXN0cnkudGVzdCI6IHt9fX0="  # {"auths": {"registry.test": {}}}

# The stand-in node's pods do not listen on their addresses, so the pod proxy cannot reach them.
_THROUGH_SOCKETS = """
import dataclasses, pathlib, sys
from conformance.cli import main
from conformance.clusters.existing.cluster import ExistingCluster

def start(self, start=ExistingCluster.start):
    start(self)
    self.access = dataclasses.replace(self.access, workload_sockets=pathlib.Path(sys.argv[1]))

ExistingCluster.start = start
sys.exit(main(sys.argv[2:]))
"""


def shipped_manifests(name):
    return read_manifests(name, MANIFESTS, Release("none", "default"))


def write_kubeconfig(path, endpoint, user, **cluster):
    cluster = {"server": endpoint.server, "certificate-authority": endpoint.ca_file, **cluster}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": CONTEXT,
        "contexts": [{"name": CONTEXT, "context": {"cluster": "c", "user": "u"}}],
        "clusters": [{"name": "c", "cluster": cluster}],
        "users": [{"name": "u", "user": user}],
    }
    path.write_text(json.dumps(document))
    return path


def token_for(api, account, **spec):
    api.ensure(SERVICE_ACCOUNTS.path(ACCOUNT), {"metadata": {"name": account}})
    return api.create(SERVICE_ACCOUNTS.path(ACCOUNT, account, "token"), {"spec": spec})["status"]["token"]


class Guest:
    def __init__(self, cluster, folder):
        self.api = cluster.api
        self.folder = folder
        self._sockets = cluster.access.workload_sockets
        apply_all(self.api, shipped_manifests("rbac.yaml"), 30)
        self.token = token_for(self.api, ACCOUNT)
        self.kubeconfig = write_kubeconfig(folder / "kubeconfig", self.api.endpoint, {"token": self.token})
        self.env = {"KUBECONFIG": str(self.kubeconfig), "XDG_STATE_HOME": str(folder / "state")}
        self._earlier_runs = set(namespaces_by_run(self.api))

    def start(self, *arguments, operator="reference", command="run"):
        front = ["-c", _THROUGH_SOCKETS, str(self._sockets)] if self._sockets else ["-m", "conformance"]
        where = ["--operator", operator, "--cluster", "existing", "--context", CONTEXT]
        return subprocess.Popen(
            [sys.executable, *front, command, *where, *arguments],
            cwd=self.folder,
            env={**os.environ, **self.env},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, _ = process.communicate(timeout=600)
        return process.returncode, output

    def report(self, operator="reference"):
        return json.loads((self.folder / "results" / operator / "report.json").read_text())

    def verdicts(self, operator="reference"):
        return {case["id"]: case["verdict"] for case in self.report(operator)["cases"]}

    def namespaces(self):
        runs = namespaces_by_run(self.api)
        return [each["metadata"]["name"] for run in runs.keys() - self._earlier_runs for each in runs[run]]

    def replicas(self):
        return self.api.get(SCALE)["spec"].get("replicas", 0)

    def await_outage(self, process):
        wait_until(lambda: process.poll() is not None or self.replicas() == 0, 300, "the operator to be stopped")
        assert process.poll() is None, process.communicate()[0]

    def add_pull_secret(self):
        secret = {"type": "kubernetes.io/dockerconfigjson", "data": {".dockerconfigjson": LOGIN}}
        self.api.ensure(Kind("v1", "secrets").path(ACCOUNT), {"metadata": {"name": "registry"}, **secret})
        return f"{ACCOUNT}/registry"

    @contextmanager
    def granted(self, role, namespace=None):
        """One of the shipped roles that are bound to nobody."""
        bindings = Kind(RBAC, "rolebindings" if namespace else "clusterrolebindings")
        binding = {
            "metadata": {"name": role},
            "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": f"{ACCOUNT}-{role}"},
            "subjects": [{"kind": "ServiceAccount", "name": ACCOUNT, "namespace": ACCOUNT}],
        }
        self.api.create(bindings.path(namespace), binding)
        try:
            yield
        finally:
            self.api.delete(bindings.path(namespace, role))
