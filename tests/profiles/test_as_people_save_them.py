import codecs
import json
import re

import pytest
import yaml

from conformance.assets import PROFILES
from conformance.profiles.loading import load_profile

TEXT = (PROFILES / "batch-job.yaml").read_text()
UNFOLDED = re.sub(r">-\n +(.*)\n +", r"\1 ", TEXT)  # no comment can stand within a folded value
VALUE = yaml.safe_load(TEXT)
CRLF = TEXT.replace("\n", "\r\n")

SAVED = {
    "byte-order mark": codecs.BOM_UTF8 + TEXT.encode(),
    "CRLF": CRLF.encode(),
    "byte-order mark and CRLF": codecs.BOM_UTF8 + CRLF.encode(),
    "UTF-16, little-endian": codecs.BOM_UTF16_LE + CRLF.encode("utf-16-le"),
    "UTF-16, big-endian": codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
    "no final newline": TEXT.rstrip().encode(),
    "document markers": f"%YAML 1.1\n---\n{TEXT}...\n".encode(),
    "an empty second document": f"---\n{TEXT}---\n# nothing\n".encode(),
    "comments": "".join(f"# café {{{{ x }}}}\n{line}  # why\n\n" for line in UNFOLDED.splitlines()).encode(),
    "anchors spelt out": yaml.safe_dump(json.loads(json.dumps(VALUE)), sort_keys=False, indent=4).encode(),
    "a merge key": TEXT.replace("Worker: {does: work}", "Worker: {<<: &role {does: work}}").encode(),
    "JSON": json.dumps(VALUE, indent="\t").encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_profile_loads_the_same(form, tmp_path):
    assert SAVED[form] != TEXT.encode()
    (tmp_path / "mine.yaml").write_bytes(SAVED[form])
    assert load_profile(str(tmp_path / "mine.yaml")).document == load_profile("batch-job").document


def test_a_parent_is_found_beside_its_child_and_read_like_it(tmp_path):
    (tmp_path / "my profiles").mkdir()
    (tmp_path / "my profiles" / "base.yaml").write_bytes(SAVED["UTF-16, little-endian"])
    (tmp_path / "my profiles" / "child.yaml").write_text("extends: base.yaml\ntitle: Child\n")
    child = load_profile(str(tmp_path / "my profiles" / "child.yaml")).document
    assert child == load_profile("batch-job").document.model_copy(update={"title": "Child", "extends": "base.yaml"})


def test_json_escapes_mean_what_they_do_in_json(tmp_path):
    title = "ships 🚀, and spells \\ud83d\\ude80"
    (tmp_path / "mine.json").write_text(json.dumps({"extends": "batch-job", "title": title}))
    assert load_profile(str(tmp_path / "mine.json")).document.title == title
