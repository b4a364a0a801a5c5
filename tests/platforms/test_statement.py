"""When an operator may be said to match upstream."""

import pytest

from conformance.model.features import Feature
from conformance.model.platform import Match
from conformance.model.verdict import Judgement
from conformance.platforms.statement import statement_of
from conformance.reports.baselines import load_baseline
from tests.platforms.reports import INFOS, failing, like_upstream

WITHHELD = Judgement(verdict="not-applicable", reason="No permission.", left_out=True)
OUTAGE = "operator-restart-after-completion[succeeded]"


def test_an_operator_with_upstreams_defects_matches_and_is_not_conformant():
    report = like_upstream("jobset")
    assert (statement_of(report).match, report.result) == (Match.MATCHES, "nonconformant")


def test_the_cases_that_no_existing_cluster_can_stage_are_named_and_not_needed():
    beyond = ["running-node-is-lost", "stopped-program-exits-zero[preempted]", "node-is-lost[evicted]"]
    statement = statement_of(like_upstream("jobset", dict.fromkeys(beyond, WITHHELD)))
    assert statement.match is Match.MATCHES
    assert [set(cases) for cases in statement.not_staged.values()] == [set(beyond)]


@pytest.mark.parametrize("judgement", [WITHHELD, Judgement(verdict="inconclusive"), None])
def test_one_case_that_it_could_have_judged_leaves_it_undecided(judgement):
    statement = statement_of(like_upstream("jobset", {OUTAGE: judgement}))
    assert (statement.match, statement.missing) == (Match.UNDECIDED, [OUTAGE])


def test_a_run_without_the_proxy_is_undecided():
    faults = [case for case in load_baseline("jobset").judged if Feature.API_FAULTS in INFOS[case].needs]
    statement = statement_of(
        like_upstream("jobset", dict.fromkeys(faults, Judgement(verdict="not-applicable", reason="Off.")))
    )
    assert faults
    assert (statement.match, set(statement.missing)) == (Match.UNDECIDED, set(faults))


def test_the_control_plane_need_not_be_stopped():
    assert statement_of(like_upstream("batch-job", {OUTAGE: WITHHELD})).match is Match.MATCHES


def test_short_windows_match_nothing():
    report = like_upstream("jobset", command="job-conformance run --timeout-scale 0.5")
    assert statement_of(report).match is Match.UNDECIDED


@pytest.mark.parametrize(("case", "match"), [(OUTAGE, Match.DIFFERS), ("kueue-admits-job", Match.UNDECIDED)])
def test_a_finding_that_upstream_is_not_known_to_have_rules_it_out(case, match):
    statement = statement_of(like_upstream("jobset", {case: failing("verdict-is-final/finished")}))
    assert (statement.match, statement.own_findings) == (match, ["verdict-is-final/finished"])
