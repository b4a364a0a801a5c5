"""Files as people save them, and files that are not what they should be."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from conformance.audit import kubectl_output
from conformance.audit.judge import audit
from conformance.audit.kinds import Kinds
from conformance.errors import UsageError
from tests.audit.fixtures import audit_text, kubectl_list, tfjob, tfpod

OBJECTS = json.loads(json.dumps([tfjob(), tfpod("worker", 0, 1), tfpod("ps", 0)]))
YAML = yaml.safe_dump(kubectl_list(*OBJECTS))
JSON = json.dumps(kubectl_list(*OBJECTS), indent=4) + "\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)
SAVINGS = {
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 big-endian": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "no final newline": lambda text: text.rstrip().encode(),
    "web page": lambda text: text.replace(" ", "\u00a0").encode(),
    "fence": lambda text: f"```yaml\n{text}```".encode(),
    "bug report": lambda text: f"It says: done!\r\n\r\n~~~\n{text}~~~\nThe log:\n```\npanic: [\n```\n".encode(),
    "prompt": lambda text: f"$ kubectl get tfjob,pods -o yaml\n{text}".encode(),
}


def audit_file(tmp_path, data):
    (tmp_path / "saved").write_bytes(data)
    return audit(kubectl_output.read_saved(str(tmp_path / "saved"), Kinds()), Kinds())


@pytest.fixture(scope="module")
def clean():
    result = audit_text(YAML)
    assert (
        result.jobs[0].findings[0].message == "The job reported Succeeded while worker 0 had failed with exit code 1."
    )
    return result


@pytest.mark.parametrize("text", [YAML, JSON], ids=["yaml", "json"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, clean, text, saving):
    assert audit_file(tmp_path, SAVINGS[saving](text)) == clean


@pytest.mark.parametrize(
    "text",
    [
        yaml.safe_dump_all([None, *OBJECTS]),
        yaml.safe_dump(OBJECTS, default_flow_style=True),
        YAML.replace("'2026", "2026").replace("Z'", "Z").replace("'True'", "True"),
        YAML.replace("    conditions:", "    <<: {completionTime: null}\n    conditions:"),
        "\n".join(map(json.dumps, OBJECTS)),
        "\n---\n".join(map(json.dumps, OBJECTS)),
        "".join(json.dumps({"type": "ADDED", "object": each}) for each in OBJECTS),
        "".join(f"```\n{yaml.safe_dump(each)}```\nand\n" for each in OBJECTS),
        "".join(map(yaml.safe_dump, OBJECTS)),
    ],
    ids=[
        "documents",
        "flow",
        "unquoted",
        "merge key",
        "JSON lines",
        "JSON documents",
        "watch events",
        "fences",
        "joined",
    ],
)
def test_every_arrangement_of_the_objects_reads_the_same(clean, text):
    assert audit_text(text) == clean


@pytest.mark.parametrize("text", [YAML, JSON, f"```\n{YAML}"], ids=["yaml", "json", "fenced"])
def test_a_list_that_is_cut_off_anywhere_names_its_last_line(text):
    for length in range(40, text.index("List") - 1, 17):
        cut = text[:length]
        with pytest.raises(UsageError, match=rf"^saved.yaml, line {len(cut.rstrip().splitlines())}: .*cut off"):
            audit_text(cut)


def test_one_job_that_is_cut_off_within_a_line_is_never_accused_without_a_warning():
    text = yaml.safe_dump(OBJECTS[0])
    for length in range(text.index("\nstatus:") + 2, len(text), 3):
        try:
            result = audit_text(text[:length].rstrip())
        except UsageError:
            continue
        assert not result.failing() or "cut off" in result.notes[0]


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "There is no job in saved.yaml"),
        ("NAME   STATE\nmnist  Succeeded\n", "line 1: this looks like a table.*: kubectl get KIND,pods -o yaml"),
        (json.dumps(OBJECTS[0] | {"kind": "RayJob"}), r"no profile reads: RayJob \(kubeflow.org/v1\)"),
        (json.dumps(OBJECTS[1] | {"status": {"containerStatuses": 3}}), "malformed `status.containerStatuses`"),
        (YAML.replace("    name: mnist\n", "    name: mnist\n" * 2), "the key 'name' is also on line 7. Keep one"),
        (JSON.replace("\n}", ",\n}"), "not valid JSON: .*Correct it there"),
        (
            YAML.replace("restartCount: 0", "restartCount: x"),
            "restartCount`. The whole job is printed by: kubectl get tfjobs",
        ),
        (yaml.safe_dump(OBJECTS[0] | {"kind": None}), "an object has no `kind`. The whole job"),
        ("a: b\n\x1b[31mkind: Job\n", "line 2: holds a control character"),
        ("a: b\nname: {{ name }}\n", "line 2: a key must be text"),
        (BOMB, "line 7: past the limit of 1,000,000 values from aliases"),
        ("a: &a [*a]\n", "line 1: the alias"),
        ("a: " + "[" * 100_000, "line 1: past the limit of 60 levels"),
        ('{"a":' * 100_000, "line 1: past the limit of 60 levels"),
        ('{"a":' * 61 + "1" + "}" * 61, "line 1: past the limit of 60 levels"),
        ("a0: &a0 []\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(99)), "limit of 60 levels"),
        ('{"a": ' + "9" * 9000 + "}", "thousands of digits"),
    ],
    ids=lambda text: text[:24],
)
def test_bad_input_is_refused_with_its_cause(text, error):
    with pytest.raises(UsageError, match=error):
        audit_text(text)


def test_a_file_past_the_size_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(kubectl_output, "MOST_BYTES", 1 << 20)
    with pytest.raises(UsageError, match="past the limit of 1 MiB"):
        audit_file(tmp_path, YAML.encode() + b" " * (1 << 20))


def places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


ODDITIES = [None, True, -1, 1.5, "", "x", [], [1], [{}], {}, {"name": []}, "0001-01-01T00:00:00+23:00", 10**30]


@settings(max_examples=80, deadline=None, derandomize=True, database=None)
@given(st.data())
def test_any_value_in_any_field_is_judged_or_refused(data):
    objects = json.loads(json.dumps(OBJECTS))
    holder, key = data.draw(st.sampled_from(list(places(objects))))
    holder[key] = data.draw(st.sampled_from(ODDITIES))
    try:
        outcome = audit_text(json.dumps(objects)).jobs[0].kind
    except UsageError as error:
        outcome = str(error)
    assert outcome == "TFJob" or "saved.yaml" in outcome
