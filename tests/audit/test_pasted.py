"""Terminal sessions, bug reports, descriptions and tables."""

import json
import textwrap

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.errors import UsageError
from tests.audit.fixtures import audit_text, condition, tfjob, tfpod

JOB, WIPED, DEAD = (yaml.safe_dump(each) for each in (tfjob(), tfjob(counts={}), tfpod("worker", 0, 1)))
MANIFEST = yaml.safe_dump({key: value for key, value in tfjob().items() if key != "status"})
FALSE_SUCCESS = "success-needs-finished-work"
PROMPTS = [
    "[ana@login-1 runs]$ ",
    "ana@laptop:~/runs$ ",
    "(base) root@gpu: ~# ",
    "# ",
    "➜  runs git:(main) ✗ ",
    "PS C:\\Users\\ana> ",
    "\x1b[32m❯\x1b[0m ",  # noqa: RUF001
]
DESCRIBED = """\
Name:         mnist
Namespace:    ml
Labels:       team=vision
              tier=batch
Annotations:  <none>
API Version:  kubeflow.org/v1
Kind:         TFJob
Metadata:
  Creation Timestamp:  2026-05-04T12:00:00Z
  Generation:          1
  UID:                 uid-mnist
Spec:
  Run Policy:
    Clean Pod Policy:  None
    Suspend:           false
  Tf Replica Specs:
    PS:
      Replicas:        1
      Restart Policy:  Never
      Template:
        Spec:
          Containers:
            Command:
              python
              train.py
            Image:  example.invalid/model
            Name:   tensorflow
    Worker:
      Replicas:        2
      Restart Policy:  Never
      Template:
        Spec:
          Containers:
            Image:  example.invalid/model
            Name:   tensorflow
Status:
  Completion Time:  2026-05-04T12:05:00Z
  Conditions:
    Last Transition Time:  2026-05-04T12:00:00Z
    Message:               TFJob mnist is created.
    Status:                True
    Type:                  Created
    Last Transition Time:  2026-05-04T12:05:00Z
    Status:                True
    Type:                  Succeeded
  Replica Statuses:
    PS:
    Worker:
      Succeeded:  2
  Start Time:     2026-05-04T12:00:01Z
Events:           <none>
"""
DESCRIBED_POD = """\
Name:           mnist-worker-0
Namespace:      ml
Status:         Failed
Controlled By:  TFJob/mnist
Containers:
  tensorflow:
    State:          Terminated
      Reason:       Error
      Exit Code:    3
      Finished:     Mon, 04 May 2026 14:04:00 +0200
    Restart Count:  0
Events:  <none>
"""
DESCRIBED_BATCH_JOB = """\
Name:             pi
Namespace:        ml
Completions:      1
Start Time:       Mon, 04 May 2026 14:00:00 +0200
Completed At:     Mon, 04 May 2026 14:05:00 +0200
Pods Statuses:    0 Active (0 Ready) / 1 Succeeded / 0 Failed
Events:           <none>
"""


def rules(text, operator=None):
    result = audit_text(text, operator)
    assert not result.unreadable, result.notes
    return [finding.rule for job in result.jobs for finding in job.findings if finding.level != "advisory"]


def fenced(*blocks):
    return "".join(f"And then:\n\n```yaml\n{block}```\n" for block in blocks)


def status_of(job, *without):
    return yaml.safe_dump({"status": {key: value for key, value in job["status"].items() if key not in without}})


def table(state, age="3h", name="mnist-worker-0"):
    return f"$ kubectl get pods\nNAME             READY   STATUS   RESTARTS   AGE\n{name}   0/1   {state}   0   {age}\n"


@pytest.mark.parametrize("prompt", PROMPTS)
@pytest.mark.parametrize("form", [str, lambda text: json.dumps(yaml.safe_load(text), indent=2)], ids=["yaml", "json"])
def test_prompts_before_between_and_after_the_objects_change_nothing(prompt, form):
    session = f"{prompt}kubectl get tfjob\n{form(JOB)}\n{prompt}k get po\n{form(DEAD)}{prompt}"
    assert audit_text(session).jobs == audit_text(f"{JOB}---\n{DEAD}").jobs


def test_a_job_without_metadata_is_judged_with_the_pods_beside_it():
    job = {key: value for key, value in tfjob().items() if key != "metadata"}
    assert (rules(yaml.safe_dump(job)), rules(f"{yaml.safe_dump(job)}---\n{DEAD}")) == ([], [FALSE_SUCCESS])


@pytest.mark.parametrize("order", [1, -1])
def test_a_status_goes_with_the_manifest_in_another_fence(order):
    assert rules(fenced(*[MANIFEST, status_of(tfjob())][::order])) == []
    assert rules(fenced(*[MANIFEST, status_of(tfjob(counts={"Worker": {}}))][::order])) == ["counts-are-kept"]


def test_a_status_after_two_manifests_is_not_given_to_either():
    result = audit_text(fenced(MANIFEST, MANIFEST.replace("mnist", "other"), status_of(tfjob(counts={}))))
    assert (result.failing(), result.unreadable) == ([], 1)


@pytest.mark.parametrize(
    "form", [status_of, lambda job: textwrap.indent(status_of(job), "  "), lambda job: json.dumps(job["status"])]
)
def test_a_bare_status_is_judged_once_its_operator_is_named(form):
    text = form(tfjob(status={"conditions": [condition("Succeeded", 9), condition("Running", 9)]}))
    assert rules(text, "tfjob") == ["verdict-comes-last", "finished-job-is-not-running"]
    with pytest.raises(UsageError, match=r"looks like a job's status.*--operator"):
        audit_text(text)


def test_a_bare_status_of_a_pod_is_that_of_a_job_with_one_replica():
    job = tfjob(counts={"Worker": {"succeeded": 1}})
    job["spec"]["tfReplicaSpecs"] = {"Worker": job["spec"]["tfReplicaSpecs"]["Worker"] | {"replicas": 1}}
    assert rules(fenced(yaml.safe_dump(job), status_of(tfpod("worker", 0, 1)))) == [FALSE_SUCCESS]


@pytest.mark.parametrize(
    "text",
    [
        fenced(MANIFEST, status_of(tfjob(), "replicaStatuses", "completionTime")),
        WIPED.replace("  replicaStatuses: {}", "  ..."),
        WIPED.replace("replicaStatuses: {}", "replicaStatuses: {...}"),
        WIPED.replace("replicaStatuses: {}", "replicaStatuses:\n    # ..."),
        JOB.replace("spec:\n  tf", "spec:\n  ...\n  tf") + f"---\n{DEAD}",
    ],
    ids=["fields", "line", "value", "comment", "spec"],
)
def test_what_was_left_out_is_not_held_against_the_job(text):
    assert (rules(text), audit_text(text).jobs[0].outcome_judged) == ([], False)


def test_an_ellipsis_among_the_containers_hides_nothing():
    assert rules(WIPED.replace("name: tensorflow\n", "name: tensorflow\n            ...\n")) == ["counts-are-kept"]


def test_a_line_that_a_terminal_wrapped_is_named_and_hides_no_counts():
    with pytest.raises(UsageError, match=r"line \d+: .*(wrapped|not valid YAML)"):
        audit_text("$ kubectl get tfjob\n" + JOB.replace("reason: Succeeded", "reason: Succ\needed"))


def test_a_description_reads_like_the_object():
    assert rules(DESCRIBED) == []
    assert rules(DESCRIBED.replace("      Succeeded:  2\n", "")) == ["counts-are-kept"]
    assert rules(DESCRIBED.replace("  Completion Time:  2026-05-04T12:05:00Z\n", "")) == ["completion-time-is-set"]
    (finding, *_) = audit_text(f"$ kubectl describe tfjob,pods\n{DESCRIBED}\n\n{DESCRIBED_POD}").jobs[0].findings
    assert finding.message == "The job reported Succeeded while worker 0 had failed with exit code 3."


def test_a_batch_jobs_description_does_not_show_its_policy():
    (job,) = audit_text(DESCRIBED_BATCH_JOB).jobs
    assert (job.findings, job.outcome_judged, job.command) == ([], False, "kubectl get jobs.batch,pods -n ml -o yaml")
    assert rules(DESCRIBED_BATCH_JOB.replace("1 Succeeded / 0", "0 Succeeded / 1")) == [FALSE_SUCCESS]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (JOB + table("Error"), [FALSE_SUCCESS]),
        (JOB + table("Running", "1m"), [FALSE_SUCCESS]),
        (table("Running") + JOB, [FALSE_SUCCESS]),
        (table("Running", "1m") + JOB, []),
        (JOB + table("Completed"), []),
        (JOB + table("Terminating"), []),
        (JOB + table("Error", name="mnist-2-worker-0"), []),
        (JOB + table("Running") + table("Completed"), []),
    ],
    ids=["failed", "after", "before but old", "before", "done", "deleted", "another job's", "twice"],
)
def test_a_table_of_pods_counts_as_far_as_it_goes(text, expected):
    assert rules(text) == expected


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (
            "$ kubectl get pytorchjob -n ml\nNAME  STATE\na  Running\n",
            "a table.*kubectl get pytorchjobs.kubeflow.org,pods -n ml -o",
        ),
        ("E0504 12:00:00.1 1 job.go:1] TFJob failed\n", "a log.*kubectl get tfjobs.kubeflow.org,pods -o yaml"),
        (table("Error"), "only pods.*kubectl get KIND,pods -o yaml"),
    ],
)
def test_what_cannot_be_read_is_named_with_the_command_that_would_do(text, error):
    with pytest.raises(UsageError, match=error):
        audit_text(text)


LINES = (JOB + DEAD + DESCRIBED + DESCRIBED_POD + DESCRIBED_BATCH_JOB + table("Error") + "```\n...\n{\n").splitlines()


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.tuples(st.integers(0, len(LINES)), st.integers(1, 60)), max_size=6))
def test_any_pieces_in_any_order_are_judged_or_refused(pieces):
    try:
        outcome = (
            audit_text("\n".join(line for at, n in pieces for line in LINES[at : at + n]), "tfjob").jobs[0].profile
        )
    except UsageError as error:
        outcome = str(error)
    assert outcome in ("tfjob", "batch-job") or "saved.yaml" in outcome
