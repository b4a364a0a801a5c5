import json
from dataclasses import fields

import pytest

from conformance.cases.catalogue import all_cases, select
from conformance.cli import main
from conformance.errors import UsageError
from conformance.model.results import CaseResult, KnownFailure, Report
from conformance.model.settings import Settings, flag_for
from conformance.reports.known_failures import marked, no_longer_failing, read_known_failures
from conformance.reports.run_result import exit_status
from conformance.verify.stored_run import open_run
from tests.reports.runs import ARCHIVES, FAILING, FINDING, PASSING, RULE, Run

IDS = [case.info.id for case in all_cases()]


@pytest.fixture
def changed(tmp_path):
    def change(**values):
        other = Run(tmp_path / "other run")
        other.case(FAILING).update(values)
        other.save()
        return other.path

    return change


def test_diff_tells_regressions_from_fixes(cli, run, changed):
    mended = changed(verdict="pass", violations=[])
    status, output = cli("diff", mended, run.path)
    assert status == 1
    assert output.startswith(f"Regressions:\n- {FINDING} is new, in {FAILING}\n")
    status, output = cli("diff", run.path, mended)
    assert status == 0
    assert output.startswith(f"Fixes:\n- {FINDING} is gone from {FAILING}\n")
    assert cli("diff", run.path, run.path, "--json") == (0, "[]\n")


def test_a_new_rule_in_a_failing_case_is_a_regression(cli, run, changed):
    violations = run.case(FAILING)["violations"]
    worse = changed(violations=[*violations, {**violations[0], "rule": "counts-are-kept"}])
    status, output = cli("diff", run.path, worse, "--json")
    assert (status, [(d["trend"], d["rules"]) for d in json.loads(output)]) == (
        1,
        [("regression", ["counts-are-kept"])],
    )


@pytest.mark.parametrize("verdict", ["inconclusive", "not-applicable"])
def test_a_failure_that_is_no_longer_seen_is_no_fix(capsys, run, changed, verdict):
    status = main(["diff", str(run.path), str(changed(verdict=verdict, violations=[])), "--json"])
    assert [each["trend"] for each in json.loads(capsys.readouterr().out)] == ["other"]
    assert status == (3 if verdict == "inconclusive" else 0)


@pytest.mark.parametrize("verdict", ["inconclusive", "not-applicable", None])
def test_a_finding_is_not_new_where_the_first_run_did_not_judge_its_case(cli, run, tmp_path, verdict):
    first = Run(tmp_path / "first")
    first.case(FAILING).update(verdict=verdict, violations=[])
    if verdict is None:
        first.drop(FAILING)
        first.report["selection"] = [PASSING]
    first.save()
    status, output = cli("diff", first.path, run.path)
    assert (status, "is new" in output, "0 regressions" in output) == (3, False, True), output
    assert f"{FAILING}: {verdict or 'not run'} -> fail {FINDING}" in output


def test_a_finding_is_neither_gone_nor_new_while_one_of_its_cases_is_not_judged(cli, run, changed):
    other = changed(verdict="inconclusive", violations=[])
    run.case(PASSING).update(verdict="fail", violations=run.case(FAILING)["violations"])
    run.save()
    assert (
        f"{FINDING} no longer shows in {PASSING}. The second run did not judge {FAILING}"
        in (cli("diff", run.path, other)[1])
    )
    assert f"{FINDING} now shows in {PASSING}. The first run did not judge {FAILING}" in cli("diff", other, run.path)[1]


def test_a_rule_that_only_changed_its_level_is_neither_new_nor_gone(cli, run, changed):
    lenient = changed(verdict="pass", violations=[], advisories=run.case(FAILING)["violations"])
    for pair in ((lenient, run.path), (run.path, lenient)):
        status, output = cli("diff", *pair)
        assert (status, "0 regressions, 0 fixes, 1 other change" in output) == (0, True), output


def test_a_rule_that_the_other_run_lacked_is_neither_new_nor_gone(cli, run, changed):
    mended = changed(verdict="pass", violations=[])
    run.case(FAILING)["violations"] = [{"rule": "my-rule", "level": "own", "message": "No.", "entry": 1}]
    run.report["command"] += " --own mine.py"
    run.save()
    for pair, expected in (((mended, run.path), 3), ((run.path, mended), 0)):
        status, output = cli("diff", *pair)
        assert (status, "0 regressions, 0 fixes, 1 other change" in output) == (expected, True), output


def test_diff_does_not_pass_a_run_that_judged_nothing(cli, run, tmp_path):
    empty = Run(tmp_path / "empty")
    for case in empty.report["cases"]:
        case.update(verdict="inconclusive", violations=[])
    empty.save()
    status, output = cli("diff", run.path, empty.path)
    assert (status, "judged no case" in output) == (2, True)


@pytest.mark.parametrize(
    ("forge", "result"), [(lambda run: None, "❌ nonconformant"), (lambda run: run.drop(FAILING), "❓ inconclusive")]
)
def test_the_matrix_shows_the_result_that_the_cases_give(cli, run, tmp_path, forge, result):
    forge(run)
    run.report.update(result="conformant", certifies=True)
    run.save()
    status, output = cli("matrix", run.path, "--out", tmp_path)
    assert (status, "says conformant. Its cases give" in output) == (0, True)
    assert f"| {result}, cannot certify |" in (tmp_path / "matrix.md").read_text().replace("\\", "")


def test_the_matrix_replaces_its_own_files_and_no_others(cli, run, tmp_path):
    assert [cli("matrix", run.path, "--out", tmp_path)[0] for _ in range(2)] == [0, 0]
    (tmp_path / "matrix.md").write_text("My support matrix")
    assert cli("matrix", run.path, "--out", tmp_path)[0] == 2
    assert (tmp_path / "matrix.md").read_text() == "My support matrix"


@pytest.mark.parametrize("name", ["matrix.md", "matrix.html"])
def test_an_edited_matrix_stays(cli, run, tmp_path, name):
    assert cli("matrix", run.path, "--out", tmp_path)[0] == 0
    (tmp_path / name).write_text(edited := (tmp_path / name).read_text() + "My notes")
    status, output = cli("matrix", run.path, "--out", tmp_path)
    assert (status, name in output, (tmp_path / name).read_text()) == (2, True, edited)


@pytest.fixture
def shards(tmp_path):
    """One passing case each."""
    cases = [PASSING, "operator-restart-after-completion[failed]"]
    made = [Run(tmp_path / name) for name in ("one", "two")]
    for number, (shard, kept) in enumerate(zip(made, cases, strict=True), 1):
        for case in [case["id"] for case in shard.report["cases"] if case["id"] != kept]:
            shard.drop(case)
        shard.report |= {"selection": cases, "shard": {"number": number, "of": 2}}
    return made


def test_one_hasty_shard_keeps_the_merged_run_from_passing(cli, shards, tmp_path):
    shards[1].report["command"] = shards[1].report["command"].replace("--timeout-scale 2.0", "--timeout-scale 0.5")
    status, output = cli("merge", *(shard.rewrite().path for shard in shards), "--out", tmp_path / "whole")
    assert (status, "INCONCLUSIVE (2 pass)" in output, "less time than the specification" in output) == (0, True, True)
    assert cli("diff", shards[0].path, tmp_path / "whole")[0] == 3


def test_shards_must_share_every_option_that_can_change_what_they_find(cli, shards, tmp_path):
    compared_otherwise = {"operator", "variables", "kubernetes", "known_failures", "shard"}
    free = {"context", "timeout_scale"}
    first, second = (shard.rewrite() for shard in shards)
    command = second.report["command"]
    for field in (each for each in fields(Settings) if each.name not in compared_otherwise):
        flag = flag_for(field.name)
        second.report["command"] = f"{command} {flag}" + ("" if field.default is False else " 7")
        status, output = cli("merge", first.path, second.rewrite().path, "--out", tmp_path / "whole")
        assert (status, f"differ in {flag}:" in output) == ((0, False) if field.name in free else (2, True)), flag


def test_a_merged_failure_verifies_where_the_shards_commands_differ(cli, tmp_path):
    shards = [Run(tmp_path / name) for name in ("one", "two")]
    for number, (shard, kept) in enumerate(zip(shards, [PASSING, FAILING], strict=True), 1):
        for case in [case["id"] for case in shard.report["cases"] if case["id"] != kept]:
            shard.drop(case)
        shard.report |= {"selection": [PASSING, FAILING], "shard": {"number": number, "of": 2}}
    shards[1].report["command"] = shards[1].report["command"].replace("--timeout-scale 2.0", "--timeout-scale 3.0")
    assert cli("merge", *(shard.rewrite().path for shard in shards), "--out", tmp_path / "whole")[0] == 0
    status, output = cli("verify", tmp_path / "whole")
    assert status == 0, output


def test_a_merge_that_cannot_write_leaves_the_earlier_one(cli, shards, tmp_path):
    arguments = ("merge", *(shard.rewrite().path for shard in shards), "--out", tmp_path / "whole")
    assert cli(*arguments)[0] == 0
    for folder in ("whole", "whole/unfinished"):
        (tmp_path / folder / ".report.html.part").mkdir(parents=True)
    assert cli(*arguments)[0] == 3
    assert cli("verify", tmp_path / "whole")[0] == 0


def test_merge_replaces_no_file_of_the_users(cli, shards, tmp_path):
    (tmp_path / "summary.md").write_text("mine")
    assert cli("merge", *(shard.rewrite().path for shard in shards), "--out", tmp_path)[0] == 2
    assert ((tmp_path / "summary.md").read_text(), (tmp_path / "report.json").exists()) == ("mine", False)


def test_the_matrix_has_a_column_for_each_run_and_links_to_its_page(cli, run, changed, tmp_path):
    other = changed(verdict="pass", violations=[])
    assert cli("matrix", run.path, other, tmp_path / "matrix.md", "--out", tmp_path / "matrix")[0] == 0
    rows = (tmp_path / "matrix/matrix.md").read_text().replace("\\", "").splitlines()
    assert rows.index(f"| {FAILING} | core | ❌ | ✅ |") < rows.index(f"| {PASSING} | core | ✅ | ✅ |")
    assert any(row.startswith(f"| {RULE}") and row.endswith("| 1 case | held |") for row in rows)
    page = (tmp_path / "matrix/matrix.html").read_text()
    assert 'href="../other%20run/report.html#all-succeed%5Bone-worker%5D"' in page
    assert "(other run)" in page


def test_the_matrix_tells_runs_apart_whose_folders_have_one_name(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("before/run", "after/run"):
        Run(tmp_path / name)
    assert cli("matrix", "before/run", "after/run")[0] == 0
    labels = "| reference on Kubernetes v1.34.3 (before/run) | reference on Kubernetes v1.34.3 (after/run) |"
    assert labels in (tmp_path / "results/matrix.md").read_text()


def advised(run):
    run.case(FAILING).update(verdict="pass", violations=[], advisories=run.case(FAILING)["violations"])


def passed(run):
    run.case(FAILING).update(verdict="pass", violations=[])


def in_doubt(run):
    run.case(FAILING).update(verdict="inconclusive", violations=[])


@pytest.mark.parametrize(
    ("stored", "change", "cell"),
    [
        (ARCHIVES[-1], advised, "broken otherwise"),
        (ARCHIVES[-1], in_doubt, "held in other cases"),
        (ARCHIVES[0], passed, "not recorded"),
        (ARCHIVES[0], in_doubt, "not tested"),
    ],
)
def test_the_matrix_says_held_only_where_a_findings_own_case_shows_it(cli, run, tmp_path, stored, change, cell):
    change(other := Run(tmp_path / "other", stored))
    other.save()
    assert cli("matrix", run.path, other.path, "--out", tmp_path)[0] == 0
    text = (tmp_path / "matrix.md").read_text()
    assert (f"| 1 case | {cell} |" in text, f"*{cell}*: " in text) == (True, True)


def test_the_matrix_passes_over_explore_and_replay_but_not_over_a_run_that_lost_its_report(cli, run, tmp_path):
    for file in ("explored/findings.json", "replayed/histories/try-1.jsonl", "broken/histories/all-succeed.jsonl"):
        (tmp_path / file).parent.mkdir(parents=True)
        (tmp_path / file).touch()
    arguments = ("matrix", "--out", tmp_path / "matrix", run.path, tmp_path / "explored", tmp_path / "replayed")
    assert cli(*arguments)[0] == 0
    assert f"| {PASSING} | core | ✅ |" in (tmp_path / "matrix/matrix.md").read_text().replace("\\", "").splitlines()
    status, output = cli(*arguments, tmp_path / "broken")
    assert (status, "broken holds no report.json" in output) == (2, True)


def with_known(run, *lines):
    entries = [KnownFailure(case=line.split()[0], rules=line.split()[1:]) for line in lines]
    report = Report.model_validate(run.report)
    return report.model_copy(update={"known_failures": entries, "cases": [marked(c, entries) for c in report.cases]})


def test_only_a_listed_failure_is_excused(run):
    rules = " ".join(violation["rule"] for violation in run.case(FAILING)["violations"])
    for line in (FAILING, "scheduler-exits-early", f"{FAILING} {rules}", f"* {rules}"):
        assert exit_status(with_known(run, line)) == 0, line
    for line in (PASSING, "scheduler-exits-early[workers-succeed]", f"{FAILING} counts-are-kept", "* counts-are-kept"):
        assert exit_status(with_known(run, line)) == 1, line


def test_what_no_longer_fails_is_reported_if_the_run_could_have_seen_it(run):
    report = with_known(run, "all-succeed", f"{FAILING} {RULE} counts-are-kept", "worker-only", "* exits-are-counted")
    seen = [f"{PASSING} now passes", f"{FAILING} no longer breaks counts-are-kept"]
    assert no_longer_failing(report) == seen
    whole = report.model_copy(update={"selection": []})
    assert no_longer_failing(whole) == [*seen, "the operator no longer breaks exits-are-counted"]


def test_a_known_finding_covers_what_follows_from_it_and_nothing_else(run, tmp_path):
    (tmp_path / "known").write_text(f"finding {RULE}")
    entries, case = read_known_failures(tmp_path / "known", IDS), CaseResult.model_validate(run.case(FAILING))
    first = case.violations[0]
    for entry, is_known in ((first.entry + 1, True), (first.entry - 1, False)):
        other = first.model_copy(update={"rule": "counts-are-kept", "entry": entry})
        assert marked(case.model_copy(update={"violations": [first, other]}), entries).known is is_known


@pytest.mark.parametrize("line", [f"finding {RULE}", FAILING])
def test_a_race_is_no_change_and_earns_no_advice(cli, run, changed, tmp_path, line):
    (tmp_path / "known").write_text(f"{line} intermittent")
    entries = read_known_failures(tmp_path / "known", IDS)
    lucky = changed(verdict="pass", violations=[])
    run.report["knownFailures"] = [entry.to_json() for entry in entries]
    run.save()
    assert cli("diff", lucky, run.path, "--json") == cli("diff", run.path, lucky, "--json")
    assert cli("diff", lucky, run.path)[0] == 0
    whole = open_run(lucky).report().model_copy(update={"selection": [], "known_failures": entries})
    assert no_longer_failing(whole) == []
    steady = [entry.model_copy(update={"intermittent": False}) for entry in entries]
    assert no_longer_failing(whole.model_copy(update={"known_failures": steady}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_list_reads_as_people_save_it(tmp_path, encoding):
    text = f'---\r\n# old bugs\r\n\r\n- "{PASSING}"  # see the tracker\r\n{FAILING}:\t{RULE}, counts-are-kept'
    (tmp_path / "known").write_bytes(text.encode(encoding))
    entries = read_known_failures(tmp_path / "known", IDS)
    assert list(map(str, entries)) == [PASSING, f"{FAILING} {RULE} counts-are-kept"]


@pytest.mark.parametrize(
    ("line", "error"),
    [
        ("all-suceed", "Did you mean 'all-succeed'"),
        ("all-succeed flaky", "unknown rule"),
        ("*", "Name the rules"),
        (f"finding {RULE}/", "Copy a line of failures.txt"),
        ("finding sucess-needs-finished-work/any", f"Did you mean '{RULE}'"),
        (f"all-succeed {RULE}/any", "Begin its line with `finding`"),
        ("finding intermittent", "Name the rules"),
    ],
)
def test_a_mistake_in_the_list_is_refused_before_anything_starts(cli, tmp_path, line, error):
    (tmp_path / "known").write_text(f"# comment\n{line}\n")
    options = ["--operator=reference", "--cluster=embedded", "--out", tmp_path / "out"]
    status, output = cli("run", *options, "--known-failures", tmp_path / "known")
    assert (status, "line 2" in output, error in output, (tmp_path / "out").exists()) == (2, True, True, False)


def test_a_run_does_not_overwrite_its_own_list(cli, run):
    (run.path / ".job-conformance-files").write_text('"failures.txt"\n')
    options = ["--operator=reference", "--cluster=embedded", "--out", run.path]
    status, output = cli("run", *options, "--known-failures", run.path / "failures.txt")
    assert (status, "a copy of it" in output) == (2, True)


@pytest.mark.parametrize("count", [1, 2, 7])
def test_shards_share_out_every_case_once_and_evenly(count):
    shards = [select(Settings(operator="any", shard=f"{number + 1}/{count}")) for number in range(count)]
    assert sorted(info.id for shard in shards for info in shard) == sorted(IDS)
    assert max(map(len, shards)) - min(map(len, shards)) <= 1


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1", "a/b", "1/0", "", "2/2"])
def test_a_bad_or_empty_shard_is_refused(shard):
    with pytest.raises(UsageError, match="--shard"):
        select(Settings(operator="any", cases=(PASSING,), shard=shard))


@pytest.mark.parametrize(
    ("change", "refusal"),
    [
        (lambda report: report["cluster"].update(kubernetes="v1.1.1"), "differ in the Kubernetes version"),
        (lambda report: report["operator"]["overrides"].update(defect="none"), "differ in --set"),
        (lambda report: report.update(shard=None), "is not a shard"),
    ],
)
def test_shards_of_different_runs_do_not_merge(cli, tmp_path, change, refusal):
    shards = [Run(tmp_path / name) for name in ("one", "two")]
    for number, shard in enumerate(shards, 1):
        shard.report["shard"] = {"number": number, "of": 2}
    change(shards[1].report)
    status, output = cli("merge", *(shard.rewrite().path for shard in shards), "--out", tmp_path / "whole")
    assert (status, refusal in output) == (2, True), output
