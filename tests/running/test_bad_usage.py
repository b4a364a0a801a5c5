import json
import shutil

import pytest

from conformance.cli import main
from conformance.host.workspace import Workspace


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    """The message with which the command exits 2, having started and written nothing."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Workspace, "__init__", lambda _: pytest.fail("a cluster was about to start"))

    def run(line):
        before = set(tmp_path.iterdir())
        assert main(line.split()) == 2
        assert set(tmp_path.iterdir()) == before
        return capsys.readouterr().err

    return run


@pytest.mark.parametrize(
    ("arguments", "cause", "remedy"),
    [
        ("", "Name the operator", "list operators"),
        ("--operator batchjob", "Unknown operator 'batchjob'", "Did you mean 'batch-job'?"),
        ("--operator ./mine.yaml", "no profile file", "Check the path"),
        ("--operator reference --case all-suceed", "Unknown case", "Did you mean 'all-succeed'?"),
        ("--operator reference --case resize --level core", "core case", "Leave out"),
        ("--operator reference --kubernetes latest", "not a Kubernetes version", "--kubernetes 1."),
        ("--operator reference --kubernetes 1.99", "1.99 is not available", "Choose one of"),
        ("--operator reference --set defect=count-wiped", "Unknown defect", "Did you mean 'counts-wiped'?"),
        ("--operator reference --set bianry=x", "no such variable", "Did you mean 'binary'?"),
        ("--operator reference --set defect", "KEY=VALUE", "--help"),
        ("--operator reference --timeout-scale nan", "above 0", "--help"),
        ("--operator reference -n many", "not a number", "--help"),
        ("--operator mxjob-v1beta1", "needs the operator's program", "--set binary=PATH"),
        ("--operator mxjob-v1beta1 --set binary=./absent", "does not exist", "--set binary=PATH"),
    ],
)
def test_a_mistake_is_named_with_its_remedy(refusal, arguments, cause, remedy):
    message = refusal(f"run --cluster embedded {arguments}")
    assert cause in message
    assert remedy in message


def test_an_invalid_profile_is_refused_with_its_line(refusal, tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: batch-job\nrolez: {}\n")
    assert "mine.yaml, line 2: rolez: unknown key. Did you mean 'roles'?" in refusal("run --operator mine.yaml")


@pytest.mark.parametrize(("present", "missing"), [([], "Docker"), (["docker"], "kind")])
def test_a_missing_tool_gets_one_line(refusal, tmp_path, monkeypatch, present, missing):
    for tool in present:
        (tmp_path / tool).write_text("#!/bin/sh\n")
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert shutil.which(missing.lower()) is None
    (line,) = refusal("run --operator batch-job --cluster kind").splitlines()
    assert f"{missing} is not installed: get it from https://" in line


@pytest.mark.parametrize(
    ("what", "known"),
    [
        ("cases", "missing-data-file[only-worker]"),
        ("rules", "counts-are-kept"),
        ("operators", "batch-job"),
        ("defects", "scheduler-decides"),
    ],
)
def test_a_list_in_json_has_unique_ids(capsys, what, known):
    assert main(["list", what, "--json"]) == 0
    ids = [item["id"] for item in json.loads(capsys.readouterr().out)]
    assert known in ids
    assert len(ids) == len(set(ids))
