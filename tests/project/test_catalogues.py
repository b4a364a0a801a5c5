import hashlib
import re
import subprocess
import sys
import tomllib

import pytest

from conformance.assets import CASES, IMAGES
from conformance.cases.catalogue import all_cases
from conformance.cli import COMMANDS, main
from conformance.model.features import PROMISES, Feature
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from conformance.rules.catalogue import RULES, SPECIFICATION_VERSION
from tools import docs
from tools.docs import ROOT, generated_files

DEFECTS = defects_of(load_profile("reference"))


@pytest.mark.parametrize("name", generated_files())
def test_a_generated_file_is_current(name):
    assert (ROOT / name).read_text() == generated_files()[name], "run `make docs`"


def test_every_rule_has_a_defect_and_every_defect_a_case():
    assert {defect.rule for defect in DEFECTS.values()} == set(RULES)
    assert {defect.case for defect in DEFECTS.values()} <= {case.info.id for case in all_cases()}


def test_every_defect_of_the_reference_operator_is_in_the_catalogue():
    program = "from reference_operator.defects import DEFECTS; print(*DEFECTS)"
    # -S: it must run with nothing but the standard library.
    planted = subprocess.check_output([sys.executable, "-S", "-B", "-c", program], cwd=IMAGES / "reference-operator")
    assert {"counts-wiped"} <= set(planted.decode().split()) <= set(DEFECTS)


def test_every_feature_is_explained_and_tested_by_a_case():
    assert set(PROMISES) == set(Feature) == {need for case in all_cases() for need in case.info.needs}


def test_every_rule_has_one_normative_word_that_fits_its_level():
    for rule in RULES.values():
        wanted, unwanted = ("SHOULD", "MUST") if rule.level == "advisory" else ("MUST", "SHOULD")
        assert wanted in rule.statement, rule.id
        assert unwanted not in rule.statement, rule.id


@pytest.mark.parametrize(("version", "checksum"), docs.RELEASED.items())
def test_a_released_specifications_record_is_as_it_was(version, checksum):
    assert hashlib.sha256((ROOT / f"manifests/specifications/{version}.json").read_bytes()).hexdigest() == checksum


@pytest.mark.parametrize(("released", "arguments"), [(True, ["--amend"]), (False, [])])
def test_make_docs_leaves_a_record_that_runs_may_rely_on(tmp_path, monkeypatch, released, arguments):
    record = tmp_path / f"manifests/specifications/{SPECIFICATION_VERSION}.json"
    record.parent.mkdir(parents=True)
    record.write_text("as released")
    monkeypatch.setattr(docs, "RELEASED", {SPECIFICATION_VERSION: ""} if released else {})
    assert docs.main(arguments, tmp_path) == 1
    assert record.read_text() == "as released"


def test_a_library_whose_interface_is_unstable_has_an_upper_bound():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert any(each.startswith("py-rattler") and ",<" in each for each in wanted)


@pytest.mark.parametrize(
    "file",
    [
        *sorted(set(CASES.glob("test_*.py")) - {CASES / "test_steps_in_states.py", CASES / "test_upgrade.py"}),
        CASES / "common.py",
        CASES / "feature_uses.py",
    ],
    ids=lambda file: file.name,
)
def test_a_shipped_case_uses_only_the_public_api(file):
    text = file.read_text()
    assert set(re.findall(r"(?:from|import) (conformance\S*)", text)) <= {
        "conformance.api",
        "conformance.cases.common",
        "conformance.cases.feature_uses",
    }
    assert not re.search(r"\b(trial|job)\.(_|waiter)", text)


@pytest.mark.parametrize("command", COMMANDS)
def test_the_manual_has_every_flag(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    flags = set(re.findall(r"^  (--[a-z-]+)", capsys.readouterr().out, re.MULTILINE))
    assert flags
    assert flags <= set(re.findall(r"`(--[a-z-]+)", (ROOT / "docs/commands.md").read_text()))
