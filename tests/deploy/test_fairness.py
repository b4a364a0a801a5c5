"""Faults of the suite that real operators brought to light."""

import pytest

from conformance.cases.common import crowd
from conformance.profiles.loading import load_profile


@pytest.mark.parametrize(
    ("profile", "roles"),
    [
        ("mpijob", {"Launcher": 1, "Worker": 99}),
        ("xgboostjob", {"Master": 1, "Worker": 99}),
        ("mxjob", {"Scheduler": 1, "Server": 1, "Worker": 100}),
    ],
)
def test_a_large_job_is_large_even_where_one_launcher_is_all_the_work(profile, roles):
    assert crowd(load_profile(profile).contract, 100) == roles
