"""Samples whose templates take a container, and not a pod."""

import re
from pathlib import Path

import pytest

from conformance.model.history import Submission
from conformance.model.status import Counts
from conformance.profiles.job_shapes import shapes_for
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import Placement
from tests.authoring.test_init import empty_folder, fields, init  # noqa: F401

CONTAINER = {"image": "example.invalid/mine", "command": ["train"]}
RUN, NOTIFY = {"name": "run", "container": CONTAINER}, {"name": "notify", "script": CONTAINER | {"source": "mine"}}
CALLS = [{"name": "fetch", "template": "run"}, {"name": "train", "template": "run", "dependencies": ["fetch"]}]


def job_of(**keys):
    profile = load_profile("fit.yaml")
    (shape,) = shapes_for(profile.contract, **keys)
    return profile.render(Submission(job=1, namespace="n", name="j", shape=shape), Placement()).job


def claim_every_feature():
    draft = Path("fit.yaml")
    draft.write_text(re.sub(r"(?m)^# (?=features:|  \w)", "", draft.read_text()))


@pytest.mark.parametrize(
    ("main", "calls_in"),
    [({"dag": {"tasks": CALLS}}, lambda main: main["dag"]["tasks"]), ({"steps": [CALLS[:1], CALLS[1:]]}, None)],
)
def test_each_worker_gets_a_template_and_a_call_and_nothing_of_the_sample_runs(main, calls_in):
    templates = {"type": "array", "items": fields(nodeSelector={}, schedulerName={})}
    spec = {"entrypoint": "main", "onExit": "notify", "templates": [RUN, {"name": "main", **main}, NOTIFY]}
    assert init(spec, spec_schema=fields(templates=templates)) == 0
    spec = job_of(workers=2, held=True)["spec"]
    caller, *steps = spec["templates"]
    assert (calls_in(caller) if calls_in else caller["steps"][0]) == [
        {"name": name, "template": name} for name in ("worker-0", "worker-1")
    ]
    assert (spec["entrypoint"], "onExit" in spec, "mine" in str(spec)) == (caller["name"], False, False)
    assert [load_profile("fit.yaml").reader.replica(each) for each in steps] == [("worker", 0), ("worker", 1)]
    assert all(each["schedulerName"] and each["container"]["name"] == "main" for each in steps)


def test_the_order_is_suggested_and_the_states_of_the_steps_are_read():
    nodes = {
        "a": {"type": "Group", "templateName": "main", "phase": "Succeeded"},
        "b": {"type": "Pod", "templateName": "run", "phase": "Succeeded"},
    }
    spec = {"entrypoint": "main", "templates": [{"name": "main", "dag": {"tasks": CALLS}}, RUN]}
    assert init(spec, said={"phase": "Succeeded", "nodes": nodes}) == 0
    claim_every_feature()
    job = job_of(depends_on=[[], [0]])
    assert job["spec"]["templates"][0]["dag"]["tasks"][1]["dependencies"] == ["worker-0"]
    nodes["b"] |= {"templateName": "worker-1", "phase": "Failed"}
    status = load_profile("fit.yaml").reader.status(job | {"status": {"nodes": nodes}})
    assert status.of_replicas == {("worker", 1): Counts(failed=1)}


def test_a_workflow_of_one_container_has_one_worker():
    assert init({"entrypoint": "run", "templates": [RUN]}) == 0
    spec = job_of(workers=3)["spec"]
    assert (spec["entrypoint"], [each["name"] for each in spec["templates"]]) == ("worker-0", ["worker-0"])


def test_tasks_that_hold_their_own_containers():
    task = {"taskSpec": {"steps": [{"name": "one", **CONTAINER}, {"name": "two", **CONTAINER}]}}
    tasks = [{"name": "fetch", **task}, {"name": "train", "runAfter": ["fetch"], **task}]
    assert init({"pipelineSpec": {"tasks": tasks, "finally": [{"name": "notify", **task}]}}) == 0
    claim_every_feature()
    pipeline = job_of(depends_on=[[], [0]])["spec"]["pipelineSpec"]
    assert [(each["name"], each.get("runAfter"), len(each["taskSpec"]["steps"])) for each in pipeline["tasks"]] == [
        ("worker-0", None, 1),
        ("worker-1", ["worker-0"], 1),
    ]
    assert "mine" not in str(pipeline)


def test_a_job_that_is_one_pod_of_steps():
    spec = {"taskSpec": {"steps": [{"name": "one", **CONTAINER}], "sidecars": [{"name": "cache", **CONTAINER}]}}
    assert init(spec, spec_schema=fields(podTemplate=fields(nodeSelector={}, schedulerName={}))) == 0
    spec = job_of(workers=3, held=True)["spec"]
    assert (len(spec["taskSpec"]["steps"]), list(spec["podTemplate"])) == (1, ["schedulerName"])
    assert "mine" not in str(spec)
    assert load_profile("fit.yaml").reader.replica({}) == ("worker", 0)


def test_a_verdict_that_is_the_status_of_one_condition():
    assert init({"taskSpec": {"steps": [CONTAINER]}}, column='.status.conditions[?(@.type=="Succeeded")].status') == 0
    reader = load_profile("fit.yaml").reader
    jobs = [
        {"metadata": {}, "status": {"conditions": [{"type": "Succeeded", "status": each}]}}
        for each in ("Unknown", "True", "False")
    ]
    assert [reader.status(job).outcomes for job in jobs] == [[], ["succeeded"], ["failed"]]


def test_a_condition_that_may_only_say_that_it_has_ended_is_no_success():
    said = {"phase": "Succeeded", "conditions": [{"type": "Completed", "status": "True"}]}
    assert init({"entrypoint": "run", "templates": [RUN]}, said=said) == 0
    failed = {"metadata": {}, "status": said | {"phase": "Failed"}}
    assert load_profile("fit.yaml").reader.status(failed).outcomes == ["failed"]


def test_a_field_that_takes_an_object_is_not_offered_a_number():
    schema = fields(ttlStrategy=fields(afterSuccess={"type": "integer"}), activeDeadlineSeconds={"type": "integer"})
    assert init({"entrypoint": "run", "templates": [RUN]}, spec_schema=schema) == 0
    assert re.findall(r"\{\{ (?:deadline|ttl) }}", Path("fit.yaml").read_text()) == ["{{ deadline }}"]
