"""Each rule held, was broken or was not exercised. Only evidence makes it held."""

import json

import pytest
import yaml

from conformance.model.results import CaseResult, Report
from conformance.model.verdict import Violation
from conformance.reports.certification import certification
from conformance.reports.run_result import concluded
from conformance.reports.summary import summary_markdown
from conformance.rules.catalogue import RULES
from tests.reports.runs import ARCHIVES, FAILING, PASSING, RULE, Run

BREACH = [Violation(rule=RULE, level="core", message="So.", entry=0)]
FAR_FETCHED = "ttl-is-enforced"  # no job of the stored run has a TTL


def case(verdict, level="core", **more):
    return CaseResult(id="a-case", level=level, family="", summary="", seconds=1, verdict=verdict, **more)


def report_of(run, *cases, **contract):
    report = Report.model_validate({**run.report, "contract": run.report["contract"] | contract})
    return concluded(report.model_copy(update={"cases": list(cases)}), [])


@pytest.mark.parametrize(
    ("cases", "result"),
    [
        ([case("pass")], "not-exercised"),
        ([case("inconclusive", exercised=[RULE]), case("not-applicable", exercised=[RULE])], "not-exercised"),
        ([case("pass"), case("pass", exercised=[RULE])], "held"),
        ([case("fail", exercised=[RULE])], "held"),
        ([case("pass", exercised=[RULE]), case("fail", violations=BREACH, known=True)], "broken"),
        ([case("pass", exercised=[RULE], advisories=BREACH)], "broken"),
        ([case("pass", exercised=[RULE]), case("inconclusive", advisories=BREACH)], "broken"),
    ],
)
def test_the_report_the_certificate_and_the_summary_agree_on_a_rule(run, cases, result):
    report = report_of(run, *cases)
    assert report.to_json()["rules"][RULE] == certification(report)["rules"][RULE] == result
    summary = summary_markdown(report.model_copy(update={"findings": []}), {}).replace("\\", "")
    [line] = [each for each in summary.splitlines() if each.startswith("**") and RULE in each]
    assert line.lower().startswith(f"**{result.replace('-', ' ')}:**")


def test_a_rule_that_does_not_bind_the_profile_is_left_out(run):
    report = report_of(run, case("pass", exercised=list(RULES)), features=[])
    assert report.rules == {rule.id: "held" for rule in RULES.values() if not rule.features or rule.advises_others}
    assert FAR_FETCHED not in report.rules


def test_a_case_of_the_users_own_counts_everywhere_but_in_the_certificate(run):
    report = report_of(run, case("pass", exercised=[RULE]), case("fail", "own", violations=BREACH))
    assert (report.rules[RULE], certification(report)["rules"][RULE]) == ("broken", "held")


def test_a_forged_held_is_found_whichever_build_is_named(cli, run):
    assert (run.report["rules"][RULE], run.report["rules"][FAR_FETCHED]) == ("broken", "not-exercised")
    run.report["suiteDigest"] = "another"
    run.report["rules"][FAR_FETCHED] = "held"
    run.save()
    status, output = cli("verify", run.path)
    assert (status, f"the rule {FAR_FETCHED} as held, and its cases give not-exercised" in output) == (1, True)

    run.case(PASSING)["exercised"].append(FAR_FETCHED)
    run.save()
    status, output = cli("verify", run.path)
    assert (status, f"{PASSING}: the report says that it exercised {FAR_FETCHED}" in output) == (1, True)


def test_a_run_cannot_hide_what_it_did_not_exercise(cli, run):
    del run.report["rules"]
    run.save()
    status, output = cli("verify", run.path)
    assert (status, "leaves out which rules held" in output) == (1, True)


def test_an_earlier_run_says_nothing_of_its_rules_and_its_certificate_cannot_be_made_to(cli, tmp_path):
    earlier = Run(tmp_path, ARCHIVES[0])
    status, output = cli("verify", earlier.path)
    assert (status, "does not say which rules it exercised" in output) == (0, True)

    forged = yaml.safe_load(earlier.text("certification.yaml")) | {"rules": {FAR_FETCHED: "held"}}
    (earlier.path / "certification.yaml").write_text(yaml.safe_dump(forged))
    earlier.save()
    status, output = cli("verify", earlier.path)
    assert (status, "`rules` is not what report.json gives" in output) == (1, True)


def test_merged_shards_say_of_each_rule_what_one_run_would(cli, tmp_path):
    def narrowed(name, kept, shard):
        run = Run(tmp_path / name)
        for each in [each["id"] for each in run.report["cases"] if each["id"] not in kept]:
            run.drop(each)
        run.report |= {"selection": [PASSING, FAILING], "shard": shard}
        return run.rewrite()

    first, second = (
        narrowed("one", [PASSING], {"number": 1, "of": 2}),
        narrowed("two", [FAILING], {"number": 2, "of": 2}),
    )
    assert cli("merge", first.path, second.path, "--out", tmp_path / "merged")[0] == 0
    merged = json.loads((tmp_path / "merged/report.json").read_text())["rules"]
    assert merged == narrowed("whole", [PASSING, FAILING], None).report["rules"] != first.report["rules"]
