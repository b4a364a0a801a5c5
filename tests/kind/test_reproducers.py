"""Reproducers, run by a shell that has kubectl and nothing of the suite. `make reproducers` runs one for each rule."""

from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from conformance.kube.client import NAMESPACES
from conformance.reports.known_defects import failures_by_defects
from conformance.reports.reproducers.script import NOT_SHOWN, SHOWN
from tests.reproducers import batch_job
from tools.reproducers import example_of, provide_stock_image, recorded, run_script, with_defect

pytestmark = [pytest.mark.kind, pytest.mark.slow]

PLANTED = {"scheduler-decides": "success-needs-finished-work", "no-start-time": "start-time-is-set"}


@pytest.fixture(scope="module")
def start(kind_environment):
    """Starts a script. They mostly sleep, so they run side by side."""
    provide_stock_image(kind_environment.cluster)
    with ThreadPoolExecutor(8) as pool:
        yield lambda script: pool.submit(run_script, kind_environment.cluster, script)


@pytest.fixture(scope="module")
def of_batch_job(start):
    return {rule: start(batch_job.script_for(rule)) for rule in batch_job.HISTORIES}


@pytest.mark.usefixtures("of_batch_job")  # so that their waits pass meanwhile
def test_a_planted_defect_shows_and_the_correct_operator_shows_none(kind_environment, start):
    scripts = {defect: example_of(rule).script for defect, rule in PLANTED.items()}
    try:
        for defect, script in scripts.items():
            with_defect(kind_environment, defect)
            done = start(script).result()
            assert done.returncode == SHOWN, done.stdout
            assert "\nstatus:\n" in done.stdout
    finally:
        with_defect(kind_environment, "none")
    for done in (each.result() for each in list(map(start, scripts.values()))):
        assert done.returncode == NOT_SHOWN, done.stdout


@pytest.mark.parametrize("rule", batch_job.HISTORIES)
def test_a_defect_of_kubernetes_shows_on_the_releases_that_have_it(kind_environment, of_batch_job, rule):
    case = recorded(batch_job.HISTORIES[rule]).header.case
    known = failures_by_defects("batch-job", kind_environment.cluster.access.version)
    has_it = any(each.case == case and rule in each.rules for each in known)
    done = of_batch_job[rule].result()
    assert done.returncode == (SHOWN if has_it else NOT_SHOWN), done.stdout


def test_no_namespace_stays(kind_environment, of_batch_job):
    wait(of_batch_job.values())
    names = [each["metadata"]["name"] for each in kind_environment.cluster.api.items(NAMESPACES.path())]
    assert [name for name in names if name.startswith("reproducer-")] == []
