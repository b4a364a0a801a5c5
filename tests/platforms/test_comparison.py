"""What a run says of its findings, against the baseline."""

import pytest

from conformance.model.results import Origin
from conformance.model.symptom import Symptom
from conformance.reports.baseline_text import baseline_lines, origin_in_words
from conformance.reports.baselines import load_baseline
from conformance.reports.summary import summary_markdown
from tests.platforms.reports import failing, like_upstream, passing

LIE = "success-needs-finished-work/support-success"
SPARK = "spark-application"


def origins(report):
    return {name: each.origin for name, each in report.baseline.findings.items() if each.origin is not Origin.UPSTREAM}


def finding_of(profile, rule):
    return next(each for each in load_baseline(profile).findings if each.rule == rule)


@pytest.mark.parametrize("profile", ["jobset", "pytorchjob", SPARK])
def test_the_release_itself_has_nothing_of_its_own_and_nothing_gone(profile):
    report = like_upstream(profile)
    assert report.findings
    assert (origins(report), report.baseline.absent) == ({}, [])
    assert "another release" not in " ".join(baseline_lines(report))


def test_a_finding_that_the_baseline_lacks_is_only_here():
    report = like_upstream("jobset", {"all-succeed[one-worker]": failing(LIE)})
    assert origins(report) == {LIE: Origin.ONLY_HERE}
    assert "It is only here" in summary_markdown(report, {})


def test_a_defect_does_not_hide_in_a_case_that_upstream_fails_too():
    case = finding_of(SPARK, "completion-time-marks-the-end").cases[0]
    report = like_upstream(SPARK, {case: failing(*load_baseline(SPARK).symptoms[case], "counts-are-kept/finished")})
    assert [each.cases for each in report.baseline.findings.values() if not each.origin.is_upstream] == [[case]]


def test_an_upstream_defect_in_a_further_case_is_upstreams():
    finding = finding_of(SPARK, "completion-time-marks-the-end")
    assert origins(like_upstream(SPARK, {"all-succeed[one-worker]": failing(finding.id)})) == {}


def test_a_case_that_the_baseline_did_not_judge_accuses_nobody():
    assert origins(like_upstream("jobset", {"kueue-admits-job": failing(LIE)})) == {LIE: Origin.NOT_COMPARED}


def test_a_known_race_is_upstreams_only_in_its_own_cases():
    race = "finished-job-starts-no-pods/unheard-of"
    here, elsewhere = (
        like_upstream("pytorchjob", {case: failing(race)}).baseline.findings[race].origin
        for case in ("cleanup-after-failure[retry-limit-all]", "all-succeed[one-worker]")
    )
    assert (here.is_upstream, elsewhere) == (True, Origin.ONLY_HERE)


def test_a_finding_is_gone_only_if_each_of_its_cases_was_judged():
    finding = finding_of(SPARK, "completion-time-marks-the-end")
    symptoms = load_baseline(SPARK).symptoms
    cases = [case for case in symptoms if any(Symptom.parse(each).rule == finding.rule for each in symptoms[case])]

    def said(changes):
        return [line for line in baseline_lines(like_upstream(SPARK, changes)) if finding.id in line]

    mended = dict.fromkeys(cases, passing(SPARK))
    assert said(mended)[0].startswith("Gone: ")
    assert said(mended | {finding.cases[0]: None})[0].startswith(f"Not seen in the {len(finding.cases) - 1} of its ")
    assert said(dict.fromkeys(cases)) == []


def test_another_release_is_named_with_the_defect_that_it_is_known_for():
    case = "submitter-hangs[succeeded]"
    report = like_upstream("rayjob", {case: failing("reaches-a-verdict/hang-submitter")}, version="v1.3.2")
    (new,) = [each for each in report.findings if each.cases == [case]]
    assert "KubeRay v1.3.2 has a defect like it, fixed by v1.7.0" in origin_in_words(report, new)
    assert "This run is of another release, v1.3.2." in next(baseline_lines(report))


def test_a_baseline_of_an_earlier_specification_is_marked():
    report = like_upstream("jobset").model_copy(update={"specification_version": "9.0"})
    assert "by the earlier specification 3.0" in next(baseline_lines(report))


def test_a_race_that_shows_in_another_case_is_upstreams_and_not_gone():
    race = finding_of("jobset", "counts-are-kept")
    elsewhere = {"two-features[deadline-ttl]": failing("counts-are-kept/deadline+failed+finished+ttl")}
    report = like_upstream("jobset", dict.fromkeys(race.cases, passing("jobset")) | elsewhere)
    assert (list(origins(report).values()), report.baseline.absent) == ([Origin.RACE], [])
