"""A container that the operator puts ahead of the main one, as a workflow engine does."""

import json

import pytest

PROFILE = """
extends: batch-job
job:
  role:
    template:
      metadata: "{{ pod.metadata }}"
      spec: "{{ dict(podSettings, containers=[{'name': 'wait', 'image': 'any'}, container]) }}"
workload:
  addedContainers:
    wait:
      atStart: [%s]
      atEnd: [%s]
"""


def warning(reason):
    """The history keeps the warnings about a pod."""
    about = {"kind": "Pod", "namespace": "{{ pod.metadata.namespace }}", "name": "{{ pod.metadata.name }}"}
    metadata = {"name": f"{{{{ pod.metadata.name }}}}-{reason}"}
    event = {"metadata": metadata, "involvedObject": about, "type": "Warning", "reason": reason}
    return json.dumps({"apiVersion": "v1", "kind": "Event", **event})


@pytest.mark.cluster
def test_it_writes_its_objects_and_ends_with_the_main_container(command, tmp_path):
    profile = tmp_path / "mine.yaml"
    profile.write_text(PROFILE % (warning("started"), warning("ended")))
    cases = ["--case=all-succeed[one-worker]", "--case=missing-data-file[only-worker]"]
    command("run", "--operator", profile, "--cluster=embedded", *cases, "--out", tmp_path / "out")
    results = json.loads((tmp_path / "out/report.json").read_text())["cases"]
    assert [each["verdict"] for each in results] == ["pass", "pass"]
    for each in results:
        entries = map(json.loads, (tmp_path / "out" / each["history"]).read_text().splitlines())
        reasons = [entry["object"]["reason"] for entry in entries if entry.get("resource") == "event"]
        assert [reason for reason in reasons if reason in ("started", "ended")][:2] == ["started", "ended"]
