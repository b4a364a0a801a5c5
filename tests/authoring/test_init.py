import json
import re
from pathlib import Path

import pytest
import yaml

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


def init(spec, status=None, version="v1", encoding="utf-8", metadata=None, spec_schema=None, said=None, column=None):
    columns = [{"name": "Status", "type": "string", "jsonPath": column or ".status.phase"}]
    served = {
        "name": "v1",
        "additionalPrinterColumns": columns,
        "schema": {"openAPIV3Schema": fields(spec=spec_schema or {}, status=status or {})},
    }
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "fits.example.test"},
        "spec": {"group": "example.test", "names": {"kind": "Fit", "plural": "fits"}, "versions": [served]},
    }
    job = {"apiVersion": f"example.test/{version}", "kind": "Fit", "metadata": metadata or {}, "spec": spec}
    job |= {"status": said} if said else {}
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
    # The fragment of `quota` only asks for a child that is no pod, which no sample shows.
    assert all(claim.manifest == shipped[each].manifest for each, claim in features.items() if each != "quota")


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


@pytest.mark.parametrize("has_run", [False, True])
def test_what_neither_the_crd_nor_the_sample_shows_is_still_asked_for(has_run):
    sample = {key: value for key, value in yaml.safe_load(SAMPLE.read_text()).items() if has_run or key != "status"}
    Path("job.yaml").write_text(yaml.safe_dump(sample))
    assert main(["init", *REFERENCE[:3], "job.yaml"]) == 0
    draft = load_profile("referencejob.yaml")
    assert draft.contract.terms.completion_time_on == ["succeeded", "failed"]
    assert "CRD" not in draft.contract.terms.source
    times = {"startTime": "2026-03-02T10:00:00Z", "completionTime": "2026-03-02T10:20:00Z"}
    counts = {"active": 1, "succeeded": 2, "failed": 3}
    shown = {**times, "replicaStatuses": {"Worker": counts}, "conditions": [{"type": "Running", "status": "True"}]}
    status = draft.reader.status({"metadata": {}, "status": shown})
    assert (status.completed - status.started).seconds == 1200
    assert {name: status.count("Worker", name) for name in counts} == counts
    assert status.states == {"running"}


def test_what_the_crd_rules_out_is_not_read_and_no_promise_is_lowered():
    assert init({"template": POD}, fields(phase={"type": "string"}, finishedTime={"type": "string"})) == 0
    document = load_profile("fit.yaml").document
    assert (document.status.start_time, document.status.completion_time) == (None, "status.finishedTime")
    assert (document.status.counts, document.contract.completion_time_on) == ({}, ["succeeded", "failed"])


@pytest.mark.parametrize("sizes", [{"master": 3, "worker": 1}, {"master": 1}])
def test_a_name_alone_does_not_limit_the_work_to_one_replica(sizes):
    assert init({"roles": {name: {"replicas": size, "template": POD} for name, size in sizes.items()}}) == 0
    assert load_profile("fit.yaml").contract.roles["master"].max is None


POLICIES = {
    "minSuccess": 1,
    "successPolicy": {"rules": [{"succeededCount": 1}]},
    "failurePolicy": {"maxRestarts": 3, "rules": [{"action": "Restart"}]},
    "podFailurePolicy": {"rules": [{"action": "Ignore"}]},
    "policies": [{"event": "TaskCompleted", "action": "CompleteJob"}],
    "elasticPolicy": {"minReplicas": 1},
    "minReplicas": 1,
    "maxFailedIndexes": 2,
    "backoffLimitPerIndex": 1,
    "frameworkAttemptCompletionPolicy": {"minSucceededTaskCount": 1},
    "restartPolicy": {"type": "OnFailure"},
    "faultTolerant": True,
}


def test_the_samples_policies_are_in_no_job_and_the_draft_names_them():
    role = {"name": "fit", "replicas": 4, "minAvailable": 1, "template": POD, **POLICIES}
    assert init({"tasks": [role], "queue": "q", "minAvailable": 1, "parallelism": 1, **POLICIES}) == 0
    job = rendered(fit=3)
    (task,) = job.pop("tasks")
    assert job == {"queue": "q", "minAvailable": 3}
    assert task == {"name": "fit", "replicas": 3, "minAvailable": 3, "template": task["template"]}
    named = re.findall(r"(?m)^#   (spec\.\S+)$", Path("fit.yaml").read_text())
    assert {"spec.parallelism", *(f"spec.{at}{key}" for key in POLICIES for at in ("", "tasks[0]."))} == set(named)


def test_a_job_without_roles_loses_its_policies_too():
    assert init({"replicas": 4, "template": POD, **POLICIES}) == 0
    assert rendered(Worker=2).keys() == {"replicas", "template"}


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"operator": "Any", "targets": ["failover"], "count": 1}, {"operator": "All", "targets": ["failover"]}),
        ("AllWorkers", "AllWorkers"),
        ("ChiefWorker", None),
    ],
)
def test_a_success_policy_is_kept_as_far_as_it_asks_for_all_work(given, kept):
    roles = {name: {"replicas": 2, "template": POD} for name in ("server", "failover")}
    assert init({"successPolicy": given, "roles": roles}) == 0
    assert rendered(server=1, failover=2).get("successPolicy") == kept


def test_a_quorum_that_the_crd_requires_is_all_the_workers():
    spec = {"minSuccess": 1, "roles": {name: {"replicas": 2, "template": POD} for name in ("server", "fit")}}
    assert init(spec, spec_schema={"required": ["minSuccess"]}) == 0
    assert rendered(server=1, fit=3)["minSuccess"] == 3


def test_no_url_and_no_annotation_of_another_tool_is_copied(capsys):
    notes = {"chat.test/notify": "https://chat.test/5ecret", "owner": "5ecret", "example.test/queue": "q"}
    hook = "curl https://ci.test/5ecret"
    role = {"replicas": 1, "metadata": {"annotations": notes}, "template": POD}
    metadata = {"annotations": {**notes, "example.test/after": hook}}
    assert init({"roles": {"fit": role}, "notify": [hook]}, metadata=metadata) == 0
    assert "5ecret" not in Path("fit.yaml").read_text()
    assert rendered(fit=1)["roles"]["fit"]["metadata"] == {"annotations": {"example.test/queue": "q"}}
    assert rendered(fit=1)["notify"] == ["curl REDACTED"]
    assert "Its other values were copied" in capsys.readouterr().out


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


def suggested_fields():
    return re.findall(r"the CRD''?s ([\w.]+)", Path("fit.yaml").read_text())


@pytest.mark.parametrize(
    ("holder", "name"),
    [
        ("cronPolicy", "suspend"),
        ("cronPolicy", "deadline"),
        ("elasticPolicy", "maxRestarts"),
        ("dashboard", "ttlSeconds"),
        ("worker", "backoffLimit"),
    ],
)
def test_a_field_of_something_else_is_not_suggested_as_the_jobs_own(holder, name):
    role = {"replicas": 1, "template": POD}
    assert init({"ps": role, "worker": role}, spec_schema=fields(**{holder: fields(**{name: INTEGER})})) == 0
    assert suggested_fields() == []
    assert re.search(rf"# Not taken for the job's own.*: spec.{holder}.{name}\n", Path("fit.yaml").read_text())


def test_the_jobs_own_field_is_suggested_although_another_is_nearer():
    own = fields(runPolicy=fields(suspend={"type": "boolean"}), activeDeadlineSeconds=INTEGER, template={})
    schema = fields(cronPolicy=fields(suspend={"type": "boolean"}), startingDeadlineSeconds=INTEGER, fit=own)
    assert init({"fit": {"template": POD}}, spec_schema=schema) == 0
    assert suggested_fields() == ["spec.fit.activeDeadlineSeconds", "spec.fit.runPolicy.suspend"]


def test_the_samples_settings_for_something_else_are_kept():
    others = {"cronPolicy": {"suspend": True}, "storage": {"size": 5, "retries": 3, "timeoutSeconds": 9}}
    assert init({"template": POD, "suspend": True, "retries": 3, **others}) == 0
    assert rendered(Worker=2) | {"template": None} == {"template": None, "retries": 0, **others}


def test_the_status_of_something_else_is_not_read_as_the_jobs():
    text = {"type": "string"}
    status = fields(phase=text, cronStatus=fields(startTime=text, active=INTEGER), modelVersion=fields(finishTime=text))
    assert init({"template": POD}, status) == 0
    read = load_profile("fit.yaml").document.status
    assert (read.start_time, read.completion_time, read.counts) == (None, None, {})


def test_braces_in_a_setting_beside_the_roles_are_kept():
    role, others = {"replicas": 1, "template": POD}, {"log": {"format": {"line": "${level}"}}}
    assert init({"ps": role, "worker": role, **others}) == 0
    assert rendered(worker=1) | {"worker": None} == {"worker": None, **others}
