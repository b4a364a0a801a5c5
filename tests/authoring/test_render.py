import ast
import json
import re
import subprocess

import pytest
import yaml

from conformance.assets import CASES
from conformance.cases.catalogue import all_cases, shipped_case
from conformance.cli import main
from conformance.host import conda
from conformance.kube.client import Api
from conformance.model.history import Submission
from conformance.model.premise import Premise
from conformance.session.coordinator import Coordinator
from tests.in_process import record


@pytest.fixture
def render(capsys):
    def run(*arguments, operator="reference", status=0):
        capsys.readouterr()
        assert main(["render", "--operator", operator, *arguments]) == status
        out, err = capsys.readouterr()
        assert not (out if status else err)
        return err if status else out

    return run


@pytest.fixture
def kubectl_accepts(reference_environment):
    """Gives the objects as the API server would store them."""
    kubectl = conda.install(["kubernetes-client"]) / "kubectl"

    def create(text):
        options = [f"--kubeconfig={reference_environment.cluster.kubeconfig}", "--cache-dir=", "--dry-run=server"]
        command = [kubectl, "create", *options, "--output=jsonpath={@}{'\\n'}", "--filename=-"]
        return [json.loads(line) for line in subprocess.check_output(command, input=text, text=True).splitlines()]

    return create


def objects(text):
    return list(yaml.safe_load_all(text))


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("case_id", "is_whole"),
    [
        ("all-succeed[every-role]", True),
        ("ttl-passes[succeeded]", True),  # a number that comes from the time-outs
        ("while-unscheduled[evicted]", True),  # a scenario
        ("longest-name", True),
        ("policy-decides[all-succeed]", True),
        ("one-name-in-two-namespaces", False),
    ],
)
def test_it_prints_what_the_case_sends_and_kubectl_takes_that(
    render, reference_environment, kubectl_accepts, monkeypatch, case_id, is_whole
):
    sent, create = [], Api.create

    def noting(api, path, body, **query):
        sent.append(body)
        return create(api, path, body, **query)

    monkeypatch.setattr(Api, "create", noting)
    history = record(Coordinator(reference_environment), shipped_case(case_id))
    submissions = [each for each in history.entries if isinstance(each, Submission) and not each.canary]
    bodies = {(each["metadata"].get("namespace"), each["metadata"].get("name")): each for each in sent}
    jobs = [bodies[each.namespace, each.name] for each in submissions]

    first = submissions[0]
    text = render("--case", case_id, "--name", first.name[:-1] + "x", "--namespace", first.namespace)
    for printed, job in zip(objects(text), jobs if is_whole else jobs[:1], strict=True):
        assert printed == job | {"metadata": job["metadata"] | {"name": printed["metadata"]["name"]}}
    assert text.startswith("# Only the first job") is not is_whole
    assert [each["kind"] for each in kubectl_accepts(text)] == ["ReferenceJob"] * len(objects(text))


@pytest.mark.cluster
def test_text_that_looks_like_a_number_or_a_boolean_reaches_the_api_as_text(render, variant, kubectl_accepts):
    notes = {"a": "y", "n": "1e3", "c": "0o17", "d": "no", "e": ".5e1", "f": "two\nlines é"}
    profile = variant(f"job: {json.dumps({'manifest': {'metadata': {'annotations': notes}}})}")
    (stored,) = kubectl_accepts(render(operator=profile))
    assert stored["metadata"]["annotations"] == notes


def test_a_shipped_case_declares_whatever_it_does_to_its_jobs():
    """`render` reads only the declaration, so a case that chooses while it runs must be known by that."""
    functions = {case.play.func.__name__: [] for case in all_cases()}
    for case in all_cases():
        functions[case.play.func.__name__].append(case.info)
    checked = 0
    for path in CASES.glob("*.py"):
        for function in (each for each in ast.walk(ast.parse(path.read_text())) if isinstance(each, ast.FunctionDef)):
            calls = [each for each in ast.walk(function) if isinstance(each, ast.Call)]
            calls = [each for each in calls if re.fullmatch(r"trial\.submit\w*", ast.unparse(each.func))]
            if not calls:
                continue
            checked += 1
            first, infos = min(calls, key=lambda call: call.lineno), functions.get(function.name, [])
            assert first.func.attr in ("submit", "submit_each"), function.name
            assert {each.arg for each in first.keywords} <= {"name"}, function.name
            if calls[1:]:
                assert {Premise.SECOND_JOB in each.premise for each in infos} == {True}, function.name
            if "trial.longest_name" in ast.unparse(function):
                assert any(each.job.longest_name for each in infos), function.name
    assert checked > 50


def test_the_default_job_has_every_role(render):
    (job,) = objects(render())
    assert (job["metadata"]["name"], job["metadata"]["namespace"]) == ("job", "default")
    assert list(job["spec"]["roles"]) == ["Coordinator", "Server", "Worker"]


def test_a_companion_comes_once_and_before_the_jobs(render, variant):
    profile = variant("job: {companions: [{apiVersion: v1, kind: ConfigMap, metadata: {name: shared}}]}")
    names = [
        each["metadata"]["name"] for each in objects(render("--case", "policy-decides[all-succeed]", operator=profile))
    ]
    assert names[:3] == ["shared", "job1", "job2"]
    assert names.count("shared") == 1


def test_a_secret_is_redacted_and_other_variables_are_filled_in(render, variant):
    job = "job: {manifest: {spec: {url: 'https://x.test/{{ apiToken }}', queue: '{{ queue }}'}}}"
    profile = variant(f"variables: {{apiToken: null, queue: null}}\n{job}")
    text = render("--set", "apiToken=s3cr3t-value", "--set", "queue=fast", operator=profile)
    assert "s3cr3t" not in text
    assert "# REDACTED stands for a secret" in text
    assert objects(text)[0]["spec"].items() >= {"url": "https://x.test/REDACTED", "queue": "fast"}.items()


@pytest.mark.parametrize(
    ("arguments", "profile", "message"),
    [
        (["--case", "ttl-passes[succeeded]"], "features: {ttl: null}", "does not claim the feature 'ttl'"),
        (["--case", "all-batches-succeed"], "", "drives the task layer, and submits no job"),
        (["--case", "longest-name"], "", "Give a name with --name"),
        (["--case", "queued-job-has-longest-name"], "", "Give a name with --name"),
        (["--case", "all-succeed"], "", "has variants. Give one of all-succeed[one-worker]"),
        (["--case", "longest-nmae"], "", "Did you mean 'longest-name'?"),
        (["--name", "My job"], "", "'My job' is not a Kubernetes name"),
        (["--case", "ttl-passes[succeeded]"], "features: {ttl: {manifest: {spec: {ttlSeconds: 5}}}}", "Put {{ ttl }}"),
        ([], "job: {manifest: {spec: {a: '{{ oops if sizes.Worker == 3 else 1 }}'}}}", "line 2: job.manifest.spec.a"),
    ],
)
def test_where_there_is_no_job_to_print_it_says_why(render, variant, arguments, profile, message):
    assert message in render(*arguments, operator=variant(profile), status=2)
