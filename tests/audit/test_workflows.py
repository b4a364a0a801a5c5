"""Workflows as their users write them: the steps have names of their own, and share templates."""

import pytest

from tests.audit.fixtures import END, at, broken, condition, judged, left_open, obj, pod, template

TASKS = [{"name": "fetch", "template": "run"}, {"name": "train", "template": "run", "dependencies": ["fetch"]}]
RUN = {"name": "run", "container": {"image": "example.invalid/model"}}


def workflow(phase, steps, main=None, others=(), **spec):
    nodes = {name: {"type": "Pod", "name": f"nightly.{name}", "phase": each} for name, each in steps.items()}
    nodes = {name: node | {"hostNodeName": "n"} for name, node in nodes.items()}
    times = {"startedAt": at(0)} | ({} if phase == "Running" else {"finishedAt": at(END)})
    templates = [{"name": "main", **(main or {"dag": {"tasks": TASKS}})}, RUN, *others]
    spec = {"entrypoint": "main", "arguments": {}, "templates": templates, **spec}
    return obj("argoproj.io/v1alpha1", "Workflow", "nightly", spec, {"phase": phase, "nodes": nodes, **times})


def step(name, code=None, created=0, finished=100):
    labels = {"workflows.argoproj.io/workflow": "nightly"}
    annotations = {"workflows.argoproj.io/node-name": f"nightly.{name}"}
    return pod(f"nightly-{name}", labels, code, finished, container="main", annotations=annotations, created=created)


DONE = {"fetch": "Succeeded", "train": "Succeeded"}
FETCHED, TRAINED = step("fetch", 0), step("train", 0, created=101, finished=290)


@pytest.mark.parametrize("main", [None, {"steps": [[TASKS[0]], [{"name": "train", "template": "run"}]]}])
def test_a_healthy_workflows_outcome_is_judged(main):
    found = judged(workflow("Succeeded", DONE, main), FETCHED, TRAINED)
    assert (found.findings, found.outcome_judged, found.pods) == ([], True, 2)


def test_a_success_with_a_failed_step_names_that_step():
    found = judged(workflow("Succeeded", DONE), FETCHED, step("train", 1, created=101, finished=290))
    assert found.findings[0].message == "The job reported Succeeded while step train had failed with exit code 1."


def test_the_states_of_its_steps_are_enough_for_that():
    assert broken(workflow("Succeeded", DONE | {"train": "Failed"})) == ["success-needs-finished-work"]


def test_an_exit_handler_is_one_more_step():
    job = workflow("Succeeded", DONE | {"onExit": "Succeeded"}, onExit="run")
    assert broken(job, FETCHED, TRAINED, step("onExit", 0, created=291, finished=299)) == []
    assert "success-needs-finished-work" in broken(job, FETCHED, TRAINED, step("onExit", 1, created=291, finished=294))


@pytest.mark.parametrize(
    ("state", "fetch", "rules"),
    [
        ("Succeeded", FETCHED, []),
        ("Running", step("fetch"), ["dependencies-come-first"]),
        ("Succeeded", step("fetch", 0, finished=200), ["dependencies-come-first"]),
        ("Failed", step("fetch", 1), ["nothing-follows-a-failure"]),
        ("Succeeded", step("fetch", 1), ["nothing-follows-a-failure", "each-workers-state-is-true"]),
        ("Running", step("fetch", created=150), []),  # a later attempt
    ],
)
def test_a_running_step_is_held_to_the_one_before_it(state, fetch, rules):
    assert broken(workflow("Running", {"fetch": state, "train": "Running"}), fetch, step("train", created=101)) == rules


@pytest.mark.parametrize(
    ("job", "named"),
    [
        (workflow("Succeeded", {}, {"dag": {"tasks": [TASKS[0] | {"continueOn": {}}, TASKS[1]]}}), "continueOn"),
        (workflow("Succeeded", {"fetch": "Failed"}, {"steps": [[TASKS[0] | {"when": "a == b"}]]}), "when"),
        (workflow("Succeeded", {}, others=[{"name": "inner", "dag": {"tasks": TASKS[:1]}}]), "nested templates"),
        (workflow("Succeeded", {}, others=[RUN | {"name": "again", "retryStrategy": {}}]), "retryStrategy"),
        (workflow("Succeeded", {}, templates=None, workflowTemplateRef={"name": "shared"}), "workflowTemplateRef"),
    ],
)
def test_a_setting_that_lets_a_step_fail_or_not_run_is_named_and_nothing_is_accused(job, named):
    pods = [step("fetch", 1), TRAINED]
    assert broken(job, *pods) == []
    assert named in left_open(job, *pods)["success-needs-finished-work"]


def test_a_workflow_that_keeps_the_states_of_its_steps_elsewhere_is_not_accused():
    assert broken(workflow("Succeeded", {}), FETCHED, TRAINED) == broken(workflow("Succeeded", {})) == []


def test_a_pipeline_is_judged_by_the_tasks_in_its_status():
    tasks = {"tasks": [{"name": "fetch", "taskRef": {}}, {"name": "train", "taskRef": {}, "runAfter": ["fetch"]}]}
    times = {"startTime": at(0), "completionTime": at(END)}
    status = {"conditions": [condition("Succeeded", END)], "pipelineSpec": tasks, **times}
    run = obj("tekton.dev/v1", "PipelineRun", "nightly", {"pipelineRef": {"name": "shared"}}, status)

    def task(name, code, **times):
        labels = {"tekton.dev/pipelineRun": "nightly", "tekton.dev/pipelineTask": name}
        owner = {"kind": "TaskRun", "name": f"nightly-{name}", "uid": name, "controller": True}
        return pod(f"nightly-{name}-pod", labels, code, container="step-run", ownerReferences=[owner], **times)

    first = task("fetch", 0, finished=100)
    assert judged(run, first, task("train", 0, created=101)).outcome_judged
    assert broken(run, first, task("train", 0, created=101)) == []
    assert broken(run, first, task("train", 0, created=50)) == ["dependencies-come-first"]
    assert broken(run, first, task("train", 1, created=101)) == ["success-needs-finished-work"]


@pytest.mark.parametrize(("awaited", "rules"), [("Complete", ["dependencies-come-first"]), ("Ready", [])])
def test_a_jobsets_roles_are_its_steps(awaited, rules):
    child = {"completionMode": "Indexed", "completions": 1, "parallelism": 1, "backoffLimit": 0}
    role = {"replicas": 1, "template": {"spec": child | {"template": template("main", restartPolicy="Never")}}}
    order = {"dependsOn": [{"name": "fetch", "status": awaited}]}
    spec = {"replicatedJobs": [role | {"name": "fetch"}, role | {"name": "train"} | order]}
    counts = [{"name": name, "active": 1} for name in ("fetch", "train")]
    job = obj("jobset.x-k8s.io/v1alpha2", "JobSet", "nightly", spec, {"replicatedJobsStatus": counts})

    def replica(name, created):
        labels = {"jobset-name": "nightly", "replicatedjob-name": name, "job-index": "0"}
        labels = {f"jobset.sigs.k8s.io/{key}": value for key, value in labels.items()}
        return pod(f"nightly-{name}-0-0-abcde", labels, container="main", created=created)

    assert broken(job, replica("fetch", 0), replica("train", 20)) == rules
