from pathlib import Path

import pytest

from conformance.audit.judge import case_for
from conformance.cases.catalogue import all_cases
from conformance.model.features import Feature
from conformance.profiles.loading import shipped_names
from conformance.reports.known_defects import known_defects
from conformance.rules.catalogue import RULES

ROWS = (Path(__file__).parents[2] / "docs" / "results.md").read_text().splitlines()


@pytest.mark.parametrize("defect", known_defects(), ids=lambda defect: defect.what[:30])
def test_a_known_defect_is_a_row_of_the_results(defect):
    assert any(
        f"| {defect.what}" in row and f"`{defect.case}" in row and (defect.upstream or "") in row for row in ROWS
    )
    assert all(RULES[rule].snapshot_check or defect.kubernetes for rule in defect.rules)
    assert set(defect.profiles) <= set(shipped_names())
    assert defect.case in {case.info.name for case in all_cases()}


def test_every_rule_that_audit_judges_has_a_case():
    assert [
        rule.id for rule in RULES.values() if rule.snapshot_check and not case_for(rule.id, frozenset(Feature))
    ] == []
