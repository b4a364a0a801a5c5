import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import pytest

from conformance.assets import IMAGES
from conformance.profiles.defects import defects_of
from conformance.profiles.loading import load_profile
from conformance.rules.families.tasks import family
from conformance.tasks.layer import prepare_task_layer
from tests.tasks.running import (
    CONTROL,
    QUEUE,
    TASK_CASES,
    judge_case,
    judge_in,
    write_profile,
)

RULES = {rule.id for rule in family.rules}
DEFECTS = {name: defect for name, defect in defects_of(load_profile("reference")).items() if defect.rule in RULES}


def queue_with(defect, folder):
    return write_profile(folder, command=[*QUEUE["command"], f"--defect={defect}"], env=QUEUE["env"])


@pytest.mark.parametrize("case", TASK_CASES)
def test_the_reference_passes(reference_environment, case):
    judgement = judge_in(reference_environment, case)
    assert judgement.verdict == "pass", judgement


def test_every_rule_has_a_defect():
    assert {defect.rule for defect in DEFECTS.values()} == RULES


@pytest.mark.parametrize("name", DEFECTS)
def test_a_defect_breaks_its_rule_and_passes_the_control(tmp_path, name):
    profile, defect = queue_with(name, tmp_path), DEFECTS[name]
    assert defect.rule in {violation.rule for violation in judge_case(profile, defect.case).violations}
    assert judge_case(profile, CONTROL).verdict == "pass"


def test_a_defect_of_the_operator_leaves_the_queue_correct(tmp_path):
    assert judge_case(queue_with("scheduler-decides", tmp_path), "failed-batch-mid-task[middle]").verdict == "pass"


def test_the_operator_accepts_the_defects_of_the_queue():
    arguments = [sys.executable, "-Bm", "reference_operator", *(f"--defect={name}" for name in DEFECTS), "--help"]
    assert subprocess.run(arguments, cwd=IMAGES / "reference-operator", capture_output=True).returncode == 0


def test_an_existing_cluster_is_told_why_the_cases_do_not_apply(reference_environment, monkeypatch):
    existing = SimpleNamespace(access=replace(reference_environment.cluster.access, kind="existing"))
    layer = prepare_task_layer(reference_environment.plan.profile, existing, print)
    monkeypatch.setattr(reference_environment, "tasks", layer)
    judgement = judge_in(reference_environment, CONTROL)
    assert judgement.verdict == "not-applicable"
    assert "not the existing cluster" in judgement.reason
