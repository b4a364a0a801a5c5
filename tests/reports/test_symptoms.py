"""A known finding excuses itself wherever it shows, and no other defect."""

import json
import random
from itertools import chain

import pytest

from conformance.cases.catalogue import all_cases
from conformance.model.results import CaseResult, Report
from conformance.model.symptom import Symptom
from conformance.model.verdict import Violation
from conformance.reports.findings import findings_of
from conformance.reports.known_failures import failures_text, marked, no_longer_failing, read_known_failures
from conformance.reports.matrix_findings import finding_rows
from conformance.reports.run_result import exit_status
from conformance.rules import subjects
from conformance.rules.catalogue import RULES
from conformance.rules.grouping import grouped
from tests.reports.runs import FAILING, RULE, Run

INFOS = [case.info for case in all_cases()]
FINDING = f"{RULE}/support-success"
FROZEN = "finished-status-is-frozen"


def violation(text, entry=0):
    rule, seen, situation = Symptom.parse(text)
    facts = {"level": RULES[rule].level, "message": "So.", "entry": entry}
    facts["told_by"] = [] if seen and not situation else None
    return Violation(rule=rule, seen=sorted(seen), situation=sorted(situation), **facts)


@pytest.fixture
def showing(run, tmp_path):
    """A whole run whose cases each show the symptoms of one line, with a list of known failures."""

    def make(*lines, known=""):
        (tmp_path / "known").write_text(known)
        entries, cases = read_known_failures(tmp_path / "known", []), []
        for info, line in zip(INFOS, lines, strict=False):
            violations = [violation(text, entry) for entry, text in enumerate(line.split())]
            judgement = {"verdict": "fail" if violations else "pass", "violations": violations}
            cases.append(marked(CaseResult.of(info, judgement, 1), entries))
        report = Report.model_validate(run.report | {"selection": []})
        report = report.model_copy(update={"cases": cases, "known_failures": entries})
        return report.model_copy(update={"findings": findings_of(report)})

    return make


@pytest.mark.parametrize("text", [RULE, f"{RULE}/any", f"{FROZEN}:conditions+duration/finished+stop-operator"])
def test_a_symptom_reads_as_it_is_written(text):
    assert str(Symptom.parse(text)) == text


def test_a_finding_is_named_by_its_simplest_symptom_in_any_order_of_cases(showing):
    lines = [f"{RULE}/failure+support-success", FINDING, f"{RULE}/deadline+support-success"]
    for order in (lines, lines[::-1]):
        assert [(each.id, len(each.cases)) for each in showing(*order).findings] == [(FINDING, 3)]


def test_one_rule_in_situations_with_nothing_in_common_is_two_findings(showing):
    report = showing(FINDING, f"{RULE}/failure+sidecar", f"{RULE}/failure+signal")
    assert [each.symptoms for each in report.findings] == [
        [FINDING],
        [f"{RULE}/failure+sidecar", f"{RULE}/failure+signal"],
    ]


def test_pods_that_are_stopped_for_a_false_verdict_are_no_finding_of_their_own(showing):
    stopped = "running-pods-are-left-alone"
    assert [each.also_breaks for each in showing(f"{stopped}/success {RULE}/success").findings] == [[stopped]]
    assert len(showing(f"{stopped}/stop-operator {RULE}/stop-operator+success").findings) == 2


@pytest.mark.parametrize(
    ("lines", "ids"),
    [
        # The deadline is counted from the start time, in whichever case.
        (["start-time-is-set/any", "deadline-is-enforced/deadline"], ["start-time-is-set/any"]),
        (["start-time-is-set/resume", "deadline-is-enforced/deadline"], 2),
        (["start-time-is-set/any", "ttl-is-enforced/ttl"], 2),
        (["stopped-pod-is-not-active/deny-pods+retry", "active-counts-are-true/deny-pods"], 1),
        (["stopped-pod-is-not-active/suspend", "active-counts-are-true/deny-pods"], 2),
        (["finished-work-is-not-rerun/remove-pod+success", "final-failure-is-not-retried/failure+remove-pod"], 1),
        (["finished-work-is-not-rerun/finished+success", "final-failure-is-not-retried/failure+finished"], 2),
        ([f"{RULE}/second-job", "failure-needs-a-cause/second-job"], 1),
        (["pods-have-a-controller/any", "failure-needs-a-cause/second-job"], 1),
        (["pods-have-a-controller/any", f"{RULE}/graceful+loss"], 2),
        (["failure-needs-a-cause/evict-pod+loss", "failure-needs-a-cause/remove-pod+success"], 1),
        (["failure-needs-a-cause/retry+success", "failure-needs-a-cause/finished+succeeded+success"], 2),
        (["observed-generation-is-true/resize", "observed-generation-is-true/suspend"], 1),
        (["retries-stop-at-the-limit:pod-after-failure/any", "deadline-is-enforced/deadline"], 2),
        # Only an unusual situation is taken for the cause of a status that stands still.
        (["running-is-reported/long-name", "reaches-a-verdict/long-name+success"], ["running-is-reported/long-name"]),
        (["running-is-reported/success", "reaches-a-verdict/failure+success"], 2),
        (["conditions-keep-their-order/operator-restart", f"{FROZEN}:duration/operator-restart"], 2),
        ([f"{FROZEN}:conditions/finished", f"{FROZEN}:duration/finished"], 2),
        ([f"counts-are-kept/finished {FROZEN}:version/finished+operator-restart"], 2),
        (["active-counts-are-true/retry", "retryable-failure-is-retried/operator-restart+retry"], 2),
    ],
)
def test_two_rules_make_one_finding_if_one_defect_explains_both(showing, lines, ids):
    for order in (lines, lines[::-1]):
        found = [each.id for each in showing(*order).findings]
        assert (len(found) if isinstance(ids, int) else found) == ids


@pytest.mark.parametrize(("under_the_quota", "findings"), [("deny-pods+suspend", 1), ("deny-pods+retry", 2)])
def test_the_words_that_a_symptom_leaves_out_still_tell_which_finding_it_is(showing, under_the_quota, findings):
    rule = "stopped-pod-is-not-active"
    report = showing(f"{rule}/suspend", f"{rule}/{under_the_quota}")
    report.cases[1].violations[0] = report.cases[1].violations[0].model_copy(update={"told_by": ["deny-pods"]})
    found = findings_of(report)
    assert len(found) == findings
    assert sorted(chain(*(each.symptoms for each in found))) == [f"{rule}/deny-pods", f"{rule}/suspend"]


def test_a_new_symptom_leads_a_finding_that_it_shares_with_a_known_one(showing):
    known = "start-time-is-set/any"
    report = showing(known, "deadline-is-enforced/deadline", known=f"finding {known}")
    assert [(each.rule, each.known) for each in report.findings] == [("deadline-is-enforced", False)]
    assert exit_status(report) == 1


def test_each_violation_is_in_exactly_one_finding(showing):
    chance, words = random.Random(1), ["success", "suspend", "deny-pods", "any"]
    for _ in range(200):
        lines = [
            " ".join(f"{rule}/{chance.choice(words)}" for rule in chance.sample(sorted(RULES), 4)) for _ in range(8)
        ]
        cases = showing(*lines).cases
        shown = [(each.case.id, each.violation.rule) for group in grouped(cases) for each in group.breaches]
        assert sorted(shown) == sorted((case.id, rule) for case in cases for rule in case.rules)


def test_the_subjects_name_only_rules_and_each_other():
    assert {rule for rules in subjects.RULES_ABOUT.values() for rule in rules.split()} <= RULES.keys()
    named = {*subjects.UPSETS, *chain(*subjects.UPSETS.values()), *subjects.STANDSTILL, *subjects.SINGLE_FIELDS}
    assert named <= subjects.RULES_ABOUT.keys()


def test_the_matrix_has_a_row_for_each_finding_whatever_cases_showed_it(showing):
    rows = finding_rows([showing(f"{FINDING}+deadline", f"{RULE}/failure"), showing(FINDING)])
    assert [(row.finding.id, *map(str, row.cells)) for row in rows] == [
        (f"{RULE}/failure", "1 case", "broken otherwise"),
        (FINDING, "1 case", "1 case"),
    ]


def test_the_list_of_a_run_excuses_its_race_in_another_case(showing):
    known = failures_text(showing(FINDING, ""))
    assert exit_status(showing("", f"{RULE}/stop-operator+support-success", known=known)) == 0


def test_two_known_defects_may_meet_in_one_violation(showing):
    both = f"{FROZEN}:conditions+duration/finished"
    lines = [f"finding {FROZEN}:{field}/finished" for field in ("conditions", "duration")]
    report = showing(both, known="\n".join(lines))
    assert (exit_status(report), no_longer_failing(report)) == (0, [])
    assert [exit_status(showing(both, known=line)) for line in lines] == [1, 1]


@pytest.mark.parametrize(
    ("first", "later"),
    [
        (FINDING, f"{RULE}/failure"),
        (FINDING, f"{FINDING} counts-are-kept/support-success"),
        (f"{FROZEN}:conditions/finished", f"{FROZEN}:conditions+duration/finished"),
    ],
)
def test_the_list_of_a_run_excuses_no_other_defect(showing, first, later):
    known = failures_text(showing(first))
    assert [exit_status(showing(line, known=known)) for line in (first, later)] == [0, 1]


def test_even_a_line_for_a_whole_finding_does_not_take_a_second_field_for_a_reordering(showing):
    known, order = "finding conditions-keep-their-order", "conditions-keep-their-order/finished"
    assert exit_status(showing(f"{order} {FROZEN}:conditions/finished", known=known)) == 0
    assert exit_status(showing(f"{order} {FROZEN}:conditions+duration/finished", known=known)) == 1


def test_a_symptom_that_no_longer_shows_is_to_be_struck(showing):
    report = showing(FINDING, known=f"finding {FINDING} {RULE}/failure\nfinding {RULE}/loss intermittent")
    assert no_longer_failing(report) == [f"the operator no longer shows {RULE}/failure"]


@pytest.mark.parametrize(("case_shows", "status"), [(f"{RULE}/failure", 1), (FINDING, 0)])
def test_diff_sees_another_defect_under_the_same_rule_in_the_same_case(cli, run, tmp_path, case_shows, status):
    later = Run(tmp_path / "later").rewrite()
    later.case(FAILING)["violations"][0] |= {"situation": violation(case_shows).situation}
    later.save()
    found, output = cli("diff", run.path, later.path)
    assert (found, f"{RULE}/failure is new" in output) == (status, bool(status))


def test_diff_compares_a_run_without_symptoms_by_its_rules(cli, run, tmp_path):
    earlier = Run(tmp_path / "earlier").rewrite()
    for each in earlier.case(FAILING)["violations"]:
        del each["situation"]
    earlier.save()
    for pair in ((earlier.path, run.path), (run.path, earlier.path)):
        assert cli("diff", *pair, "--json") == (0, "[]\n")


@pytest.mark.cluster
@pytest.mark.parametrize(
    ("known", "new", "cases"),
    [
        ("scheduler-decides", "failure-counts-as-done", [FAILING, "missing-data-file[only-worker]"]),
        ("restart-moves-created", "duration-keeps-rising", ["operator-restart-after-completion[succeeded]"]),
    ],
)
def test_a_known_defect_hides_no_second_one_of_a_real_run(cli, tmp_path, known, new, cases):
    def run(name, defects, *more):
        options = ["--operator=reference", "--cluster=embedded", *(f"--case={each}" for each in cases)]
        status, output = cli("run", *options, f"--set=defect={defects}", "--out", tmp_path / name, *more)
        findings = json.loads((tmp_path / name / "report.json").read_text())["findings"]
        return status, output, findings

    (tmp_path / "wide").write_text(f"finding {RULE}\nfinding created-comes-first")
    status, output, (finding,) = run("first", known, "--known-failures", tmp_path / "wide")
    assert (status, "Put this in its place:\n" in output, f"\nfinding {finding['id']}\n" in output) == (0, True, True)
    status, _, findings = run("second", f"{known},{new}", "--known-failures", tmp_path / "first/failures.txt")
    assert (status, len(findings), not all(each["known"] for each in findings)) == (1, 2, True)


@pytest.mark.parametrize(("exercised", "findings"), [([], 1), (["start-time-is-stable"], 2)])
def test_a_rule_that_breaks_anywhere_explains_no_case_in_which_it_held(showing, exercised, findings):
    cause, effect = showing("start-time-is-stable/any", "failure-needs-a-cause/fault").cases
    assert len(grouped([cause, effect.model_copy(update={"exercised": exercised})])) == findings
