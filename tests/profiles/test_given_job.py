"""What `--job` keeps of a user's manifest."""

import json

import pytest
import yaml

from conformance.errors import UsageError
from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.profiles.deriving import derive
from conformance.profiles.given_job import profile_for, read_job
from conformance.profiles.job_shapes import shapes_for
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.rendering import with_usual_options
from conformance.profiles.workload_pod import Placement
from tests.audit.fixtures import batch_job, tfjob
from tests.profiles.marked_job import MARKER, marked

KINDS = [
    name
    for name in shipped_names()
    if (document := load_profile(name).document).has_job_api
    and not (document.job.own_roles or document.job.companions or name == "appwrapper")
]


def rendered(profile, shape):
    return profile.render(Submission(job=1, namespace="ours", name="job", shape=shape), Placement()).job


def job_of(derived, *, has_failures=True):
    profile = derived.profile
    shape = shapes_for(profile.contract, support=True)[0]
    return rendered(profile, with_usual_options(profile.document, shape, has_failures=has_failures))


@pytest.fixture
def saved(tmp_path):
    def save(*documents):
        (path := tmp_path / "job.yaml").write_text(yaml.safe_dump_all(documents))
        return path

    return save


@pytest.mark.parametrize("name", KINDS)
def test_nothing_of_the_users_is_in_the_profile_or_its_jobs(name, saved):
    profile = load_profile(name)
    sizes = {role: limits.max or 2 for role, limits in profile.contract.roles.items()}
    derived = derive(profile, read_job(saved(marked(rendered(profile, JobShape(roles=sizes)))), [profile]), {})
    written = [derived.profile.document.to_json(), job_of(derived), job_of(derived, has_failures=False)]
    assert MARKER not in json.dumps([*written, *derived.lines()])


def test_roles_policies_and_options_are_kept_and_the_sizes_brought_down():
    job = tfjob(restart="OnFailure", spec={"successPolicy": "AllWorkers", "runPolicy": {"ttlSecondsAfterFinished": 5}})
    roles = job["spec"]["tfReplicaSpecs"]
    roles |= {"Evaluator": roles["PS"], "Worker": roles["Worker"] | {"replicas": 64}}
    derived = derive(load_profile("tfjob"), job, {})
    spec = job_of(derived, has_failures=False)["spec"]
    assert (spec["successPolicy"], derived.profile.contract.terms.success) == ("AllWorkers", [])
    assert spec["runPolicy"]["ttlSecondsAfterFinished"] == 3600
    assert set(spec["tfReplicaSpecs"]) == {"PS", "Evaluator", "Worker"}
    assert derived.profile.contract.roles["Worker"].max == 3
    assert spec["tfReplicaSpecs"]["Worker"]["restartPolicy"] == "OnFailure"
    assert job_of(derived)["spec"]["tfReplicaSpecs"]["Worker"]["restartPolicy"] == "Never"


def test_of_unknown_settings_only_numbers_booleans_and_the_schemas_words_are_kept():
    kept = {"quorum": 2, "eager": True, "mode": "Fast"}
    others = {"team": "vision", "gpus": 8, "level": "Mine"}
    fields = {key: {"enum": ["Fast"]} if key in ("mode", "level") else {} for key in kept | others}
    schema = {"properties": {"spec": {"properties": fields}}}
    derived = derive(load_profile("tfjob"), tfjob(spec=kept | others | {"undeclared": 1}), schema)
    assert {key: value for key, value in job_of(derived)["spec"].items() if key != "tfReplicaSpecs"} == kept
    assert set(derived.unknown) == {f"spec.{key}" for key in (*kept, *others, "undeclared")}


def test_the_job_is_found_among_a_charts_objects_and_its_own_children(saved):
    hook = batch_job(None, {})
    hook["metadata"]["annotations"] = {"helm.sh/hook": "pre-install"}
    child = batch_job(None, {})
    child["metadata"]["ownerReferences"] = [{"kind": "TFJob"}]
    listed = {"apiVersion": "v1", "kind": "List", "items": [child, tfjob()]}
    assert profile_for(saved(None, {"apiVersion": "v1", "kind": "Secret"}, hook, listed)) == "tfjob"


@pytest.mark.parametrize(("mode", "name"), [("K8sJobMode", "rayjob"), ("SidecarMode", "rayjob-sidecar")])
def test_a_setting_chooses_the_variant_of_a_profile(saved, mode, name):
    assert profile_for(saved({"apiVersion": "ray.io/v1", "kind": "RayJob", "spec": {"submissionMode": mode}})) == name


@pytest.mark.parametrize(
    ("documents", "message"),
    [
        ([{"apiVersion": "apps/v1", "kind": "Deployment"}], r"only Deployment \(apps/v1\)"),
        ([tfjob(), tfjob(name="other")], "holds 2 jobs"),
        ([{"apiVersion": "batch/v1", "kind": "Job"}], "has no spec"),
    ],
)
def test_a_file_without_one_job_is_refused(saved, documents, message):
    with pytest.raises(UsageError, match=message):
        profile_for(saved(*documents))
