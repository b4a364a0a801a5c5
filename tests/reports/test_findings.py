"""One defect is one finding, and breaks no feature but its own."""

import pytest

from conformance.cases.catalogue import all_cases
from conformance.model.results import CaseResult, Report
from conformance.model.verdict import Judgement, Violation
from conformance.reports.progress import finding_lines
from conformance.reports.run_result import concluded
from conformance.rules.catalogue import RULES
from conformance.rules.consequences import root_causes
from conformance.verify.inspection import Inspection
from conformance.verify.stored_run import open_run
from tests.reports.runs import FAILING, RULE

INFOS = [case.info for case in all_cases()]


def violations(*rules):
    return [Violation(rule=rule, level=RULES[rule].level, message="So.", entry=at) for at, rule in enumerate(rules)]


@pytest.fixture
def whole_run(run):
    """`broken` gives the rules that a case breaks, in the order of its history."""

    def make(broken):
        judgements = (
            Judgement(verdict="fail" if broken(i) else "pass", violations=violations(*broken(i))) for i in INFOS
        )
        cases = [CaseResult.of(info, judgement, 1) for info, judgement in zip(INFOS, judgements, strict=True)]
        return concluded(Report.model_validate(run.report).model_copy(update={"cases": cases}), INFOS)

    return make


def not_kept(report):
    return {feature: support for feature, support in report.support.items() if support != "kept"}


def test_what_follows_a_false_verdict_is_no_finding_and_what_precedes_it_is():
    assert root_causes(violations("start-time-is-stable", RULE, "counts-are-kept", "exits-are-counted")) == {
        "start-time-is-stable": "start-time-is-stable",
        **dict.fromkeys([RULE, "counts-are-kept", "exits-are-counted"], RULE),
    }


def test_a_defect_in_every_case_hides_no_other_and_breaks_no_feature(whole_run):
    report = whole_run(
        lambda info: ["counts-are-kept", "exits-are-counted", *["ttl-is-enforced"] * (info.name == "ttl-passes")]
    )
    assert [(each.rule, len(each.cases), each.also_breaks) for each in report.findings] == [
        ("counts-are-kept", len(INFOS), ["exits-are-counted"]),
        ("ttl-is-enforced", 3, []),
    ]
    assert {feature for feature, support in report.support.items() if support != "unproven"} == {"ttl"}
    assert report.support["ttl"] == "broken"


@pytest.mark.parametrize(("rule", "support"), [("deadline-is-enforced", "broken"), ("state-field-agrees", "unproven")])
def test_a_deadline_defect_leaves_the_other_features_kept(whole_run, rule, support):
    report = whole_run(lambda info: [rule] * ("deadline" in info.needs))
    # The only case of `timely-work` has a deadline too.
    assert not_kept(report) == {"deadline": support, "timely-work": "unproven"}


def test_a_rule_of_several_features_breaks_the_one_in_use(whole_run):
    report = whole_run(lambda info: ["cleanup-removes-pods"] * ("cleanup-all" in info.needs))
    assert not_kept(report) == {"cleanup-all": "broken"}


def test_a_feature_without_rules_is_broken_by_a_core_rule_that_breaks_only_under_it(whole_run):
    assert not_kept(whole_run(lambda info: ["reaches-a-verdict"] * ("sidecars" in info.needs))) == {
        "sidecars": "broken"
    }


@pytest.mark.parametrize("count", [1, 4, 11, 12, 25])
def test_the_findings_fit_on_two_screens(run, count, tmp_path):
    stored = Inspection(open_run(run.path))
    report = stored.report.model_copy(update={"findings": stored.report.findings * count})
    lines = list(finding_lines(report, stored.case_views, tmp_path))
    assert len(lines) <= 100
    assert sum("◀ here" in line for line in lines) == (count if count < 12 else 0)


def test_a_finding_has_a_file_for_an_issue(run):
    assert [(each["rule"], each["cases"]) for each in run.report["findings"]] == [(RULE, [FAILING])]
    text = run.text("findings/1.md")
    assert "2. Coordinator 0 exits with code 0\n" in text
    assert RULES[RULE].statement in text
    assert "phase Succeeded · Created=True, Running=False (Finished), Succeeded=True (WorkDone)" in text
    assert f"--case '{FAILING}'" in text


def test_the_file_has_only_the_log_lines_about_its_job(run):
    namespace = run.history(FAILING).read_text().partition('"namespace":"')[2].partition('"')[0]
    (run.path / "operator.log").write_text(f"{namespace}/job: mine\njc-other/job: not mine\n")
    (run.path / "SHA256SUMS").write_text(run.text("SHA256SUMS") + f"{'0' * 64}  operator.log\n")
    text = run.rewrite().text("findings/1.md")
    assert (f"{namespace}/job: mine" in text, "not mine" in text) == (True, False)
