"""No command replaces a file that a run did not write."""

import json
from contextlib import closing

import pytest

from conformance.assets import MANIFESTS
from conformance.cases.catalogue import all_cases
from conformance.errors import SetupError, UsageError
from conformance.model.settings import Settings
from conformance.reports.digests import digest, sums_text
from conformance.reports.folder import OutputFolder
from conformance.reports.run_record import RunRecord
from conformance.session.plan import make_plan

HERE = ("--operator=reference", "--cluster=embedded", "--out=.")
SCENARIO = MANIFESTS.parent / "docs/scenarios/uncounted-failure.yaml"


@pytest.mark.parametrize(
    ("verb", "name"),
    [
        *((["run"], name) for name in ("profile.yaml", "summary.md", "junit.xml", "histories/longest-name.jsonl")),
        (["explore"], "findings.json"),
        (["explore"], "scenarios/1-reaches-a-verdict.yaml"),
        (["replay", SCENARIO], "histories/try-2.jsonl"),
    ],
)
def test_a_users_file_in_the_way_stops_the_command_before_it_starts(cli, tmp_path, monkeypatch, verb, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    status, output = cli(*verb, *HERE)
    assert (status, name in output, "Starting" in output) == (2, True, False)
    assert (tmp_path / name).read_text() == "mine"


def write(path, patterns=("*.md",), **files):
    with closing(OutputFolder(path)) as folder:
        folder.open(patterns)
        for name, text in files.items():
            folder.write(f"{name}.md", text)
        folder.replace_earlier()


def test_a_run_removes_an_earlier_runs_files_unless_they_were_changed(tmp_path):
    write(tmp_path, first="1", second="2")
    write(tmp_path, first="again", third="3")
    assert sorted(path.name for path in tmp_path.glob("[!.]*")) == ["first.md", "third.md"]
    (tmp_path / "first.md").write_text("my notes")
    with pytest.raises(UsageError, match="changed since"):
        write(tmp_path)
    assert [(tmp_path / name).read_text() for name in ("first.md", "third.md")] == ["my notes", "3"]
    with pytest.raises(SetupError, match="changed meanwhile"):
        write(tmp_path, patterns=[], first="unforeseen")
    assert (tmp_path / "first.md").read_text() == "my notes"


def test_a_ledger_of_names_alone_is_checked_against_the_digests(tmp_path):
    (tmp_path / "SHA256SUMS").write_text(sums_text({"kept.md": digest(b"old"), "stale.md": digest(b"old")}))
    (tmp_path / ".job-conformance-files").write_text('"kept.md"\n"stale.md"\n"SHA256SUMS"\n')
    (tmp_path / "stale.md").write_text("old")
    (tmp_path / "kept.md").write_text("edited")
    write(tmp_path, patterns=["stale.md", "SHA256SUMS"])
    assert [path.name for path in tmp_path.glob("[!.]*")] == ["kept.md"]


def test_a_second_run_in_one_folder_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with closing(OutputFolder(tmp_path)) as first:
        first.open([])
        first.write("summary.md", "the first run's")
        status, output = cli("run", *HERE)
    assert (status, "Another run is writing" in output) == (2, True)
    assert (tmp_path / "summary.md").read_text() == "the first run's"


@pytest.mark.parametrize("listed", ["", "findings.json", "histories/try-1.jsonl"])
def test_a_ledger_without_writers_is_one_commands(tmp_path, listed):
    (tmp_path / "old.md").write_text("old")
    lines = [json.dumps([name, digest(b"old")]) for name in ("old.md", listed) if name]
    (tmp_path / ".job-conformance-files").write_text("\n".join(lines) + "\n")
    write(tmp_path, patterns=[], new="new")
    assert (tmp_path / "old.md").exists() is bool(listed)


def test_a_file_that_is_edited_during_a_run_stays_and_so_do_the_new_results(tmp_path):
    write(tmp_path, first="1")
    with closing(OutputFolder(tmp_path)) as folder:
        folder.open(["*.md"])
        folder.write("first.md", "2")
        (tmp_path / "first.md").write_text("my notes")
        with pytest.raises(SetupError, match="changed meanwhile"):
            folder.replace_earlier()
    assert [(tmp_path / name).read_text() for name in ("first.md", "unfinished/first.md")] == ["my notes", "2"]


def test_a_folder_of_scenarios_may_hold_the_output_folder(tmp_path):
    write(tmp_path / "results", first="1")
    with closing(OutputFolder(tmp_path / "results")) as folder:
        folder.open(["*.md"], inputs=[tmp_path])
        folder.replace_earlier()
    assert not (tmp_path / "results/first.md").exists()


def close_a_run(out, allure_folder):
    cases = [all_cases()[0].info]
    record = RunRecord(make_plan(Settings("reference", "embedded", out=out)), cases, cases)
    record.allure.elsewhere = None if allure_folder.parent == out else allure_folder
    with closing(record.folder):
        record.open()
        record.close("It was never started.")


def test_a_projects_own_allure_categories_stay(tmp_path):
    (tmp_path / "categories.json").write_text(json.dumps([{"name": "mine"}]))
    close_a_run(tmp_path / "out", tmp_path)
    assert json.loads((tmp_path / "categories.json").read_text()) == [{"name": "mine"}]
    assert "Result=" in (tmp_path / "environment.properties").read_text()


@pytest.mark.parametrize("where", ["out/allure-results", "elsewhere"])
def test_edited_allure_categories_stay(tmp_path, where):
    close_a_run(tmp_path / "out", tmp_path / where)
    categories = tmp_path / where / "categories.json"
    categories.write_text(edited := categories.read_text().replace("Not applicable", "Skipped"))
    close_a_run(tmp_path / "out", tmp_path / where)
    assert categories.read_text() == edited
    assert not list(tmp_path.rglob("unfinished"))
