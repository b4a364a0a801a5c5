"""A profile under which less is asked says so, and one that does not fit the operator passes and accuses nobody."""

import pytest
from pydantic import Field

from conformance.cases.catalogue import all_cases
from conformance.model.contract import Terms
from conformance.model.features import Feature
from conformance.profiles import relaxations as relaxing
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.departures import departures
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.relaxations import relaxations
from conformance.rules.judge import judge
from tests.rules.test_examples import example
from tests.rules.test_recorded_histories import recorded

CASES = [case.info for case in all_cases()]


def judged(history, profile):
    return judge(history, profile.contract, profile.reader)


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("features: {cleanup-none: {notWith: [cleanup-none]}}", "features.cleanup-none.notWith"),
        ("features: {retry-limit: {mayBeZero: false}}", "features.retry-limit.mayBeZero"),
        ("features: {ttl: {manifest: {spec: {ttlSeconds: 9}}}}", "features.ttl.manifest.spec.ttlSeconds"),
        ("job: {manifest: {spec: {minSuccess: 1}}}", "job.manifest.spec.minSuccess"),
        ("job: {role: {restartPolicy: Replace}}", "job.role.restartPolicy"),
        (
            "policies: {two-of-three: {manifest: {spec: {minSuccess: 3}}}}",
            "policies.two-of-three.manifest.spec.minSuccess",
        ),
        ("features: {cleanup-all: null}", "the core cases that apply"),
        ("job: {pod: {spec: {initContainers: []}}}", "the core cases that apply"),
    ],
)
def test_other_jobs_or_fewer_core_cases_are_a_departure(variant, text, key):
    assert [each.partition(":")[0] for each in departures(load_profile(variant(text)), CASES)] == [key]


@pytest.mark.parametrize(
    "text",
    [
        "features: {resize: null, ttl: {source: my own docs}}",
        "job: {manifest: {metadata: {labels: {team: a}}}, pod: {spec: {priorityClassName: low}}}",
    ],
)
def test_fewer_claims_and_what_a_cluster_needs_are_no_departure(variant, text):
    assert departures(load_profile(variant(text)), CASES) == []


def test_no_shipped_profile_departs():
    assert [name for name in shipped_names() if departures(load_profile(name), CASES)] == []


def test_a_feature_that_excludes_itself_takes_no_case_away(variant):
    odd, plain = load_profile(variant("features: {cleanup-none: {notWith: [cleanup-none]}}")), load_profile("reference")
    assert [why_not_applicable(case, odd) for case in CASES] == [why_not_applicable(case, plain) for case in CASES]


@pytest.mark.parametrize(
    ("text", "key"),
    [
        ("roles: {Worker: {max: 1}}", "roles.Worker.max"),
        ("roles: {Server: {fatal: false}}", "roles.Server.fatal"),
        ("roles: {Server: {mayBeEmpty: false}}", "roles.Server.mayBeEmpty"),
        ("contract: {success: [{roles: [Worker], replicas: any}]}\npolicies: null", "success"),
        ("contract: {limitCountsLastRestart: [replace]}", "limitCountsLastRestart"),
        ("contract: {countUnit: role}", "countUnit"),
        ("contract: {cleanup: null}", "cleanup"),
        ("status: {completionTime: null}", "status.completionTime"),
        ("status: {counts: {active: null}}", "status.counts.active"),
        ("status: {column: null}", "status.column"),
        ("status: {events: {failed: null}}", "status.events.failed"),
        ("status: {refusals: [Invalid]}", "status.refusals"),
        ("features: {ttl: {mayBeZero: false}}", "features.ttl.mayBeZero"),
        ("policies: {two-at-a-time: {contract: {failure: after-all-end}}}", "policies.two-at-a-time.failure"),
    ],
)
def test_each_key_that_asks_less_is_a_relaxation(variant, text, key):
    assert {each.key for each in relaxations(load_profile(variant(text)).document)} == {"roles.Coordinator.max", key}


def test_a_key_that_nobody_listed_is_a_relaxation_too(monkeypatch):
    class Later(Terms):
        may_lie: bool = Field(False, description="A later release's key.")

    document = load_profile("reference").document
    monkeypatch.setattr(relaxing, "_STRICTEST_TERMS", Later(**dict(relaxing._STRICTEST_TERMS)))
    later = document.model_copy(update={"contract": Later(**dict(document.contract), may_lie=True)})
    assert ("mayLie", "true: A later release's key.") in [(each.key, each.meaning) for each in relaxations(later)]


def test_an_operator_that_counts_pods_does_not_pass_as_one_that_counts_roles(variant):
    profile = load_profile(variant("contract: {countUnit: role}\nstatus: {counts: {active: null}}"))
    history = recorded("reference", "operator-restart-mid-job.SIGKILL-succeeded-meanwhile")
    history.entries = [each for each in history.entries if getattr(each, "goal", None) != "active-count"]
    judgement = judged(history, profile)
    assert (judgement.verdict, "Correct `countUnit`" in judgement.reason) == ("inconclusive", True)


def test_pods_that_all_read_as_one_replica_accuse_nobody(variant):
    history = recorded("reference", "operator-restart-mid-job.SIGKILL-succeeded-meanwhile")
    judgement = judged(history, load_profile(variant("pods: {index: 'metadata.labels.absent || `0`'}")))
    assert (judgement.verdict, "Every pod in role Worker reads as worker 0" in judgement.reason) == (
        "inconclusive",
        True,
    )


def test_timely_work_that_fails_is_advisory_unless_it_is_claimed():
    history, profile = recorded("kubernetes-1.34.3", "work-ends-in-time-during-outage"), load_profile("batch-job")
    judgement = judged(history, profile)
    assert (judgement.violations, [each.rule for each in judgement.advisories]) == (
        [],
        ["timely-work-beats-the-deadline"],
    )
    claimed = judged(example("timely-work-beats-the-deadline", "broken"), reference := load_profile("reference"))
    assert Feature.TIMELY_WORK in reference.contract.features
    assert (claimed.violations[0].rule, claimed.violations[0].level) == ("timely-work-beats-the-deadline", "extended")


@pytest.mark.parametrize(("profile", "applies"), [("reference-http", True), ("rayjob", False)])
def test_a_deleted_jobs_work_is_not_disturbed_where_the_operator_stops_it_first(profile, applies):
    (case,) = [each.info for each in all_cases() if each.info.id == "while-deleted[restart]"]
    assert (why_not_applicable(case, load_profile(profile)) is None) is applies
