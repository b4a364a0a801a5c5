"""The sampling and the bookkeeping of `make mutation`. No cluster runs."""

import ast
import shutil
from collections import Counter

import pytest
import yaml

from conformance.profiles.loading import shipped_names
from tools.mutation.planted import planted_cases
from tools.mutation.results import EQUIVALENT, Results, equivalent_keys, summary
from tools.mutation.sampling import PROFILES, SOURCE, Mutant, apply, sample
from tools.mutation.search import SIMPLEST_CASE, Ending, Search

PROGRAM = """\
class Job:
    def is_done(self, left: int | None) -> bool | None:
        if left is None:
            return False
        return left <= 0

    @property
    def limit(self):
        return {**self.limits}["retries"] + 1
"""
CASES = [f"case-{number}" for number in range(100)]
MUTANTS = [Mutant("job.py", f"f{number}", number, ("a\n",), ("b\n",)) for number in range(8)]


@pytest.fixture
def source(tmp_path):
    (tmp_path / "job.py").write_text(PROGRAM)
    return tmp_path


def test_a_seed_repeats_its_sample_when_lines_move(source):
    first = sample(1, 9, source)
    (source / "job.py").write_text(f"import os\n\n\n{PROGRAM}")
    assert [(each.key, each.start + 3) for each in first] == [(each.key, each.start) for each in sample(1, 9, source)]
    assert [each.key for each in first] != [each.key for each in sample(2, 9, source)]


@pytest.mark.parametrize("seed", range(4))
def test_a_sample_spares_types_and_can_be_combined(source, seed):
    mutants = sample(seed, 9, source)
    assert Counter(each.function for each in mutants) == {"Job.is_done": 3, "Job.limit": 2}
    apply(mutants, source)
    changed = (source / "job.py").read_text()
    assert ast.parse(changed)
    assert set(PROGRAM.splitlines()) & set(changed.splitlines()) - {""} == {
        *PROGRAM.splitlines()[:2],
        "    def limit(self):",
    }


def test_what_only_starts_the_program_is_spared(tmp_path):
    shutil.copy(SOURCE / "__main__.py", tmp_path)
    assert sample(1, 5, tmp_path) == []


def test_the_code_of_each_style_is_run_with_its_profile():
    assert set(PROFILES.values()) == {name for name in shipped_names() if name.startswith("reference-")}
    classes = [each.name for each in ast.parse((SOURCE / "styles.py").read_text()).body if type(each) is ast.ClassDef]
    assert "reference" not in {Mutant("styles.py", f"{name}.method", 0, (), ()).profile for name in classes}


def test_each_equivalent_mutant_has_a_reason_and_is_still_in_the_source():
    entries = yaml.safe_load(EQUIVALENT.read_text())
    assert len(equivalent_keys()) == len(entries)
    for entry in entries:
        assert entry["reason"]
        assert " ".join(entry["before"].split()) in " ".join((SOURCE / entry["file"]).read_text().split())


def settle(path, ending_of):
    """With a stand-in for the suite, which stops at its first failure. Gives the results, and each run."""
    results, runs = Results(path), []

    def run(_profile, mutants, cases):
        runs.append((list(mutants), list(cases)))
        endings = {}
        for case in cases:
            endings[case] = Ending(ending_of({MUTANTS.index(each) for each in mutants}, case) or "pass")
            if endings[case].how in ("fail", "crash"):
                break
        return endings

    Search(run, lambda _: CASES, lambda where: Counter([] if where else ["case-50"]), results).settle(MUTANTS, 1)
    return results, runs


def ending_of(present, case):
    if 0 in present:
        return "crash"
    if case == "case-70":  # it accuses the unchanged operator too
        return "fail"
    if 3 in present and case == "case-90":
        return "inconclusive"
    guilty = {"case-5": {1}, "case-80": {4, 5}, "case-90": {2}}.get(case)
    return "fail" if guilty and guilty <= present else None


def test_a_mutant_is_caught_only_by_a_failure_of_its_own(tmp_path):
    results, _ = settle(tmp_path / "results.jsonl", ending_of)
    assert [results.state(each) for each in MUTANTS] == ["crashed", "caught", "caught", *["survived"] * 5]
    text = summary(MUTANTS, results, {MUTANTS[7].key})
    assert text.endswith("Caught 2 of 6 (33%).\nOf 8 mutants: caught 2, gaps 4, equivalent 1, crashed 1.")
    assert [each for each in MUTANTS if each.diff in text] == MUTANTS[3:7]


def test_a_mutant_that_another_hides_is_caught_once_that_one_is(tmp_path):
    def ending_of(present, case):
        return (case == "case-90" and 1 in present) or (case == "case-80" and 2 in present and 1 not in present)

    results, _ = settle(tmp_path / "results.jsonl", lambda *run: ending_of(*run) and "fail")
    assert [results.state(each) for each in MUTANTS[:3]] == ["survived", "caught", "caught"]


def test_mutants_that_fail_only_together_go_on_apart(tmp_path):
    results, runs = settle(tmp_path / "results.jsonl", lambda present, _: {0, 7} <= present and "fail")
    assert {results.state(each) for each in MUTANTS} == {"survived"}
    assert sum(mutants == MUTANTS for mutants, _ in runs) == 1


def test_the_cases_that_caught_others_come_first(tmp_path):
    _, runs = settle(tmp_path / "results.jsonl", ending_of)
    assert runs[0][1][0] == "case-50"
    assert next(cases for mutants, cases in runs if mutants == [MUTANTS[2]])[:2] == ["case-5", "case-50"]


def test_a_planted_defect_suggests_its_case_for_the_method_that_it_overrides():
    assert set(planted_cases("Accountant.fatal_replicas")) == {"support-fails[last]"}


@pytest.mark.parametrize(("passing", "state"), [((), "crashed"), ((SIMPLEST_CASE,), "survived")])
def test_a_mutant_that_leaves_cases_inconclusive_is_not_caught_and_hides_no_other(tmp_path, passing, state):
    results, runs = settle(
        tmp_path / "results.jsonl", lambda present, case: 0 in present and case not in passing and "inconclusive"
    )
    assert results.state(MUTANTS[0]) == state
    assert {len(mutants) for mutants, _ in runs if MUTANTS[0] in mutants} == {1}


def test_survivors_share_one_run_of_the_catalogue(tmp_path):
    _, runs = settle(tmp_path / "results.jsonl", lambda *_: None)
    together = runs[len(MUTANTS) :]
    assert all(mutants == MUTANTS for mutants, _ in together)
    assert sorted(case for _, cases in together for case in cases) == sorted(CASES)


def test_a_run_goes_on_from_its_file(tmp_path):
    earlier = Results(tmp_path / "results.jsonl")
    for mutant in MUTANTS[:7]:
        earlier.note(mutant, "caught", "case-1")
    assert "No figure yet: 1 of 8" in summary(MUTANTS, earlier, ())
    results, runs = settle(tmp_path / "results.jsonl", lambda *_: None)
    assert {mutant for mutants, _ in runs for mutant in mutants} == {MUTANTS[7]}
    assert "Caught 7 of 8" in summary(MUTANTS, results, ())
