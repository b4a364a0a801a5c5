"""Secrets in every place where a user can put one, through every command that writes."""

import base64
import json
import subprocess
import sys

import pytest
import yaml

from conformance.assets import MANIFESTS
from tests.audit.fixtures import condition, tfjob
from tests.reports.runs import FAILING

pytestmark = pytest.mark.cluster

MARK = "5ecret"
GIVEN = f"given-{MARK}-value"
LOGIN = f"https://me:url-{MARK}@git.example.test/docs"
ENVIRONMENT = {"CI_TOKEN": f"inherited-{MARK}-value"}
METADATA = {
    "annotations": {"note": "about {{ apiToken }}", "{{ apiToken }}": "as a key", "db/password": f"noted-{MARK}"},
    "labels": {"team": "{{ apiToken }}", "db/password": f"label-{MARK}", "plain": "{{ innocent }}"},
}
PROFILE = {
    "extends": "reference",
    "title": f"Mine, from {LOGIN}",
    "variables": {"apiToken": None, "innocent": None, "url": None, "licenseKey": f"default-{MARK}-value"},
    "contract": {"source": LOGIN},
    "features": {"ttl": {"source": LOGIN}},
    "job": {
        "manifest": {"metadata": METADATA},
        "pod": {
            "metadata": METADATA,
            "spec": {
                "volumes": [{"name": "{{ apiToken }}", "emptyDir": {}}],
                "initContainers": [
                    {
                        "name": "fetch",
                        "image": "any",
                        "args": ["--token", f"argument-{MARK}", "--from={{ url }}", "{{ licenseKey }}"],
                        "env": [
                            {"name": "DB_PASSWORD", "value": f"env-{MARK}-value"},
                            {"name": "HF_TOKEN", "value": "{{ innocent }}"},
                        ],
                    }
                ],
            },
        },
        "companions": [
            {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}, "stringData": {"b": f"stored-{MARK}"}}
        ],
    },
    "install": {
        "process": {
            "env": {"REGISTRY_PASSWORD": f"process-{MARK}", "WHERE": "{{ url }}"},
            "command": [
                *("sh", "-c", 'env | grep 5ec; printf %s "$0" | base64; [ "$WHERE" != dies ] && exec "$@"'),
                *("{{ apiToken }}", "{{ python }}", "-B", "-m", "reference_operator"),
            ],
        }
    },
}
SCENARIO = {
    "summary": f"With {GIVEN}.",
    "job": {"support": True},
    "steps": [{"do": "exit", "replica": "support 0"}],
}


def test_no_command_writes_or_prints_a_secret(command, tmp_path):
    (given := tmp_path / "given").mkdir()
    sample = yaml.safe_load((MANIFESTS.parent / "docs/sample-job.yaml").read_text())
    sample["spec"]["trackerToken"] = f"sample-{MARK}"
    pasted = tfjob(None, status={"conditions": [condition(f"password=pasted-{MARK}", 0), condition("Created", 0)]})
    for name, content in {"mine": PROFILE, "scenario": SCENARIO, "sample": sample, "pasted": pasted}.items():
        (given / f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    variables = [f"apiToken={GIVEN}", f"innocent=plain-{MARK}-value", f"url=https://a.test/{GIVEN}"]
    operator = ["--operator=given/mine.yaml", "--cluster=embedded", *(f"--set={each}" for each in variables)]
    broken = [*operator, "--set=defect=scheduler-decides"]
    run = [*broken, f"--case={FAILING}", "--case=scenario", "--scenarios=given/scenario.yaml", f"--contact={LOGIN}"]
    dying = [*operator, "--set=url=dies"]
    commands = [
        (1, "run", *run, f"--operator-version={GIVEN}", "--shard=1/1", "--out=run"),
        (0, "merge", "run", "--out=merged"),
        (0, "verify", "merged"),
        (0, "matrix", "run", "--out=matrix"),
        (0, "diff", "run", "merged"),
        (1, "replay", "given/scenario.yaml", *broken, "--tries=1"),
        (1, "explore", *operator, "--set=defect=running-left-true", "--max-findings=1"),
        (0, "doctor", *operator),
        (3, "replay", "given/scenario.yaml", *dying, "--out=died"),
        (3, "run", *dying, "--out=died-too"),
        (2, "run", *operator, "--set", f"manifests=absent/{GIVEN}"),
        (0, "init", f"--crd={MANIFESTS / 'reference'}", "--sample=given/sample.yaml"),
        (1, "audit", "given/pasted.yaml"),
        (1, "audit", "given/pasted.yaml", "--json"),
    ]
    outputs = {}
    for status, *arguments in commands:
        done = command(*arguments, env=ENVIRONMENT)
        assert done.returncode == status, (arguments, done.stdout, done.stderr)
        outputs[" ".join(arguments)] = done.stdout + done.stderr
    plain = [sys.executable, "-m", "pytest", *run, "-n0", "--out=plain", "--junitxml=plain/own.xml"]
    done = subprocess.run(plain, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    outputs["pytest"] = done.stdout + done.stderr

    written = [path for path in tmp_path.rglob("*") if path.is_file() and given not in path.parents]
    outputs |= {str(path): path.read_text(errors="replace") for path in written}
    encoded = base64.b64encode(GIVEN.encode()).decode()
    assert {
        name: line for name, text in outputs.items() for line in text.split() if MARK in line or encoded in line
    } == {}
    history = (tmp_path / "results/mine-replay/histories/try-1.jsonl").read_text()
    assert json.dumps({"team": "REDACTED"}, separators=",:")[1:-1] in history


def test_short_secrets_and_those_inside_text_are_hidden_and_the_run_verifies(command, tmp_path):
    note = "WANDB_KEY=abc123def456 train --wandb_key=abc123def456 {{ dbPassword }}"
    pod = {"metadata": {"annotations": {"cmd": note}}, "spec": "{{ dict(automountServiceAccountToken=true) }}"}
    profile = {"extends": "reference-http", "variables": {"dsn": None, "dbPassword": None}, "job": {"pod": pod}}
    (tmp_path / "mine.yaml").write_text(yaml.safe_dump(profile))
    variables = ["--set", "dbPassword=pw123", "--set", "dsn=postgres://app:Zm9v/YmFy@db/x"]
    # `verify` fills in the stored templates to see that the second case does not apply.
    cases = ["--case=denial-is-explained", "--case=one-worker-finishes-early[failed]"]
    ran = command("run", "--operator=mine.yaml", "--cluster=embedded", *variables, *cases, "--out=run")
    assert ran.returncode == 0, ran.stdout + ran.stderr
    verified = command("verify", "run")
    assert verified.returncode == 0, verified.stdout + verified.stderr

    outputs = {str(path): path.read_text() for path in (tmp_path / "run").rglob("*") if path.is_file()}
    assert any("WANDB_KEY=REDACTED train --wandb_key=REDACTED REDACTED" in text for text in outputs.values())
    outputs["printed"] = ran.stdout + ran.stderr + verified.stdout
    secrets = ("pw123", "abc123def456", "Zm9v", "YmFy")
    assert [(name, secret) for name, text in outputs.items() for secret in secrets if secret in text] == []
