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


def test_a_job_that_fails_only_after_all_pods_end_may_keep_a_pod_that_its_node_failed(command, tmp_path):
    (tmp_path / "patient.yaml").write_text(
        "extends: batch-job\n"
        "contract: {failure: after-all-end}\n"
        "job: {manifest: {spec: {backoffLimit: null, backoffLimitPerIndex: 0}}}\n"
    )
    case = "live-pod-is-lost[worker-failed-by-node]"
    done = command("run", "--operator=patient.yaml", "--cluster=embedded", f"--case={case}", "-n0")
    assert f"PASS {case}" in done.stdout, done.stdout + done.stderr
