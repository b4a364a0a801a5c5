from conformance.audit.judge import case_for
from conformance.model.features import Feature
from conformance.rules.catalogue import RULES


def test_every_rule_that_audit_judges_has_a_case():
    assert [
        rule.id for rule in RULES.values() if rule.snapshot_check and not case_for(rule.id, frozenset(Feature))
    ] == []
