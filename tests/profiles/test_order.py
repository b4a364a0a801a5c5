"""How a profile writes and reads a job in which each replica has a role of its own."""

import pytest

from conformance.errors import NotApplicable, SetupError, UsageError
from conformance.harness.rendering_checks import check_rendering
from conformance.model.history import Submission
from conformance.model.status import Counts
from conformance.profiles.job_shapes import shapes_for
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement


def submission(profile, **options):
    (shape,) = shapes_for(profile.contract, depends_on=[[], [], [0, 1]], **options)
    return Submission(job=1, namespace="n", name="job", shape=shape)


def job_of(profile, **options):
    return profile.render(submission(profile, **options), Placement()).job


@pytest.mark.parametrize(("awaits_start", "status"), [(False, "Complete"), (True, "Ready")])
def test_each_dependency_gets_an_entry(awaits_start, status):
    profile = load_profile("jobset")
    spec = job_of(profile, awaits_start=awaits_start)["spec"]
    assert [(each["name"], each["replicas"], each.get("dependsOn")) for each in spec["replicatedJobs"]] == [
        ("worker-0", 1, None),
        ("worker-1", 1, None),
        ("worker-2", 1, [{"name": "worker-0", "status": status}, {"name": "worker-1", "status": status}]),
    ]
    assert spec["successPolicy"]["targetReplicatedJobs"] == ["worker-0", "worker-1", "worker-2"]
    assert profile.reader.replica(spec["replicatedJobs"][2]["template"]["spec"]["template"]) == ("worker", 2)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("jobset", {"replicatedJobsStatus": [{"name": "worker-0", "succeeded": 1}, {"name": "worker-1", "active": 1}]}),
        (
            "volcano-job",
            {"taskStatusCount": {"worker-0": {"phase": {"Succeeded": 1}}, "worker-1": {"phase": {"Running": 1}}}},
        ),
    ],
)
def test_the_entries_of_a_list_or_a_map_add_up_to_their_role(name, status):
    profile = load_profile(name)
    read = profile.reader.status(job_of(profile, awaits_start=True) | {"status": status})
    assert read.of_replicas == {("worker", 0): Counts(succeeded=1), ("worker", 1): Counts(active=1)}
    assert read.counts["worker"] == Counts(active=1, succeeded=1)
    assert profile.reader.status({"metadata": {}, "status": status}).of_replicas == {}  # a user's own names


def test_entries_that_name_no_replica_are_no_evidence():
    profile = load_profile("jobset")
    job = job_of(profile) | {"status": {"replicatedJobsStatus": [{"title": "worker-0", "active": 1}]}}
    assert "Correct its `entries` or `role`" in profile.reader.status(job).unreadable


def test_a_profile_that_claims_an_order_must_read_the_counts_of_such_a_job(variant):
    with pytest.raises(UsageError, match=r"Add failed to `status\.ownRoles\.counts`"):
        load_profile(variant("status: {ownRoles: {counts: {failed: null}}}"))


def test_a_profile_that_inherits_the_claim_may_still_name_its_roles(variant):
    profile = load_profile(variant('job: {manifest: {spec: {note: "{{ rolesByName.Worker.replicas }}"}}}'))
    with pytest.raises(NotApplicable, match="cannot give each worker a role"):
        job_of(profile)


def test_a_job_that_leaves_out_its_order_is_not_submitted(variant):
    profile = load_profile(variant("features: {dependencies: {role: {dependsOn: null}}}"))
    with pytest.raises(SetupError, match="the same whatever its workers wait for"):
        check_rendering(profile, Placement(), submission(profile), profile.render(submission(profile), Placement()))


def test_a_workflow_engine_gets_a_container_for_each_step_and_counts_only_attempts_that_had_a_pod():
    profile = load_profile("argo-workflow")
    (shape,) = shapes_for(profile.contract, workers=2)
    job = profile.render(Submission(job=1, namespace="n", name="job", shape=shape), Placement()).job
    assert [(each["name"], "container" in each) for each in job["spec"]["templates"]] == [
        ("all", False),
        ("worker-0", True),
        ("worker-1", True),
    ]
    attempt = {"type": "Pod", "templateName": "worker-0", "phase": "Failed"}
    nodes = {"a": attempt | {"hostNodeName": "n"}, "b": attempt, "c": attempt | {"phase": "Running"}}
    assert profile.reader.status(job | {"status": {"nodes": nodes}}).counts == {"worker": Counts(active=1, failed=1)}


def test_only_such_a_profile_may_leave_out_how_pods_are_numbered(variant):
    with pytest.raises(UsageError, match=r"pods\.index: this key is required"):
        load_profile(variant("pods: {index: null}"))
