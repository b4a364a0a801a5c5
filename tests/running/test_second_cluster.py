import json
import os
import signal

import pytest

from conformance.cases.catalogue import all_cases
from conformance.model.settings import Settings
from conformance.session.plan import make_plan
from conformance.session.scheduling import for_second_cluster
from tests.running.processes import started

DISRUPTIVE = {"watch-expires", "unusable-spec", "leader-change"}
ORDINARY = {"counts-survive-completion", "all-succeed", "operator-restart-after-completion"}
RUN = ("--operator=reference", "--cluster=embedded", "-n8", *(f"--case={name}" for name in DISRUPTIVE | ORDINARY))


def moved(names=None, workers=16, operator="reference"):
    cases = [case.info for case in all_cases() if names is None or case.info.name in names]
    plan = make_plan(Settings(operator=operator, cluster="embedded"))
    return {info.name for info in for_second_cluster(plan, cases, workers)}


def cases_of(run):
    return json.loads((run.out / "report.json").read_text())["cases"]


def verdicts(run, names):
    return {case["verdict"] for case in cases_of(run) if case["id"].partition("[")[0] in names}


def test_it_takes_the_cases_that_run_alone_or_need_the_proxy():
    assert moved({*DISRUPTIVE, *ORDINARY, "status-conflict"}, workers=8) == {*DISRUPTIVE, "status-conflict"}


def test_it_takes_the_outages_that_wait_for_a_timer():
    assert {"timely-work-succeeds", "two-outcomes-at-once"} & moved() == {"timely-work-succeeds"}


@pytest.mark.parametrize("operator", ["reference", "batch-job"])
def test_a_large_job_stays_away_from_its_proxy(operator):
    assert {"hundred-replicas", "stale-pods"} & moved(operator=operator) == {"stale-pods"}


def test_it_is_not_started_where_it_would_save_nothing():
    assert moved(workers=4) == set()
    assert moved(DISRUPTIVE) == set()
    assert moved({*ORDINARY, "leader-change"}, workers=8) == set()


def test_a_profile_must_allow_it(tmp_path):
    (profile := tmp_path / "one-copy.yaml").write_text("extends: reference\ninstall: {secondCluster: false}")
    assert moved()
    assert moved(operator=str(profile)) == set()


@pytest.mark.slow
@pytest.mark.cluster
def test_its_death_costs_only_its_cases(tmp_path):
    with started(tmp_path, *RUN, "--timeout-scale=2") as run:
        run.await_line("Starting a second cluster")
        run.await_line("PASS")
        os.kill(run.pids_of("kube-apiserver")[1], signal.SIGKILL)
        assert run.end() == 3, run.output
        assert run.leftovers() == []
    assert verdicts(run, ORDINARY) == {"pass"}
    assert verdicts(run, DISRUPTIVE) - {"pass"} == {"inconclusive"}
    assert "kube-apiserver was ended by SIGKILL" in run.output


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_signal_leaves_nothing_of_either_cluster(tmp_path, number):
    with started(tmp_path, *RUN) as run:
        run.await_line("Running ")
        assert len(run.pids_of("kube-apiserver")) == 2
        os.kill(run.process.pid, number)
        run.end()
        assert run.leftovers() == []
