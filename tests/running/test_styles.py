"""Correct operators of other styles pass, and their defects are caught. `make styles` runs the whole catalogue."""

import json
from contextlib import closing

import pytest

from conformance.cases.catalogue import all_cases
from conformance.kube.waiting import wait_until
from conformance.model.settings import Settings
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile, shipped_names
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.audit.fixtures import template
from tests.in_process import result_of

CASES = {case.info.id: case for case in all_cases()}
DEFECTS = defects_of(load_profile("reference"))
SAMPLE = [
    *("all-succeed[every-role]", "missing-data-file[last-worker]", "operator-restart-after-completion"),
    *("counts-survive-completion[failed-cleanup-all]", "suspended-mid-run[once]", "retry-beside-finished-worker"),
    *("retry-limit-is-exceeded[replace-limit-2]", "pods-stay-pending", "denial-is-explained", "ttl-passes[zero]"),
    "while-failing-unseen[suspended]",
]
# For each style, a defect in the part that it does otherwise.
CAUGHT = {
    "reference-early": ["running-left-true", "invalid-job-waits"],
    "reference-sorted": ["verdict-recomputed"],
    "reference-phase": ["scheduler-decides"],
    "reference-listed": ["counts-wiped"],
    "reference-whole-job": ["retry-limit-off-by-one"],
    "reference-polling": ["empty-role-succeeds"],
}
# `make mutants` has the defects of these.
SUBMITTING = ["all-succeed[every-role]", "suspended-mid-run[once-then-fails]", "live-pod-is-lost", "pods-stay-pending"]
STARTS_AND_ENDS = ["all-succeed[every-role]", "missing-data-file[last-worker]", "suspended-mid-run[once]"]
OWN_SAMPLES = {
    "reference-leader-first": [*STARTS_AND_ENDS, "live-pod-is-lost", "retry-beside-finished-worker"],
    "reference-patient": [
        *STARTS_AND_ENDS,
        *("live-pod-is-lost[worker-failed-by-node]", "retry-limit-is-exceeded[in-place-limit-0]"),
        *("retry-limit-is-exceeded[replace-limit-0]", "deadline-passes[pending]"),
    ],
    "reference-http": [
        *SUBMITTING,
        "work-api-is-unreachable",
        "work-is-stopped",
        "crash-heals[replace]",
        "retry-limit-is-exceeded[replace-limit-0]",
    ],
    "reference-added-container": [
        *STARTS_AND_ENDS,
        *("added-container-is-killed", "while-outlived[added-container-killed]", "job-is-stopped[while-running]"),
    ],
    "reference-submitter": [*SUBMITTING, "submitter-hangs", "submitter-is-lost"],
    "reference-driver": [*SUBMITTING, "support-fails[last]", "quota-denies-pods[some]", "crash-heals[replace]"],
}


def test_every_style_is_tested():
    assert {name for name in shipped_names() if name.startswith("reference-")} == {*CAUGHT, *OWN_SAMPLES}


@pytest.mark.cluster
@pytest.mark.parametrize("style", [*CAUGHT, *OWN_SAMPLES])
def test_a_correct_style_passes(command, tmp_path, style):
    sample = OWN_SAMPLES.get(style, SAMPLE)
    done = command("run", f"--operator={style}", "--cluster=embedded", "--strict", *(f"--case={c}" for c in sample))
    assert done.returncode == 0, done.stdout + done.stderr
    cases = json.loads((tmp_path / "results" / style / "report.json").read_text())["cases"]
    assert {case["verdict"] for case in cases} == {"pass"}


@pytest.fixture(scope="module")
def environment():
    with closing(Environment(make_plan(Settings("reference", "embedded")))) as started:
        started.start()
        yield started


@pytest.mark.parametrize(("style", "defect"), [(style, each) for style, names in CAUGHT.items() for each in names])
def test_a_defect_is_caught_in_another_style(environment, style, defect):
    environment.replace_operator(make_plan(Settings(style, "embedded", variables={"defect": defect})))
    assert DEFECTS[defect].rule in result_of(Coordinator(environment), CASES[DEFECTS[defect].case]).rules


def test_a_whole_job_restart_breaks_a_contract_that_promises_less(environment, tmp_path):
    (tmp_path / "mine.yaml").write_text("extends: reference-whole-job\ncontract: {retryRestarts: replica}")
    environment.replace_operator(make_plan(Settings(str(tmp_path / "mine.yaml"), "embedded")))
    assert (
        "finished-work-is-not-rerun" in result_of(Coordinator(environment), CASES["retry-beside-finished-worker"]).rules
    )


@pytest.mark.parametrize(("key", "rules"), [("all", ["success-needs-finished-work"]), ("main", [])])
def test_success_beside_a_failed_container_needs_the_contracts_word(environment, tmp_path, key, rules):
    (tmp_path / "mine.yaml").write_text(
        f"extends: reference\nfeatures: {{main-container-decides: null}}\ncontract: {{decidingContainers: {key}}}"
    )
    environment.replace_operator(make_plan(Settings(str(tmp_path / "mine.yaml"), "embedded")))
    assert result_of(Coordinator(environment), CASES["second-container-fails"]).rules[:1] == rules


def test_a_style_that_names_things_after_a_pods_owner_survives_an_orphan(environment):
    environment.replace_operator(make_plan(Settings("reference-http", "embedded")))
    api, group = environment.cluster.api, "reference.job-conformance.test"
    labels = {"job-name": "gone", "role": "Worker", "index": "0", "attempt": "0"}
    metadata = {"name": "orphan", "labels": {f"{group}/{key}": value for key, value in labels.items()}}
    pods = f"/api/v1/namespaces/{environment.new_job_client().new_namespace()}/pods"
    api.create(pods, template("main") | {"metadata": metadata | {"finalizers": [f"{group}/uncounted"]}})

    def is_released():
        return "finalizers" not in api.get(f"{pods}/orphan")["metadata"]

    wait_until(lambda: is_released() or environment.operator.incidents(), 60, "the operator to release the pod")
    assert is_released()
