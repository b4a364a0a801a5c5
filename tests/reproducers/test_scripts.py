"""What a script says and does, short of a cluster. tests/kind runs them on one."""

import json
import os
import re
import shlex
import subprocess
from dataclasses import replace

import pytest
import yaml

from conformance.model.history import Action, History, Step, Submission
from conformance.model.shape import JobShape
from conformance.profiles.job_shapes import arrange
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.workload_schema import Workload
from conformance.reports.command import named_deployment
from conformance.reports.reproducers.fields import json_path, paths_in
from conformance.reports.reproducers.script import A_BUG, CONSENT, GAVE_UP, NOT_SHOWN, SHOWN, reproducer
from conformance.reports.reproducers.steps import COMMANDS
from conformance.reports.reproducers.stock_jobs import STOCK_IMAGE, StockJobs
from conformance.reports.reproducers.symptoms import SYMPTOMS
from conformance.rules.catalogue import RULES
from conformance.rules.judge import judge, replay
from tests.reproducers import batch_job
from tools.reproducers import example_of, recorded, reproducer_from
from tools.rule_examples import EXAMPLES

FALSE_SUCCESS = "success-needs-finished-work"
OUTAGE = "start-time-is-stable"
# It notes each call, and answers as a cluster would in which the job has succeeded.
KUBECTL = """#!/bin/sh
printf '%s\\n' "$*" >>calls
case "$*" in
  *"$FAILS"*) exit 1 ;;
  *"-f -"*) cat >>manifests ;;
  *" exec "*) touch exited ;;
  *"get pods"*) [ -e exited ] || printf 'pod-%s Running\\n' 1 2 3 4 ;;
  *spec.replicas*) echo 3 ;;
  *status.selector*) echo app=operator ;;
  *Succeeded*) printf %s "$SUCCEEDED" ;;
esac
"""


@pytest.fixture
def shell(tmp_path):
    """Runs a script against that `kubectl`. Gives its exit status and its calls."""
    for name, text in {"kubectl": KUBECTL, "sleep": "#!/bin/sh\n", "calls": ""}.items():
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)

    def run(script, **env):
        env = {"PATH": f"{tmp_path}:{os.defpath}", "FAILS": "nothing", "SUCCEEDED": "True", "TRIES": "2", **env}
        done = subprocess.run(["sh", "-c", script], cwd=tmp_path, env=env, capture_output=True, check=False)
        return done.returncode, (tmp_path / "calls").read_text().splitlines()

    return run


def example(rule):
    return recorded(EXAMPLES / f"{rule}.broken.jsonl.gz")


def made_with(profile, rule=FALSE_SUCCESS, history=None, deployment=None, **changes):
    history = history or example(rule)
    violation = next(v for v in judge(history, profile.contract, profile.reader).violations if v.rule == rule)
    trace = replay(history, profile.contract, profile.reader)
    return reproducer(history, trace, violation.model_copy(update=changes), profile, deployment)


def manifests_in(script):
    return [yaml.safe_load(text) for text in re.findall(r"<<'EOF'\n(.*?)^EOF$", script, re.DOTALL | re.MULTILINE)]


def test_every_step_and_every_rule_has_its_row():
    assert set(COMMANDS) == set(Action)
    assert set(SYMPTOMS) == set(RULES)


@pytest.mark.parametrize("rule", RULES)
def test_each_rules_example_has_a_script_or_a_reason(rule):
    made = example_of(rule)
    assert bool(made.script) != bool(made.why_none)
    assert A_BUG not in made.why_none
    assert not re.search("python|workload|canary", made.script, re.IGNORECASE)
    assert subprocess.run(["sh", "-n"], input=made.script, text=True, check=False).returncode == 0


@pytest.mark.parametrize(
    ("rule", "reason"),
    [
        ("one-pod-per-replica", "takes a proxy"),
        ("failed-batch-fails-its-task", "hands out tasks"),
        ("hosted-work-is-submitted", "HTTP API"),
        ("restart-needs-a-cause", "only for a moment"),
    ],
)
def test_what_kubectl_cannot_show_has_no_script(rule, reason):
    assert reason in example_of(rule).why_none


def test_a_held_watch_leaves_no_script_unless_it_comes_after_the_violation():
    history, hold = example(FALSE_SUCCESS), Step(action=Action.HOLD_WATCH, detail="pods")
    before, after = ([hold, *history.entries], [*history.entries[:-1], hold, history.entries[-1]])
    assert "watch must be held back" in reproducer_from(History(history.header, before), FALSE_SUCCESS).why_none
    assert reproducer_from(History(history.header, after), FALSE_SUCCESS).script == example_of(FALSE_SUCCESS).script


@pytest.mark.parametrize(
    ("env", "status"),
    [({}, SHOWN), ({"SUCCEEDED": ""}, NOT_SHOWN), ({"FAILS": " exec "}, GAVE_UP), ({"FAILS": "Succeeded"}, GAVE_UP)],
)
def test_the_exit_status_says_what_was_seen_and_the_namespace_goes(shell, env, status):
    ended, (first, *between, last) = shell(example_of(FALSE_SUCCESS).script, **env)
    namespace = first.removeprefix("create namespace ")
    assert ended == status
    assert all(call.startswith(f"--namespace {namespace} ") for call in between)
    assert last.startswith(f"delete namespace {namespace} ")


@pytest.mark.parametrize(("wrong_job", "status"), [("job1", SHOWN), ("job4", SHOWN), ("none", NOT_SHOWN)])
def test_a_race_may_show_in_any_job_that_had_the_same_steps(shell, tmp_path, wrong_job, status):
    (tmp_path / "kubectl").write_text(f"""#!/bin/sh
case "$*" in
  *"get pods -l app=operator"*) ;;
  *"get pods -l"*) echo victim Running ;;
  *"get pods"*) printf 'pod-%s Running\\n' $(seq 30) ;;
  *spec.replicas*) echo 1 ;;
  *status.selector*) echo app=operator ;;
  */{wrong_job}-*Succeeded*) printf True ;;
esac
""")
    assert shell(example_of("fatal-failure-forbids-success").script, **{CONSENT: "yes"})[0] == status


def test_a_namespace_that_exists_is_left_alone(shell):
    status, calls = shell(example_of(FALSE_SUCCESS).script, FAILS="create namespace")
    assert (status, len(calls)) == (GAVE_UP, 1)


def test_the_operator_is_stopped_only_with_consent_and_comes_back_after_a_failure(shell):
    made = example_of(OUTAGE)
    assert made.stops_operator
    assert shell(made.script) == (GAVE_UP, [])
    status, calls = shell(made.script, FAILS="delete pods", **{CONSENT: "yes"})
    assert status == GAVE_UP
    assert [call.rpartition("=")[2] for call in calls if " scale " in call] == ["0", "3"]


def test_the_deployment_is_the_one_that_the_run_was_given():
    deployment = named_deployment("job-conformance run --strict --deployment theirs/manager --case x")
    script = made_with(load_profile("reference"), OUTAGE, deployment=deployment).script
    assert "kubectl --namespace theirs scale deployment/manager --replicas=0" in script


def test_an_operator_without_a_deployment_cannot_be_stopped(variant):
    assert "no Deployment" in made_with(load_profile(variant("install: {deployment: null}")), OUTAGE).why_none


def test_foreign_text_stays_text(shell, variant, tmp_path):
    text = "'\"; touch hit; $(touch hit) `touch hit`\nEOF\ntouch hit\n"
    profile = load_profile(variant(f"job: {json.dumps({'manifest': {'metadata': {'annotations': {'a': text}}}})}"))
    entries = [
        each.model_copy(update={"name": text}) if isinstance(each, Submission) else each
        for each in example(FALSE_SUCCESS).entries
    ]
    made = made_with(profile, history=replace(example(FALSE_SUCCESS), entries=entries), message=text)
    assert shell(made.script)[0] == SHOWN
    assert not (tmp_path / "hit").exists()
    metadata = yaml.safe_load((tmp_path / "manifests").read_text())["metadata"]
    assert (metadata["name"], metadata["annotations"]) == (text, {"a": text})


def test_an_object_without_a_namespace_is_not_created(shell, variant, tmp_path):
    companions = [{"apiVersion": "v1", "kind": kind, "metadata": {"name": "a"}} for kind in ("Node", "ConfigMap")]
    script = made_with(load_profile(variant(f"job: {json.dumps({'companions': companions})}"))).script
    (tmp_path / "kubectl").write_text(KUBECTL.replace("esac", "  api-resources*) echo nodes v1 false Node ;;\nesac"))
    assert [call.split()[-3] for call in shell(script)[1] if call.endswith("-f -")] == ["get", "apply", "create"]


def test_a_longer_deadline_passes_where_the_cases_did_and_nowhere_else():
    script = batch_job.script_for("failure-needs-a-cause")
    deadline = manifests_in(script)[0]["spec"]["activeDeadlineSeconds"]
    stretches = script.split("k patch ")
    running, suspended, resumed = (sum(map(int, re.findall(r"^sleep (\d+)", each, re.M))) for each in stretches)
    assert running + resumed < deadline / 2 < deadline < suspended
    patches = [json.loads(shlex.split(each.partition("\n")[0])[-1]) for each in stretches[1:]]
    assert patches == [[{"op": "add", "path": "/spec/suspend", "value": value}] for value in (True, False)]


def test_no_shipped_profiles_job_keeps_anything_of_the_workload():
    profiles = map(load_profile, shipped_names())
    plain = [each for each in profiles if each.document.has_job_api and each.document.workload == Workload()]
    assert len(plain) > 20
    for profile in plain:
        shape = JobShape(roles=arrange(profile.contract, 2, support=True, others="every-role"))
        text = json.dumps(StockJobs(profile).documents(Submission(job=1, namespace="a", name="b", shape=shape), shape))
        assert STOCK_IMAGE in text, profile.name
        assert not re.search("python3|workload.py|WORKLOAD_", text), profile.name


@pytest.mark.parametrize(
    ("expression", "paths"),
    [
        ("status.state.phase == 'A' || status.state.phase == 'B'", [".status.state.phase"]),
        ('status.counts."a.b".phase.Running', [".status.counts.a\\.b.phase.Running"]),
        ("status.roles.*.active | [?@ > `0`]", [".status.roles"]),
        ("status.jobs[?name == 'a'] | [0].ready", [".status.jobs"]),
        ("status.list[0].name", [".status.list"]),
        ("sum([status.a || `0`, length(status.b.c)]) >= spec.d", [".status.a", ".status.b.c", ".spec.d"]),
    ],
)
def test_an_expression_gives_the_fields_that_it_reads(expression, paths):
    assert list(map(json_path, paths_in(expression))) == paths


def test_a_job_runs_for_its_whole_ttl_where_that_may_be_counted_from_its_start():
    script = example_of("ttl-is-not-early").script
    running, ended = (sum(map(int, re.findall(r"^sleep (\d+)", each, re.M))) for each in script.split("retry k exec"))
    assert ended < manifests_in(script)[0]["spec"]["ttlSeconds"] < running
