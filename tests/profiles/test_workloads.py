"""A profile's section `workload`, and the roles that go with it."""

import pytest

from conformance.errors import NotApplicable, UsageError
from conformance.model.history import Submission
from conformance.model.shape import JobOptions, JobShape, ReplicaId
from conformance.profiles.created_pods import created_pod
from conformance.profiles.loading import load_profile
from conformance.profiles.relaxations import relaxations
from conformance.profiles.workload_pod import Placement


def rendered(operator, roles, **options):
    submission = Submission(
        job=1, namespace="n", name="app", shape=JobShape(roles=roles, options=JobOptions(**options))
    )
    return load_profile(operator).render(submission, Placement()).job


@pytest.mark.parametrize(
    ("parent", "text", "message"),
    [
        ("rayjob", "workload: {api: {get: {request: /jobs}}}", "workload.api.get: `request` must be a method and"),
        ("rayjob", "workload: {api: {get: {answer: {status: $stat}}}}", r"nothing fills in '\$stat'. Did you mean"),
        ("rayjob", "workload: {api: {get: {answer: {status: RUNNING}}}}", r"put \$state in `get.answer`"),
        ("rayjob", "workload: {api: {sumbit: {}}}", "workload.api.sumbit: unknown key. Did you mean"),
        ("rayjob", "workload: {submitter: {workId: 'a ['}}", "workload.submitter.workId: .* is not JMESPath"),
        ("rayjob", "roles: {head: {hostsWork: true, max: 2}}", "roles.head.hostsWork: is for a role with"),
        ("rayjob", "roles: {worker: {keptUp: true, fatal: true}}", "keptUp: such a role cannot end the job"),
        ("rayjob", "features: {pod-collection: {source: here}}", "a pod that hosts work never finishes"),
        ("rayjob", "install: {process: {opensPorts: true}}", "it cannot reach the work API"),
        ("rayjob-http", "workload: {submitter: {workId: a}}", "the job has no such pod. Put {{ submitterPod }}"),
        ("rayjob-http", "features: {submitter: {source: here}}", "no case could test this claim"),
        ("reference", "features: {work-api: {source: here}}", "no case could test this claim. Add `workload.api`"),
        ("reference", "roles: {Worker: {hostsWork: true, max: 1}}", "nothing describes its API"),
        ("reference", "roles: {Worker: {keptUp: true}}", "keptUp: such a role cannot end the job"),
        ("reference", "status: {secondField: {failed: a}}", "needs a test for both"),
        ("reference", "job: {containerOf: {Wroker: a}}", "is not one of the roles. Did you mean"),
        ("elasticjob", "roles: {worker: {createdBy: master}}", "must name a role that the operator starts"),
        ("elasticjob", "roles: {worker: {createdBy: worker}}", "must name a role that the operator starts"),
        ("elasticjob", "workload: {creates: {worker: {template: spec.nothing}}}", "reads no pod template"),
        ("elasticjob", "workload: {creates: {worker: {labels: {a: '{{ rank }}'}}}}", "'rank' is undefined"),
        ("elasticjob", "workload: {creates: {ps: {template: a, owner: job}}}", "creates.ps: is not one of the roles"),
        ("spark-application", "workload: {creates: {executor: {labels: null}}}", "do not read such a pod as its"),
    ],
)
def test_a_mistake_is_refused_with_its_line(tmp_path, parent, text, message):
    (tmp_path / "mine.yaml").write_text(f"extends: {parent}\n{text}")
    with pytest.raises(UsageError, match=f"mine.yaml, line 2: .*{message}"):
        load_profile(str(tmp_path / "mine.yaml"))


def test_a_defect_of_one_style_is_refused_in_another():
    with pytest.raises(UsageError, match="Use --operator reference-http"):
        load_profile("reference", {"defect": "silence-fails-job"})
    assert load_profile("reference-submitter", {"defect": "silence-fails-job"})


@pytest.mark.parametrize("options", [{"init_container": True}, {"memory_limit": True}, {"sidecar": True}])
def test_no_container_decides_about_hosted_work(options):
    with pytest.raises(NotApplicable, match="no container's exit is its result"):
        rendered("rayjob", {"head": 1}, **options)


def test_an_executor_belongs_to_its_driver_and_to_that_submission():
    labels = {"sparkoperator.k8s.io/submission-id": "{{ 7 }}", "spark-role": "driver"}
    driver = {"metadata": {"name": "app-driver", "uid": "1", "labels": labels}}
    job = rendered("spark-application", {"driver": 1, "executor": 2})
    pod = created_pod(load_profile("spark-application"), job, driver, ReplicaId("executor", 1))
    assert pod["metadata"]["labels"] == {
        **labels,
        "spark-role": "executor",
        "spark-exec-id": "2",
        "job-conformance/job": "1",
    }
    assert [(each["kind"], each["uid"]) for each in pod["metadata"]["ownerReferences"]] == [("Pod", "1")]
    assert pod["spec"]["containers"][0]["name"] == "spark-kubernetes-executor"


@pytest.mark.parametrize(
    ("deployment", "work", "outcomes", "repeated"),
    [
        ("Complete", "SUCCEEDED", ["succeeded"], {"succeeded"}),
        ("Complete", "STOPPED", ["failed"], {"failed"}),
        ("Running", "FAILED", [], {"failed"}),
        ("Failed", "RUNNING", ["failed"], set()),
        ("ValidationFailed", None, ["failed"], {"failed"}),
    ],
)
def test_a_rayjob_is_read_from_both_its_fields(deployment, work, outcomes, repeated):
    job = {"metadata": {}, "status": {"jobDeploymentStatus": deployment, "jobStatus": work}}
    status = load_profile("rayjob").reader.status(job)
    assert (status.outcomes, status.field_outcomes) == (outcomes, repeated)


@pytest.mark.parametrize(
    ("operator", "keys"),
    [("rayjob", {"roles.head.hostsWork", "submitterGrace"}), ("elasticjob", {"roles.worker.createdBy"})],
)
def test_what_such_a_profile_is_spared_is_on_its_certificate(operator, keys):
    assert keys <= {each.key for each in relaxations(load_profile(operator).document)}
