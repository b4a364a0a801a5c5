import subprocess
import sys

import pytest

from conformance.assets import IMAGES
from conformance.cases.catalogue import all_cases
from conformance.model.features import PROMISES, Feature
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from conformance.rules.catalogue import RULES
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
