"""Every option meets every disturbance and every other option, in a case that claims just those."""

from itertools import combinations, product

import pytest

from conformance.cases.catalogue import all_cases
from conformance.model.case import Company
from conformance.model.features import Feature

CASES = {case.info.id: case.info for case in all_cases()}
OPTIONS = {
    "suspend": Feature.SUSPEND,
    "resize": Feature.RESIZE,
    "retries": Feature.RETRY_LIMIT,
    "deadline": Feature.DEADLINE,
    "cleanup-running": Feature.CLEANUP_RUNNING,
    "cleanup-all": Feature.CLEANUP_ALL,
    "ttl": Feature.TTL,
}
DISTURBANCES = {
    "restart": (set(), Company.SIGTERM),
    "outage": (set(), Company.SIGKILL),
    "failed-write": ({Feature.API_FAULTS}, Company.SHARED),
    "stale-pods": ({Feature.API_FAULTS}, Company.STALE_PODS),
    "stale-job": ({Feature.API_FAULTS, Feature.STALE_STATUS}, Company.STALE_JOB),
    "collection": ({Feature.POD_COLLECTION}, Company.SHARED),
}
PAIRS = [pair for pair in combinations(OPTIONS, 2) if not all(name.startswith("cleanup") for name in pair)]


@pytest.mark.parametrize(("option", "disturbance"), list(product(OPTIONS, DISTURBANCES)))
def test_an_option_meets_a_disturbance(option, disturbance):
    info, (needs, company) = CASES[f"feature-is-disturbed[{option}-{disturbance}]"], DISTURBANCES[disturbance]
    assert (set(info.needs), info.company) == ({OPTIONS[option], *needs}, company)


@pytest.mark.parametrize(("one", "other"), PAIRS)
def test_an_option_meets_another(one, other):
    assert set(CASES[f"two-features[{one}-{other}]"].needs) == {OPTIONS[one], OPTIONS[other]}
