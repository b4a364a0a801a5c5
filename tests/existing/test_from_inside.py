import os
from pathlib import Path
from tempfile import mkdtemp

import pytest
import yaml

from conformance.cli import main
from conformance.clusters.existing import marker
from conformance.kube.client import CONFIG_MAPS, DEPLOYMENTS, NAMESPACES, PODS, Kind
from conformance.kube.kubeconfig import write_kubeconfig
from conformance.kube.namespaces import NamespaceContents
from conformance.kube.waiting import wait_until
from conformance.model.settings import Settings
from conformance.platforms.bundle import FRONT_FILES
from conformance.platforms.discovery import why_unfit
from conformance.platforms.rights import NAME
from conformance.platforms.runs import undo_killed_runs
from conformance.platforms.storage import Storage
from conformance.profiles.loading import load_profile, shipped_names
from tests.existing.guest import OPERATOR, SCALE, shipped_manifests
from tests.reports.runs import call

REVIEWS = Kind("authorization.k8s.io/v1", "subjectaccessreviews")
RUNNABLE = [n for n in shipped_names() if load_profile(n).document.has_job_api and n != "rayjob-sidecar"]


@pytest.fixture
def printed(capsys):
    def manifests(*arguments):
        assert main(["manifests", "--image=example.test/suite:1", *arguments]) == 0
        return list(yaml.safe_load_all(capsys.readouterr().out))

    return manifests


def test_the_account_has_only_the_rights_that_its_options_need(reference_environment, printed):
    api = reference_environment.cluster.api

    def granted(*arguments):
        for each in printed("--operator=reference", *arguments)[:-1]:
            api.apply(each)
        questions = {
            "scale": ("patch", "apps", "deployments/scale", OPERATOR, OPERATOR),
            "scale another": ("patch", "apps", "deployments/scale", OPERATOR, "another"),
            "reroute": ("patch", "apps", "deployments", OPERATOR, OPERATOR),
            "submit": ("create", "reference.job-conformance.test", "referencejobs", "any", ""),
            "submit another kind": ("create", "ray.io", "rayjobs", "any", ""),
            "read secrets": ("get", "", "secrets", OPERATOR, "any"),
            "create pods": ("create", "", "pods", "any", ""),
        }
        return {name for name, question in questions.items() if allows(*question)}

    def allows(verb, group, resource, namespace, name):
        resource, _, subresource = resource.partition("/")
        about = {"verb": verb, "group": group, "resource": resource, "subresource": subresource}
        about |= {"namespace": namespace, "name": name}
        spec = {"user": f"system:serviceaccount:{NAME}:{NAME}", "resourceAttributes": about}
        return api.create(REVIEWS.path(), {"spec": spec})["status"]["allowed"]

    for arguments, rights in [
        ([], {"submit"}),
        (["--allow-disruption"], {"submit", "scale"}),
        (["--allow-disruption", "--proxy=on"], {"submit", "scale", "reroute", "create pods"}),
    ]:
        wait_until(lambda: granted(*arguments) == rights, 20, f"only {rights}")  # noqa: B023


def test_the_api_server_accepts_the_manifests_of_every_profile(reference_environment, printed):
    api = reference_environment.cluster.api
    options = ["--allow-disruption", "--proxy=on", "--toleration=gpu", "--pull-secret=default/login"]
    objects = printed(*(f"--operator={name}" for name in RUNNABLE), *options)
    for each in objects:
        kind, namespaced = api.kind_of(each)
        elsewhere = each | {"metadata": {"name": "dry"}}
        assert api.create(
            kind.path("default" if namespaced else None), elsewhere, dryRun="All", fieldValidation="Strict"
        )


def test_an_operator_is_found_in_another_namespace_and_one_that_lacks_its_kind_is_refused(
    reference_environment, tmp_path, printed, capsys, monkeypatch
):
    api = reference_environment.cluster.api
    monkeypatch.setenv("KUBECONFIG", str(write_kubeconfig(api.endpoint, tmp_path / "kubeconfig")))
    (deployment,) = [each for each in shipped_manifests("reference") if each["kind"] == "Deployment"]
    deployment["metadata"]["namespace"] = "default"
    api.apply(deployment)
    try:
        arguments = printed("--context=run")[-1]["spec"]["template"]["spec"]["containers"][0]["args"]
    finally:
        api.delete(DEPLOYMENTS.path("default", OPERATOR))
    assert arguments[:4] == [
        "pod",
        "--operator=batch-job",
        "--operator=reference",
        f"--deployment=reference=default/{OPERATOR}",
    ]
    status, output = call(capsys, "platform", "--context=run", "--operator=rayjob", f"--out={tmp_path / 'out'}")
    assert (status, "does not serve the jobs of rayjob" in output) == (3, True)


def test_a_users_text_reaches_the_pod_as_it_is(printed):
    (plugin,) = printed("--sonobuoy", "--vendor=$(POD_NAME)", "--product=-x")
    assert {"--vendor=$$(POD_NAME)", "--product=-x"} <= set(plugin["spec"]["args"])


@pytest.mark.parametrize(
    ("arguments", "images"),
    [([], []), (["--workload-image=example.test/workload:1"], ["example.test/workload:1"])],
)
def test_the_images_are_listed(capsys, arguments, images):
    _, output = call(capsys, "manifests", "--image=example.test/suite:1", "--list-images", *arguments)
    assert output.split() == ["example.test/suite:1", *images]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give --context"),
        (["--operator=rayjobs"], "Did you mean 'rayjob'"),
        (["--operator=dlrover"], "not a shipped profile for a kind of job"),
        (["--operator=rayjob-sidecar"], "A real node would run"),
        (["--operator=jobset", "--deployment=rayjob=a/b"], "rayjob, which is not run"),
        (["--operator=jobset", "--deployment=jobset=b"], "NAMESPACE/NAME"),
        (["--sonobuoy", "--proxy=on"], "--allow-disruption"),
        (["--sonobuoy", "--case=all-succeeds"], "Did you mean"),
    ],
)
def test_a_mistake_is_refused_before_anything_is_printed(capsys, arguments, message):
    status, output = call(capsys, "manifests", "--image=suite", *arguments)
    assert (status, message in output, "apiVersion" in output) == (2, True, False), output


def test_a_stored_bundle_is_whole_but_for_a_step_that_was_cut_short(reference_environment, tmp_path):
    api = reference_environment.cluster.api
    api.ensure(NAMESPACES.path(), {"metadata": {"name": NAME}})
    storage, steps = Storage(api, "a-job"), []
    for _ in range(2):
        steps.append(dict.fromkeys([*FRONT_FILES, "SHA256SUMS"], b"small") | {"index.html": os.urandom(1_500_000)})
        for name, data in steps[-1].items():
            (tmp_path / name).write_bytes(data)
        storage.store(tmp_path, None)

    def loaded(job):
        Storage(api, job).load(folder := Path(mkdtemp(dir=tmp_path)))
        return {file.name: file.read_bytes() for file in folder.iterdir()}

    assert loaded("a-job") == steps[1]
    assert loaded("another-job") == {}
    last = next(each for each in api.items(CONFIG_MAPS.path(NAME)) if each.get("data", {}).get("step") == "2")
    api.delete(CONFIG_MAPS.path_of(last))
    assert loaded("a-job") == steps[0]


def test_only_a_run_whose_pod_is_gone_is_undone(guest, monkeypatch):
    pod = {
        "metadata": {"name": "alive"},
        "spec": {"schedulerName": "none", "containers": [{"name": "a", "image": "a"}]},
    }
    guest.api.create(PODS.path("default"), pod)
    markers = {}
    for run, name in (("dddddd", "default/gone"), ("eeeeee", "default/alive"), ("ffffff", "")):
        monkeypatch.setenv(marker.POD_VARIABLE, name)
        markers[run] = marker.Marker(guest.api, run)
        markers[run].create(NamespaceContents())
    markers["dddddd"].note_restoration(marker.Restoration(OPERATOR, OPERATOR, 3))
    guest.api.patch(SCALE, {"spec": {"replicas": 0}})
    undo_killed_runs(guest.api)
    left = guest.namespaces()
    guest.api.delete(PODS.path("default", "alive"))
    for each in markers.values():
        each.remove_run()
    assert (guest.replicas(), sorted(left)) == (3, ["jc-eeeeee", "jc-ffffff"])


def test_a_train_jobs_account_may_delete_its_jobset(printed):
    (role,) = [each for each in printed("--operator=trainjob") if each["kind"] == "ClusterRole"]
    assert {"apiGroups": ["jobset.x-k8s.io"], "resources": ["jobsets"], "verbs": ["list", "delete"]} in role["rules"]


def test_an_operator_that_lacks_its_profiles_variables_is_not_run(guest):
    selector = guest.api.get(DEPLOYMENTS.path(OPERATOR, OPERATOR))["spec"]["selector"]["matchLabels"]
    run = Settings("rayjob", deployment=f"{OPERATOR}/{OPERATOR}")
    wanted = [{"name": key, "value": value} for key, value in load_profile("rayjob").document.install.env.items()]

    def why(env):
        spec = {"schedulerName": "none", "containers": [{"name": "a", "image": "a", "env": env}]}
        pod = guest.api.create(
            PODS.path(OPERATOR), {"metadata": {"generateName": "a-", "labels": selector}, "spec": spec}
        )
        try:
            return why_unfit(run, guest.api)
        finally:
            guest.api.delete(PODS.path_of(pod))

    assert why(wanted) is None
    assert why(wanted[1:]).endswith(f"set env deployment/{OPERATOR} ENABLE_INIT_CONTAINER_INJECTION=false")
