import json
import re
from pathlib import Path

import pytest

from conformance.assets import MANIFESTS
from conformance.cli import main
from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement

SAMPLE = MANIFESTS.parent / "docs" / "sample-job.yaml"
REFERENCE = ["--crd", str(MANIFESTS / "reference"), "--sample", str(SAMPLE)]
POD = {"spec": {"containers": [{"name": "train", "image": "mine"}]}}
INTEGER = {"type": "integer"}


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def fields(**properties):
    return {"type": "object", "properties": properties}


def init(spec, status=None, version="v1", encoding="utf-8", metadata=None):
    columns = [{"name": "Status", "type": "string", "jsonPath": ".status.phase"}]
    served = {
        "name": "v1",
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": fields(status=status or {})},
    }
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "fits.example.test"},
        "spec": {"group": "example.test", "names": {"kind": "Fit", "plural": "fits"}, "versions": [served]},
    }
    job = {"apiVersion": f"example.test/{version}", "kind": "Fit", "metadata": metadata or {}, "spec": spec}
    Path("crd.json").write_text(json.dumps(crd), encoding)
    Path("job.json").write_text(json.dumps({"kind": "List", "items": [job]}, ensure_ascii=False), encoding)
    return main(["init", "--crd", "crd.json", "--sample", "job.json"])


def rendered(**roles):
    submission = Submission(job=1, namespace="n", name="j", shape=JobShape(roles=roles))
    return load_profile("fit.yaml").render(submission, Placement()).job["spec"]


def test_the_draft_for_the_reference_operator_has_its_roles_and_submits_its_jobs():
    assert main(["init", *REFERENCE, "--out", "profiles/mine.yaml"]) == 0
    draft, shipped = load_profile("profiles/mine.yaml"), load_profile("reference")
    as_in_the_sample = [
        (name, role.model_copy(update={"usual": True})) for name, role in shipped.document.roles.items()
    ]
    assert list(draft.document.roles.items()) == as_in_the_sample
    assert draft.document.job.manifest == shipped.document.job.manifest
    assert draft.document.job.role == {**shipped.document.job.role, "restartPolicy": "Never"}
    assert draft.document.install.deployment == shipped.document.install.deployment
    assert Path("profiles", draft.document.install.manifests).samefile(MANIFESTS / "reference")


def test_every_suggested_feature_loads_once_it_is_uncommented():
    main(["init", *REFERENCE])
    draft = Path("referencejob.yaml")
    draft.write_text(re.sub(r"(?m)^# (?=features:|  \w)", "", draft.read_text()))
    features, shipped = load_profile(str(draft)).document.features, load_profile("reference").document.features
    assert {"retry-limit", "deadline", "ttl", "suspend", "cleanup-all", "quota"} <= features.keys()
    assert all(claim.manifest == shipped[feature].manifest for feature, claim in features.items())


def test_roles_in_a_list_of_child_jobs():
    child = {"spec": {"parallelism": 4, "backoffLimit": 3, "template": POD}}
    spec = {
        "successPolicy": {"targets": ["fit"]},
        "parts": [{"name": "cache", "template": child}, {"name": "fit", "replicas": 2, "template": child}],
    }
    counts = {"type": "array", "items": fields(name={"type": "string"}, failed=INTEGER)}
    assert init(spec, fields(parts=counts)) == 0
    profile, job = load_profile("fit.yaml"), rendered(cache=1, fit=3)
    assert job["successPolicy"] == {"targets": ["fit"]}
    assert [(each["name"], each["replicas"]) for each in job["parts"]] == [("cache", 1), ("fit", 3)]
    assert job["parts"][0]["template"]["spec"].items() >= {"parallelism": 1, "backoffLimit": 0}.items()
    assert (profile.contract.roles_that("support"), profile.contract.terms.count_unit) == (["cache"], "child")
    status = profile.reader.status({"metadata": {}, "status": {"parts": [{"name": "fit", "failed": 2}]}})
    assert (status.count("fit", "failed"), status.count("cache", "failed")) == (2, 0)


def test_a_job_without_roles_whose_state_is_a_phase():
    phase = {"type": "string", "enum": ["Pending", "Running", "Completed", "Failed"]}
    assert init({"replicas": 8, "template": POD}, fields(phase=phase, succeeded=INTEGER), encoding="utf-16") == 0
    assert rendered(Worker=3)["replicas"] == 3
    assert rendered(Worker=3)["template"]["spec"]["containers"][0]["name"] == "train"
    status = load_profile("fit.yaml").reader.status({"metadata": {}, "status": {"phase": "Completed", "succeeded": 3}})
    assert (status.states, status.count("Worker", "succeeded")) == ({"succeeded"}, 3)


def test_a_wrapped_job_in_a_list_without_names_is_one_role_that_scales():
    child = {"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "mine"}, "spec": {"template": POD}}
    conditions = {"type": "array", "items": fields(type={"type": "string"})}
    notes = {"example.test/retryLimit": "3", "example.test/successTTLDuration": "1m", "example.test/queue": "q"}
    status = fields(phase={"type": "string"}, conditions=conditions)
    assert init({"components": [{"template": child}]}, status, metadata={"annotations": notes}) == 0
    profile, wrapped = load_profile("fit.yaml"), rendered(Worker=3)["components"][0]["template"]
    assert (wrapped["metadata"]["name"], wrapped["spec"]["parallelism"], wrapped["spec"]["backoffLimit"]) == ("j", 3, 0)
    assert profile.document.job.manifest["metadata"]["annotations"] == {
        "example.test/retryLimit": "0",
        "example.test/queue": "q",
    }
    assert profile.reader.status({"metadata": {}, "status": {"phase": "Running"}}).states == {"running"}
    assert profile.reader.printed_state({"Status": "Failed"}) == ("Failed", "failed")


def test_roles_beside_other_settings_with_a_count_field_each():
    role = {"replicas": 2, "template": POD}
    spec = {"ps": role, "worker": role, "gloo": 1, "maxRetries": 5, "timeoutSeconds": 60, "ttlSecondsAfterFinished": 9}
    assert init(spec, fields(ps=fields(failed=INTEGER), worker=fields(failed=INTEGER))) == 0
    job = rendered(worker=3)
    assert (job.pop("worker")["replicas"], job) == (3, {"gloo": 1, "maxRetries": 0})
    status = load_profile("fit.yaml").reader.status({"metadata": {}, "status": {"worker": {"failed": 2}}})
    assert (status.count("worker", "failed"), status.count("ps", "failed")) == (2, 0)


def test_roles_and_counts_in_lists_that_name_them_otherwise():
    groups = [{"role": name, "size": 2, "template": POD} for name in ("server", "trainer")]
    assert init({"groups": groups}, fields(tally={"items": fields(role={"type": "string"}, failed=INTEGER)})) == 0
    assert [(each["role"], each["size"]) for each in rendered(server=1, trainer=3)["groups"]] == [
        ("server", 1),
        ("trainer", 3),
    ]
    status = load_profile("fit.yaml").reader.status(
        {"metadata": {}, "status": {"tally": [{"role": "trainer", "failed": 2}]}}
    )
    assert (status.count("trainer", "failed"), status.count("server", "failed")) == (2, 0)


def test_a_launcher_does_the_work_and_its_workers_support_it():
    assert init({"roles": {name: {"replicas": 1, "template": POD} for name in ("Launcher", "Worker")}}) == 0
    assert load_profile("fit.yaml").contract.roles_that("support") == ["Worker"]


def test_the_samples_text_stays_text():
    notes = {"script": "echo {{ 6 * 7 }} {% raw %}\n# é: 😀", "{{ key }}": "on", "version": "1.10"}
    assert init({"notes": notes, "template": POD}) == 0
    assert rendered(Worker=1)["notes"] == notes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "--crd SOURCE"),
        (["--crd", "absent.yaml", "--sample", str(SAMPLE)], "Check --crd"),
        (["--crd", str(MANIFESTS / "rbac.yaml"), "--sample", str(SAMPLE)], "holds no CustomResourceDefinition"),
        ([*REFERENCE[:3], str(MANIFESTS / "rbac.yaml")], "holds no job of a kind that"),
        ([*REFERENCE[:3], "absent.yaml"], "Cannot read absent.yaml"),
    ],
)
def test_bad_input_is_explained_and_nothing_is_written(arguments, message, capsys, tmp_path):
    assert main(["init", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("spec", "version", "message"),
    [({"runtime": "torch"}, "v1", "holds no pod template"), ({"template": POD}, "v2", "its CRD has v1")],
)
def test_a_sample_that_cannot_serve_is_explained(spec, version, message, capsys):
    assert init(spec, version=version) == 2
    assert message in capsys.readouterr().err


def test_a_file_is_never_overwritten(capsys):
    Path("referencejob.yaml").write_text("an hour's work")
    assert main(["init", *REFERENCE]) == 2
    assert "--out" in capsys.readouterr().err
    assert Path("referencejob.yaml").read_text() == "an hour's work"
