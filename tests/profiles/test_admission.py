import pytest

from conformance.errors import NotApplicable
from conformance.harness.admission import overridden_numbers, patch_between
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles.job_shapes import policy_shape
from conformance.profiles.loading import load_profile
from conformance.profiles.rendering import layers_of
from conformance.profiles.workload_pod import Placement


def test_a_change_inside_a_list_keeps_what_admission_filled_in():
    before, after = ({"spec": {"queue": "q", "tasks": [{"replicas": 1}, {"replicas": n}]}} for n in (2, 3))
    stored = {"spec": {"queue": "other", "tasks": [{"replicas": n, "maxRetry": 3} for n in (1, 2)]}, "status": {}}
    assert patch_between(before, after, stored) == {"spec": {"tasks": [{"replicas": n, "maxRetry": 3} for n in (1, 3)]}}


def test_a_field_may_be_set_although_it_was_stored_as_absent_and_may_be_removed():
    before, after = {"spec": {"suspend": False, "old": 1}}, {"spec": {"suspend": True}}
    assert patch_between(before, after, {"spec": {"old": 1, "filled": 2}}) == {"spec": {"suspend": True, "old": None}}


@pytest.mark.parametrize(
    ("stored", "found"),
    [
        ({"tasks": [{"maxRetry": 3}], "priority": 1}, ["tasks.0.maxRetry was sent as 0 and stored as 3"]),
        ({"tasks": [{"maxRetry": 0}], "priority": 9}, []),  # no option of the case
        ({"tasks": [{}]}, []),  # Go leaves a 0 out
    ],
)
def test_an_option_that_admission_replaced_is_found(stored, found):
    plain, sent = {"tasks": [{}], "priority": 1}, {"tasks": [{"maxRetry": 0}], "priority": 1}
    assert list(overridden_numbers(plain, sent, stored)) == found


def test_volcano_is_not_asked_for_a_retry_limit_of_zero():
    document = load_profile("volcano-job").document
    assert layers_of(document, JobOptions(restart="replace", retry_limit=1, ttl=0))
    with pytest.raises(NotApplicable, match="'retry-limit' cannot be 0"):
        layers_of(document, JobOptions(restart="replace", retry_limit=0))


def test_a_job_whose_policy_adds_a_role_can_be_compared_with_one_without_the_policy():
    profile = load_profile("tfjob")
    shape = JobShape(roles=policy_shape(profile.contract, "master").roles)
    job = profile.render(Submission(job=1, namespace="a", name="b", shape=shape), Placement(image="c")).job
    assert "Master" in job["spec"]["tfReplicaSpecs"]
