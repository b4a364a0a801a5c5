"""A profile's policies: what they render, what they promise, and what they may not say."""

from dataclasses import replace

import pytest

from conformance.errors import NotApplicable, UsageError
from conformance.model.features import Feature
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape, ReplicaId
from conformance.profiles.departures import departures
from conformance.profiles.job_shapes import policy_shape
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement


def mine(tmp_path, text):
    (tmp_path / "mine.yaml").write_text(text)
    return load_profile(str(tmp_path / "mine.yaml"))


def rendered(profile, shape, placement=None):
    return profile.render(Submission(job=1, namespace="n", name="j", shape=shape), placement or Placement()).job


def test_a_policy_brings_its_own_roles_and_its_own_deciders():
    profile = load_profile("tfjob")
    shapes = {name: policy_shape(profile.contract, name) for name in profile.contract.policies}
    assert list(rendered(profile, shapes["master"])["spec"]["tfReplicaSpecs"]) == ["PS", "Master", "Worker"]
    assert profile.contract.under("master").deciders(shapes["master"]).replicas == [ReplicaId("Master", 0)]
    assert profile.contract.under("all-workers").deciders(shapes["all-workers"]).needed == 3


def test_a_policys_retries_are_its_own_fragments_and_not_those_of_the_feature():
    profile = load_profile("jobset")
    spec = rendered(profile, policy_shape(profile.contract, "one-restart"))["spec"]
    assert (spec["failurePolicy"], spec["replicatedJobs"][0]["template"]["spec"]["backoffLimit"]) == (
        {"maxRestarts": 1},
        0,
    )


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        ("successesNeeded: 4", "successesNeeded: only 3 replicas decide"),
        ("toleratedFailures: 1", "toleratedFailures: such a job could neither succeed nor fail"),
        ("restart: replace", "`restart` and `retryLimit` go together"),
        ("contract: {success: [{roles: [Server]}]}", "Server is a support role, which never decides"),
        ("roles: {Worker: {does: work, fatal: false}}", "no work role is fatal"),
        ("contract: {reactionTime: 300}", "reactionTime: unknown key"),
        ("paralelism: 2", "Did you mean 'parallelism'"),
        ("manifest: {spec: {x: '{{ nothing }}'}}", "cannot fill"),
    ],
)
def test_a_policy_that_lies_or_errs_is_refused_with_its_line(tmp_path, policy, message):
    with pytest.raises(UsageError, match=rf"mine.yaml, line 3: policies.odd.*{message}"):
        mine(tmp_path, f"extends: reference\npolicies:\n  odd: {{source: here, {policy}}}")


def test_the_feature_cannot_be_claimed_without_a_policy(tmp_path):
    with pytest.raises(UsageError, match="the section `policies` makes this claim"):
        mine(tmp_path, "extends: mpijob\nfeatures: {policies: {source: here}}")


def test_a_profile_with_other_roles_inherits_no_policy(tmp_path):
    profile = mine(tmp_path, "extends: jobset\nroles: {worker: null, trainer: {does: work}}")
    assert Feature.POLICIES not in profile.contract.features


def test_a_policy_that_promises_less_than_the_shipped_one_is_a_departure(tmp_path):
    profile = mine(tmp_path, "extends: batch-job\npolicies: {two-succeed: {successesNeeded: 1}}")
    assert departures(profile) == ["policies.two-succeed.successesNeeded: 1, where the shipped profile has 2"]


def test_a_job_that_takes_only_the_containers_has_no_case_about_init_containers(tmp_path):
    profile = mine(
        tmp_path, "extends: mpijob\njob: {role: {template: {spec: {containers: '{{ pod.spec.containers }}'}}}}"
    )
    with pytest.raises(NotApplicable, match="not its init containers"):
        rendered(profile, JobShape(roles={"Launcher": 1}, options=JobOptions(init_container=True)))


@pytest.mark.parametrize("image", ["host:5000/python", "host:5000/python:3.13", "host:5000/python:3@sha256:0f"])
def test_a_missing_image_is_a_missing_tag_of_the_workloads_repository(image):
    shape = JobShape(roles={"Worker": 1}, options=JobOptions(hindrance="missing-image"))
    job = rendered(load_profile("batch-job"), shape, replace(Placement(), image=image))
    assert job["spec"]["template"]["spec"]["containers"][0]["image"] == "host:5000/python:job-conformance-absent"
