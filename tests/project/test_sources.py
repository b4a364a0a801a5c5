import json

from conformance.cli import main
from conformance.reports.specification import specification
from conformance.rules.catalogue import RULES


def test_every_must_rule_has_a_source():
    must = [rule for rule in RULES.values() if "MUST" in rule.statement]
    assert must
    assert [rule.id for rule in must if not rule.source] == []


def test_the_specification_gives_each_source_under_its_rule():
    sections = {section.partition("\n")[0]: section for section in specification([]).split("\n### ")}
    for rule in RULES.values():
        if rule.source:
            assert f"Source: [{rule.source.title}]({rule.source.url}). {rule.source.summary}" in sections[rule.id]
        else:
            assert "Source:" not in sections[rule.id]


def test_the_list_of_rules_has_their_sources(capsys):
    assert main(["list", "rules", "--json"]) == 0
    sources = {rule["id"]: rule["source"] for rule in json.loads(capsys.readouterr().out)}
    assert sources["finished-work-is-not-rerun"]["url"] == "https://github.com/kubeflow/trainer/issues/538"
    assert sources["active-returns-to-zero"] is None
