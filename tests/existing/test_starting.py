"""What a run finds out before its first case."""

import os
from contextlib import closing, contextmanager
from dataclasses import replace

import pytest

from conformance.assets import WORKLOAD
from conformance.cases.catalogue import shipped_case
from conformance.clusters.existing.cluster import ExistingCluster
from conformance.errors import NotPermitted, SetupError
from conformance.kube.client import NAMESPACES, NODES, Forbidden, Kind
from conformance.model.case import Company
from conformance.model.history import Submission
from conformance.model.settings import Settings
from conformance.model.shape import JobShape
from conformance.profiles.loading import load_profile, shipped_names
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.existing.guest import CONTEXT, LOGIN, OPERATOR, SCALE, shipped_manifests, token_for, write_kubeconfig


@pytest.fixture
def started(guest, reference_environment, monkeypatch):
    def start(self, start=ExistingCluster.start):
        start(self)
        self.access = replace(self.access, workload_sockets=reference_environment.cluster.access.workload_sockets)

    @contextmanager
    def environment(operator="reference", **options):
        with closing(Environment(make_plan(Settings(operator, "existing", context=CONTEXT, **options)))) as made:
            made.start(print)
            yield made

    monkeypatch.setattr(ExistingCluster, "start", start)
    monkeypatch.setattr(os, "environ", {**os.environ, **guest.env})
    yield environment
    assert guest.namespaces() == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operator": "tfjob-v1beta1"}, "does not serve tfjobs .* installs nothing"),
        ({"allow_disruption": True}, "--allow-disruption needs .* patch deployments/scale"),
        ({"deployment": f"{OPERATOR}/other"}, "There is no Deployment reference-operator/other"),
        ({"pull_secrets": ("job-conformance/absent",)}, "there is no such Secret"),
        ({"pull_secrets": ("kube-system/any",)}, "lacks: get secrets"),
    ],
)
def test_what_is_missing_is_named_and_nothing_is_left(guest, started, options, message):
    with guest.granted("observe", OPERATOR), pytest.raises(SetupError, match=message), started(**options):
        pass


def test_a_user_without_the_roles_is_told_which_to_ask_for(guest, started):
    write_kubeconfig(guest.kubeconfig, guest.api.endpoint, {"token": token_for(guest.api, "nobody")})
    with pytest.raises(SetupError, match=r"create, list, patch, delete namespaces.*rbac\.yaml"), started():
        pass


def test_an_operator_that_somebody_stopped_is_not_started(guest, started):
    guest.api.patch(SCALE, {"spec": {"replicas": 0}})
    with guest.granted("disrupt", OPERATOR), pytest.raises(SetupError, match="has 0 replicas"):  # noqa: SIM117
        with started(allow_disruption=True):
            pass
    assert guest.replicas() == 0


@pytest.mark.parametrize("operator", ["batch-job", "reference"])
def test_an_operator_out_of_reach_is_judged_and_never_stopped(started, operator):
    usual = shipped_case("all-succeed[one-worker]").info
    with started(operator, allow_disruption=True) as environment:
        environment.check_permitted(replace(usual, company=Company.ALONE))
        with pytest.raises(NotPermitted, match="which this run cannot do"):
            environment.check_permitted(replace(usual, company=Company.SIGTERM))


def test_an_outage_that_another_controller_cuts_short_is_no_evidence(guest, started):
    with guest.granted("disrupt", OPERATOR), started(allow_disruption=True) as environment:
        environment.operator.stop(None)
        guest.api.patch(SCALE, {"spec": {"replicas": 1}})
        with pytest.raises(SetupError, match="Something scaled"):
            environment.operator.start()
    assert guest.replicas() == 3


def test_a_missing_permission_leaves_a_case_out(started):
    with started() as environment, pytest.raises(NotPermitted) as raised:
        environment.cluster.api.delete(NODES.path(name="absent"))
    assert isinstance(raised.value, Forbidden)
    assert not raised.value.is_refusal


def test_a_cluster_wide_companion_is_never_created(guest, started, admin):
    profile = guest.folder / "with-class.yaml"
    companion = "{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: jobs}, value: 1}"
    profile.write_text(f"extends: reference\njob: {{companions: [{companion}]}}")
    user = {"client-certificate": str(admin.cert), "client-key": str(admin.key)}
    write_kubeconfig(guest.kubeconfig, guest.api.endpoint, user)
    with pytest.raises(SetupError, match="need the PriorityClass jobs"), started(str(profile)):
        pass
    assert guest.api.find(Kind("scheduling.k8s.io/v1", "priorityclasses").path(name="jobs")) is None


def test_each_namespace_gets_the_pull_secret_the_program_and_the_labels(guest, started):
    options = {"pull_secrets": (guest.add_pull_secret(),), "namespace_labels": ("team=ml",)}
    with guest.granted("copy-secrets"), started(**options) as environment:
        name = environment.new_job_client().new_namespace()
        assert guest.api.get(Kind("v1", "secrets").path(name, "registry"))["data"] == {".dockerconfigjson": LOGIN}
        (program,) = guest.api.items(Kind("v1", "configmaps").path(name))
        assert program["data"] == {"workload.py": (WORKLOAD / "workload.py").read_text()}
        assert guest.api.get(NAMESPACES.path(name=name))["metadata"]["labels"]["team"] == "ml"


def test_a_workload_image_needs_no_config_map_and_no_fixed_user(started):
    with started(workload_image="registry.test/workload:1") as environment:
        job = environment.new_job_client().manifest(
            Submission(job=1, namespace="n", name="j", shape=JobShape(roles={"Worker": 1}))
        )
    pod = job["spec"]["roles"]["Worker"]["template"]["spec"]
    assert pod["containers"][0]["image"] == "registry.test/workload:1"
    assert "volumes" not in pod
    assert "runAsUser" not in pod["containers"][0]["securityContext"]


def test_the_role_covers_every_shipped_kind():
    roles = [each for each in shipped_manifests("rbac.yaml") if each["kind"] == "ClusterRole"]
    rules = [rule for rule in roles[0]["rules"] if "create" in rule["verbs"]]
    covered = {(group, plural) for rule in rules for group in rule["apiGroups"] for plural in rule["resources"]}
    documents = [load_profile(name).document for name in shipped_names()]
    resources = [document.resource for document in documents if document.has_job_api]
    assert {(each.api_version.partition("/")[0], each.plural) for each in resources} <= covered
