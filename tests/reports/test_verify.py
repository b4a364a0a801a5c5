import shutil
import subprocess

import pytest

from conformance.cases.catalogue import all_cases
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.loading import load_profile
from conformance.rules.catalogue import RULES
from conformance.verify import specifications
from tests.reports.runs import ARCHIVES, FAILING, PASSING, RULE, Run


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.name)
def test_a_stored_run_keeps_verifying(cli, archive):
    """If this fails, a change has voided issued reports. See "Versions" in docs/certification.md."""
    status, output = cli("verify", archive)
    assert status == 0, output
    assert "reference is nonconformant, cannot certify" in output
    assert cli("verify", archive, "--certified")[0] == 1


def test_a_run_verifies_in_a_later_release_with_more_cases_and_rules(cli, run, monkeypatch):
    today = specifications.current_specification()
    new_case, new_rule = (
        specifications.RequiredCase(id="all-succeed[new]"),
        specifications.RequiredRule(id="new", level="core"),
    )
    later = today.model_copy(update={"cases": [*today.cases, new_case], "rules": [*today.rules, new_rule]})
    run.report["selection"].append("all-succeed[new]")
    run.rewrite()
    monkeypatch.setitem(RULES, "new", RULES[RULE])
    monkeypatch.setattr(specifications, "current_specification", lambda: later)
    monkeypatch.setattr("conformance.verify.inspection.suite_digest", lambda: "another")
    status, output = cli("verify", run.path)
    assert status == 1
    assert "all-succeed[new]: specification" in output
    assert f"{FAILING}: the report says" in output

    monkeypatch.setattr(specifications, "SPECIFICATION_VERSION", "99.0")
    status, output = cli("verify", run.path)
    assert status == 0, output


def test_a_rule_that_was_corrected_since_is_named_and_is_no_tampering(cli):
    """Specification 1.0 held every operator to the order of its conditions, and its profiles could not say so."""
    status, output = cli("verify", ARCHIVES[0].with_name("corrected") / "order-1.0.tar.xz")
    assert status == 0, output
    assert "created-comes-first and verdict-comes-last were corrected since" in output
    assert "today it is fail (conditions-keep-their-order" in output


def test_a_rule_keeps_the_level_and_the_feature_that_it_had(cli):
    """Under specification 2.0, timely work that failed broke the feature `deadline`."""
    status, output = cli("verify", ARCHIVES[0].with_name("corrected") / "timely-work-2.0.tar.xz")
    assert (status, "batch-job is nonconformant" in output) == (0, True), output


@pytest.mark.parametrize(("archive", "rule"), [(ARCHIVES[0], RULE), (ARCHIVES[-1], "created-comes-first")])
def test_no_other_difference_passes_for_a_correction(cli, tmp_path, archive, rule):
    forged = Run(tmp_path, archive)
    forged.case(FAILING)["violations"].append({**forged.case(FAILING)["violations"][0], "rule": "created-comes-first"})
    forged.case(FAILING)["violations"] = [
        v for v in forged.case(FAILING)["violations"] if rule != RULE or v["rule"] != RULE
    ]
    forged.save()
    status, output = cli("verify", forged.path)
    assert (status, f"{FAILING}: the report says" in output) == (1, True)


def test_every_recorded_rule_still_exists():
    for record in specifications.RECORDS.glob("*.json"):
        assert {
            rule.id for rule in specifications.Specification.model_validate_json(record.read_text()).rules
        } <= RULES.keys()


@pytest.mark.skipif(not shutil.which("sha256sum"), reason="needs coreutils")
def test_sha256sum_reads_the_digests(run):
    assert subprocess.run(["sha256sum", "--strict", "--quiet", "-c", "SHA256SUMS"], cwd=run.path).returncode == 0


def edit_verdict(run):
    run.case(FAILING).update(verdict="pass", violations=[])


def delete_history(run):
    run.history(FAILING).unlink()


def disown_history(run):
    delete_history(run)
    edit_verdict(run)
    del run.case(FAILING)["history"]


def cut_history(run):
    run.history(PASSING).write_text("".join(run.history(PASSING).read_text().splitlines(keepends=True)[:-1]))


def mangle_history(run):
    run.replace(run.case(PASSING)["history"], '"metadata"', '"other"')


def swap_history(run):
    edit_verdict(run)
    shutil.copy(run.history(PASSING), run.history(FAILING))


def point_outside(run):
    shutil.copy(run.history(PASSING), run.path.parent / "outside")
    run.history(PASSING).unlink()
    run.history(PASSING).symlink_to(run.path.parent / "outside")


def drop_case_but_keep_history(run):
    run.report["cases"].remove(run.case(FAILING))
    run.report["selection"].remove(FAILING)


def bend_profile(run):
    run.replace("profile.yaml", "failure: at-once", "failure: after-all-end")
    run.report["contract"]["terms"]["failure"] = "after-all-end"


def rename_kind(run):
    run.replace("profile.yaml", "kind: ReferenceJob", "kind: OtherJob")
    run.report["operator"]["kind"] = "OtherJob"


def unclaim_feature(run):
    run.replace("profile.yaml", "  api-faults:", "  child-collection:")


def exempt(run):
    header = run.history(FAILING).read_text().splitlines()[0]
    run.history(FAILING).write_text(f'{header}\n{{"type": "skip", "detail": "The job API has no support role."}}\n')
    run.case(FAILING).update(
        verdict="not-applicable", violations=[], advisories=[], reason="The job API has no support role."
    )


def move_to_kind(run):
    run.report["cluster"]["kind"] = "kind"
    run.report["command"] = run.report["command"].replace("embedded", "kind")


def hide_behind_an_own_rule(run):
    specified = {key: run.case(FAILING)[key] for key in ("verdict", "violations", "advisories")}
    run.case(FAILING).update(verdict="pass", violations=[], bySpecification=specified)


FORGERIES = {
    hide_behind_an_own_rule: "which no rule of the user's own could make of fail",
    exempt: f"{FAILING}: it is marked not-applicable, and nothing in the profile",
    move_to_kind: "its pods ran on the stand-in node",
    lambda run: run.report["cluster"].update(kind="kind"): "its command has --cluster embedded",
    lambda run: run.report["cluster"].update(kind="existing"): "where no operator is installed as 'process'",
    lambda run: run.replace(run.case(PASSING)["history"], '"quiet":2.0', '"quiet":0.2'): "watched for less time",
    lambda run: run.replace(
        run.case(PASSING)["history"], '"pods-ran",', ""
    ): "leaves pods-ran out of the case's premise",
    lambda run: run.report.update(relaxations=[]): "profile.yaml relaxes other keys",
    lambda run: run.case(PASSING).update(matched={}): "account of what the profile read",
    edit_verdict: f"{FAILING}: the report says pass",
    delete_history: f"{FAILING}: the verdict fail has no history",
    disown_history: f"{FAILING}: the verdict pass has no history",
    cut_history: f"{PASSING}: the report says pass, and its history gives inconclusive",
    mangle_history: f"{PASSING}: its history cannot be judged",
    swap_history: f"{FAILING}: its history is that of the core case {PASSING}",
    point_outside: f"{PASSING}: the verdict pass has no history",
    drop_case_but_keep_history: "belongs to no case of the report",
    bend_profile: "profile.yaml departs from the shipped profile",
    rename_kind: "the profile is for another kind of job",
    unclaim_feature: "it ran, although the profile does not claim api-faults",
    lambda run: run.drop(FAILING): f"{FAILING}: specification",
    lambda run: run.report.update(selection=[]): "worker-only[others-zero-failed]: specification",
    lambda run: run.report.update(result="conformant"): "has result 'conformant', and its cases and facts give",
    lambda run: run.report.update(certifies=True): "has certifies True",
    lambda run: run.report["cases"].append(run.case(PASSING)): f"{PASSING}: the report has it 2 times",
    lambda run: run.case(FAILING).update(level="extended"): "the report calls it extended, and it is core",
    lambda run: run.case(FAILING).update(known=True): "its mark as a known failure",
    lambda run: run.case(FAILING)["violations"][0].update(message="Harmless."): "the report's account of it",
    lambda run: run.case(FAILING).update(verdict="fine"): "report.json in",
    lambda run: (run.path / "profile.yaml").write_text("title: ["): "without profile.yaml",
    lambda run: (run.path / "badge.svg").unlink(): "badge.svg is not in SHA256SUMS",
    lambda run: run.replace("badge.svg", "nonconformant", "conformant"): "badge.svg is not what",
    lambda run: run.replace("report.html", "Nonconformant", "Conformant"): "report.html is not what",
    lambda run: run.replace("certification.yaml", "certifies: false", "certifies: true"): "`certifies` is not what",
    lambda run: run.replace("certification.yaml", "THIS RUN CANNOT", "This run can"): "certification.yaml is not what",
}


@pytest.mark.parametrize(("forge", "finding"), FORGERIES.items(), ids=FORGERIES.values())
def test_a_forgery_is_named_even_with_its_digests_made_right(cli, run, forge, finding):
    forge(run)
    run.save()
    status, output = cli("verify", run.path)
    assert status == 1
    assert finding in output


def test_an_edited_verdict_is_named_even_in_a_wholly_rewritten_run_of_another_build(cli, run):
    edit_verdict(run)
    run.rewrite(judge_again=False)
    run.report["suiteDigest"] = "another"
    run.save()
    status, output = cli("verify", run.path)
    assert (status, output.count("\n- "), FAILING in output) == (1, 0, True)


@pytest.mark.parametrize("name", ["report.json", "profile.yaml", "histories/all-succeed.one-worker.jsonl"])
def test_any_changed_byte_is_named(cli, tmp_path, name):
    run = Run(tmp_path)
    (run.path / name).write_text(run.text(name) + "\n")
    status, output = cli("verify", run.path)
    assert status == 1
    assert f"{name} was changed" in output


def test_a_run_without_digests_is_not_verified(cli, run):
    (run.path / "SHA256SUMS").unlink()
    assert cli("verify", run.path) == (
        1,
        f"- SHA256SUMS is missing or empty.\nNOT VERIFIED: {run.path} has 1 problem.\n",
    )


@pytest.mark.parametrize("newer", [{"schemaVersion": 2, "newKey": 1}, {"specificationVersion": "../9.0"}])
def test_a_run_of_a_later_release_asks_for_an_upgrade(cli, run, newer):
    run.report |= newer
    run.save()
    status, output = cli("verify", run.path)
    assert status == 2
    assert "Upgrade job-conformance" in output


def test_a_wrong_path_is_bad_input(cli, run):
    assert cli("verify", run.path / "nothing")[0] == 2
    status, output = cli("verify", run.path.parent)
    assert status == 2
    assert f"Did you mean {run.path}?" in output


@pytest.mark.parametrize(
    ("operator", "case", "excluded"),
    [
        ("batch-job", "support-fails[first]", True),
        ("batch-job", "counts-survive-completion[failed-cleanup-all]", True),
        ("mpijob", "one-worker-finishes-early[failed]", True),
        ("jaxjob", "two-outcomes-at-once[failure-first]", True),
        ("jaxjob", "other-shapes[all-succeed]", True),
        ("volcano-job", "retry-limit-is-just-met[in-place]", True),
        ("pytorchjob", "worker-only[others-zero-failed]", True),
        ("pytorchjob", "other-shapes[all-succeed]", False),
        ("tfjob", "worker-only[others-zero-failed]", False),
    ],
)
def test_what_a_profile_excludes_is_known_without_a_cluster(operator, case, excluded):
    (case,) = [each for each in all_cases() if each.info.id == case]
    assert bool(why_not_applicable(case.info, load_profile(operator))) is excluded
