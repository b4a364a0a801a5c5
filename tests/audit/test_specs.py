"""Reading a spec back through the templates that would write it."""

import pytest

from conformance.audit.kinds import Kinds
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles.job_contract import ContractResolver
from conformance.profiles.job_shapes import policy_shape
from conformance.profiles.spec_reader import SpecReader
from conformance.profiles.workload_pod import Placement
from tests.audit.fixtures import END, batch_job, broken, condition, judged, left_open, obj, pod, template

PROFILES = {profile.name: profile for profile in Kinds().profiles.values()}
OPTIONS = [
    JobOptions(),
    JobOptions(restart="in-place"),
    JobOptions(restart="replace"),
    JobOptions(restart="by-exit-code"),
    JobOptions(cleanup="all"),
    JobOptions(ttl=0),
    JobOptions(deadline=30),
    JobOptions(suspend=True),
]


def test_a_job_that_wraps_another_is_not_taken_for_a_plain_one():
    profile = PROFILES["appwrapper"]
    submission = Submission(job=7, namespace="ml", name="mnist", shape=JobShape(roles={"Worker": 3}))
    spec = SpecReader(profile).read(profile.render(submission, Placement()).job)
    assert "sizes that are kept in another object" in spec.own_settings


@pytest.mark.parametrize(
    "name", sorted(name for name in PROFILES.keys() - {"appwrapper"} if not PROFILES[name].document.job.own_roles)
)
def test_what_a_shipped_profile_writes_is_read_back(name):
    profile, spec_reader = PROFILES[name], SpecReader(PROFILES[name])
    sizes = {role: limits.max or 3 for role, limits in profile.contract.roles.items()}
    for options in (each for each in OPTIONS if profile.contract.features.issuperset(each.features())):
        shape = JobShape(roles=sizes, options=options)
        rendered = profile.render(Submission(job=7, namespace="ml", name="mnist", shape=shape), Placement())
        spec = spec_reader.read(rendered.job)
        if (name, options.ttl) == ("rayjob", 0):  # its time to live stands in a list of rules, which is not taken apart
            assert (spec.sizes, spec.ttl, spec.own_settings) == (sizes, None, [])
            continue
        if name == "tekton-taskrun" and options.deadline:  # a duration as text is not read
            assert spec.own_settings == ["spec.timeout"]
            continue
        assert (spec.sizes, spec.suspended, spec.ttl) == (sizes, bool(options.suspend), options.ttl)
        # Another object holds a part of such a job's policy, and a snapshot does not have it.
        assert bool(spec.own_settings) == bool(rendered.companions)
        if not rendered.companions:
            assert (spec.retries, spec.indexed) == (options.restart != "never", True)
            assert spec.may_time_out == (options.deadline is not None)
            assert options.cleanup in (None, spec.cleanup)


def jobset(names, succeeded, **policy):
    """With what its webhook fills in."""
    child = {"completionMode": "Indexed", "completions": 1, "parallelism": 1, "backoffLimit": 0}
    child["template"] = template(restartPolicy="Never")
    spec = {
        "network": {"enableDNSHostnames": True},
        "replicatedJobs": [
            {"name": n, "groupName": "default", "replicas": 1, "template": {"spec": child}} for n in names
        ],
        "startupPolicy": {"startupPolicyOrder": "AnyOrder"},
        "successPolicy": {"operator": "All", **policy},
    }
    status = {
        "conditions": [condition("Completed", END)],
        "terminalState": "Completed",
        "replicatedJobsStatus": [{"name": name, "succeeded": int(name in succeeded)} for name in names],
    }
    return obj("jobset.x-k8s.io/v1alpha2", "JobSet", "set", spec, status)


def test_roles_under_names_of_the_users_choosing_must_all_succeed():
    names = ["data-loader", "trainer"]
    labels = {"jobset-name": "set", "replicatedjob-name": "trainer", "job-index": "0"}
    running = pod("set-trainer-0", {f"jobset.sigs.k8s.io/{key}": value for key, value in labels.items()})
    assert broken(jobset(names, names)) == []
    assert "may have deleted them" in left_open(jobset(names, names[:1]))["exits-are-counted"]
    assert broken(jobset(names, names[:1]), running) == ["success-needs-finished-work"]
    running["metadata"]["labels"]["jobset.sigs.k8s.io/jobset-uid"] = "a later job of the same name"
    assert broken(jobset(names, names), running) == []


@pytest.mark.parametrize("policy", [{"operator": "Any"}, {"targetReplicatedJobs": ["leader"]}])
def test_unless_the_job_asks_for_less(policy):
    job = jobset(["leader", "helpers"], ["leader"], **policy)
    assert broken(job, child_pod("leader", 0), child_pod("helpers")) == []
    assert judged(job, child_pod("leader", 0), child_pod("helpers")).outcome_judged
    assert "success-needs-finished-work" in broken(job, child_pod("leader"), child_pod("helpers"))


def child_pod(role, *arguments):
    labels = {"jobset-name": "set", "replicatedjob-name": role, "job-index": "0"}
    return pod(f"set-{role}-0", {f"jobset.sigs.k8s.io/{key}": value for key, value in labels.items()}, *arguments)


@pytest.mark.parametrize(
    ("restarts", "rules"), [(1, ["retries-are-not-cut-short"]), (4, []), (5, ["retries-stop-at-the-limit"])]
)
def test_a_policy_is_judged_by_the_jobs_own_number(restarts, rules):
    job = jobset(["trainer"], [])
    job["spec"]["failurePolicy"] = {"maxRestarts": 4, "restartStrategy": "Recreate"}
    failed = condition("Failed", END) | {"reason": "ReachedMaxRestarts"}
    job["status"] |= {"conditions": [failed], "terminalState": "Failed", "restarts": restarts}
    assert broken(job) == rules


@pytest.mark.parametrize(("succeeded", "rules"), [(3, []), (2, ["exits-are-counted"])])
def test_so_many_successes_are_enough(succeeded, rules):
    policy = {"successPolicy": {"rules": [{"succeededCount": 3}]}, "completionMode": "Indexed"}
    assert broken(batch_job("Complete", {"succeeded": succeeded}, completions=8, parallelism=8, **policy)) == rules


POLICIES = [(name, policy) for name, profile in PROFILES.items() for policy in profile.contract.policies]


@pytest.mark.parametrize(("name", "policy"), POLICIES)
def test_a_job_with_a_listed_policy_is_read_under_its_contract(name, policy):
    profile = PROFILES[name]
    shape = policy_shape(profile.contract, policy)
    job = profile.render(Submission(job=7, namespace="ml", name="mnist", shape=shape), Placement()).job
    fit, promised = ContractResolver(profile).resolve(job), profile.contract.under(policy)
    assert fit.spec.own_settings == []
    assert fit.contract.deciders(shape).needed == promised.deciders(shape).needed
    assert fit.spec.retries == (promised.policy.restart != "never")
    assert not fit.spec.retries or fit.spec.retry_limit == promised.policy.retry_limit


def volcano(policies, **counts):
    spec = {
        "minAvailable": 1,
        "policies": policies,
        "tasks": [{"name": "solve", "replicas": 1, "template": template(restartPolicy="Never")}],
    }
    status = {"state": {"phase": "Completed"}, "taskStatusCount": {"solve": {"phase": counts}}}
    return obj("batch.volcano.sh/v1alpha1", "Job", "mesh", spec, status)


def test_no_policy_allows_success_without_a_success_unless_it_says_so():
    assert broken(volcano([{"event": "PodEvicted", "action": "AbortJob"}], Failed=1)) == ["success-needs-finished-work"]
    assert broken(volcano([{"event": "PodFailed", "action": "CompleteJob"}], Failed=1)) == []


def test_restarts_past_the_limit_count_whatever_caused_them():
    job = volcano([{"event": "PodEvicted", "action": "RestartJob"}], Succeeded=1)
    job["spec"]["maxRetry"] = 3
    found = [broken(job | {"status": job["status"] | {"retryCount": count}}) for count in (3, 4)]
    assert found == [[], ["retries-stop-at-the-limit"]]


def test_a_time_that_comes_with_the_next_write_is_left_open():
    job = obj("batch.paddlepaddle.org/v1", "PaddleJob", "ocr", {"worker": {"replicas": 1}}, {"phase": "Failed"})
    assert (broken(job), "completion-time-is-set" in left_open(job)) == ([], True)


def test_an_older_release_is_not_accused_of_lacking_a_field():
    job = jobset(["worker"], ["worker"])
    del job["status"]["terminalState"]
    assert broken(job) == []
    older = volcano(None) | {"status": {"state": {"phase": "Completed"}, "succeeded": 1}}
    assert (broken(older), broken(volcano(None))) == ([], ["counts-are-kept"])


def test_a_role_name_never_becomes_part_of_an_expression():
    assert broken(jobset(["a' || 'b"], [])) == []


def test_a_state_field_that_contradicts_the_conditions_is_found():
    job = jobset(["worker"], ["worker"])
    job["status"]["terminalState"] = "Failed"
    assert broken(job) == ["state-field-agrees"]


@pytest.mark.parametrize(
    ("codes", "rules"),
    [((0, 0, 0), []), ((0, 0, None), ["success-needs-finished-work"]), ((0, 1, 0), ["success-needs-finished-work"])],
)
def test_a_child_job_needs_all_its_completions(codes, rules):
    job = jobset(["trainer"], ["trainer"])
    job["spec"]["replicatedJobs"][0]["template"]["spec"] |= {"completions": 3, "parallelism": 3}
    pods = [child_pod("trainer", code) for code in codes]
    for number, each in enumerate(pods):
        each["metadata"] |= {"name": f"set-trainer-0-{number}", "uid": str(number)}
    assert (broken(job, *pods)[:1], judged(job, *pods).outcome_judged) == (rules, True)


@pytest.mark.parametrize(
    ("phase", "codes", "rules"),
    [
        ("Completed", (0, 1, 0), []),
        ("Completed", (0, 1, 1), ["success-needs-finished-work"]),
        ("Failed", (0, 1, 1), []),
        ("Running", (0, 0, None), []),
    ],
)
def test_a_gang_may_need_fewer_successes_than_it_has_pods(phase, codes, rules):
    job = volcano(None, Succeeded=codes.count(0), Failed=codes.count(1), Running=codes.count(None))
    job["spec"] |= {"minAvailable": 2, "maxRetry": 3}
    job["spec"]["tasks"][0]["replicas"], job["status"]["state"]["phase"] = 3, phase
    labels = {"volcano.sh/job-name": "mesh", "volcano.sh/task-spec": "solve"}
    pods = [pod(f"mesh-solve-{n}", labels | {"volcano.sh/task-index": str(n)}, code) for n, code in enumerate(codes)]
    assert (broken(job, *pods)[:1], judged(job, *pods).outcome_judged) == (rules, True)
