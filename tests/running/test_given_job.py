"""Whole runs with `--job`."""

import json

import pytest
import yaml

from conformance.cli import main
from tests.audit.fixtures import obj, template
from tests.profiles.marked_job import MARKER, marked
from tests.running.processes import started

pytestmark = pytest.mark.cluster

# Every client of the suite writes through a socket, and this sees the bytes before they are encrypted.
NOTE_REQUESTS = """
import http.client, os
send = http.client.HTTPConnection.send
def noted(self, data):
    with open(os.environ["REQUESTS"], "ab") as file:
        file.write(data)
    send(self, data)
http.client.HTTPConnection.send = noted
"""


def test_a_run_has_the_jobs_options_and_nothing_else_of_it(tmp_path):
    roles = {name: {"replicas": 40, "template": template()} for name in ("Server", "Worker")}
    spec = {"roles": roles, "cleanupPolicy": "None", "service": True}
    job = marked(obj("reference.job-conformance.test/v1", "ReferenceJob", "mine", spec, {}))
    (tmp_path / "job.yaml").write_text(yaml.safe_dump(job))
    (tmp_path / "sitecustomize.py").write_text(NOTE_REQUESTS)
    requests = tmp_path / "requests"
    options = ["--job=job.yaml", "--cluster=embedded", "--set=defect=counts-wiped"]
    cases = ["--case=all-succeed[every-role]"]
    with started(tmp_path, *options, *cases, env={"PYTHONPATH": str(tmp_path), "REQUESTS": str(requests)}) as run:
        assert run.end() == 1, run.output
    assert b'"cleanupPolicy": "None"' in requests.read_bytes()
    assert b'"service": true' in requests.read_bytes()
    for file in [requests, *(each for each in run.out.rglob("*") if each.is_file())]:
        assert MARKER.encode() not in file.read_bytes(), file
    assert MARKER not in run.output
    assert "The profile does not know" in run.output
    assert "spec.service" in run.output
    report = json.loads((run.out / "report.json").read_text())
    assert [finding["rule"] for finding in report["findings"]] == ["counts-are-kept"]
    assert "--job" in report["reasons"][0]
    assert main(["verify", str(run.out)]) == 0
