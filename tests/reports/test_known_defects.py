"""`make conformance` excuses the defects that the cluster's Kubernetes release is known to have, and no others."""

import subprocess

import pytest

from conformance.assets import MANIFESTS
from conformance.cases.catalogue import all_cases
from conformance.model.results import CaseResult
from conformance.reports.known_defects import failures_by_defects, known_defects
from conformance.reports.known_failures import marked

DEADLINE = ("two-features[suspend-deadline]", "failure-needs-a-cause")
STUCK = ("suspended-mid-run[once]", "resumption-is-reported")


def is_excused(case, *rules, on, profile="batch-job"):
    violations = [{"rule": rule, "level": "core", "message": "", "entry": 1} for rule in rules]
    result = CaseResult(
        id=case, level="extended", family="", summary="", seconds=0, verdict="fail", violations=violations
    )
    return marked(result, failures_by_defects(profile, on)).known


@pytest.mark.parametrize(
    ("failure", "having", "others"),
    [
        (DEADLINE, "v1.22.0 v1.34.3 v1.35.12+k3s1", "v1.21.14 v1.36.0 v1.100.0 unknown"),
        (STUCK, "v1.32.0 v1.32.9 v1.33.5-eks-113cf36 v1.34.1", "v1.31.14 v1.32.10 v1.33.6 v1.33.12 v1.34.2 v1.35.0"),
    ],
)
def test_a_defect_is_excused_only_on_the_releases_that_have_it(failure, having, others):
    assert [each for each in f"{having} {others}".split() if is_excused(*failure, on=each)] == having.split()


def test_another_rule_case_or_operator_is_not_excused():
    assert not is_excused(*DEADLINE, "counts-are-kept", on="v1.33.4")
    assert not is_excused("two-features[deadline-ttl]", DEADLINE[1], on="v1.33.4")
    assert not is_excused(*DEADLINE, on="v1.33.4", profile="jobset")


def test_each_listed_case_exists():
    for defect in known_defects():
        assert bool(defect.kubernetes) == bool(defect.failing_cases)
        assert set(defect.failing_cases) <= {case.info.id for case in all_cases()}


@pytest.mark.cluster
def test_make_conformance_names_the_defect_and_exits_0_beside_a_users_own_list(cli, command, tmp_path):
    (tmp_path / "mine.txt").write_text("longest-name")
    options = [f"--case={DEADLINE[0]}", "--case=longest-name", f"--out={tmp_path / 'out'}"]
    arguments = " ".join(f"'{each}'" for each in [*options, f"--known-failures={tmp_path / 'mine.txt'}"])
    make = ["make", "-o", ".venv/.ready", "conformance", "OPERATOR=batch-job", "CLUSTER=embedded", f"ARGS={arguments}"]
    done = subprocess.run(make, cwd=MANIFESTS.parent, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "NONCONFORMANT (1 pass, 1 fail; 1 known failure)" in done.stdout
    assert "Known failure: longest-name now passes" in done.stdout
    for text in (done.stdout, *((tmp_path / "out" / name).read_text() for name in ("summary.md", "report.html"))):
        assert "suspended for longer than its deadline fails as it is resumed" in text
    assert cli("verify", tmp_path / "out")[0] == 0
    assert command("run", "--operator=batch-job", "--cluster=embedded", *options).returncode == 1
