"""The baselines, the known defects, and what is published from them. test_catalogues.py keeps the page current."""

import json
import re
import shutil

import pytest

from conformance.assets import BASELINES
from conformance.cases.catalogue import all_cases
from conformance.errors import UsageError
from conformance.model.baseline import Baseline
from conformance.model.symptom import Symptom
from conformance.profiles.loading import load_profile, shipped_names
from conformance.reports.baselines import load_baseline
from conformance.reports.known_defects import known_defects
from conformance.rules.catalogue import RULES, SPECIFICATION_VERSION
from tests.reports.runs import FAILING, FINDING, Run
from tools import baseline as recording
from tools.baseline import Judged, history_file, kept_history, record
from tools.docs import ROOT
from tools.results_page import explaining, results_page, shipped_baselines
from tools.site.__main__ import site_files, stem_of

RESULTS = (ROOT / "docs" / "results.md").read_text()
EACH = pytest.mark.parametrize("baseline", shipped_baselines(), ids=lambda each: each.recording.profile)


def of_specification(baseline, version):
    return baseline.model_copy(
        update={"recording": baseline.recording.model_copy(update={"specification_version": version})}
    )


def test_a_changed_verdict_changes_the_page():
    first, *others = shipped_baselines()
    changed = first.model_copy(update={"verdicts": first.verdicts | {"all-succeed[one-worker]": "inconclusive"}})
    assert results_page([first, *others]) == RESULTS != results_page([changed, *others])


def test_a_baseline_of_an_earlier_specification_is_marked():
    earlier = of_specification(load_baseline("jobset"), "2.0")
    pages = [text for name, text in site_files([earlier]).items() if name.endswith(".html")]
    assert all("earlier specification 2.0" in text for text in [results_page([earlier]), *pages])


@EACH
def test_each_finding_has_a_history_that_shows_it_and_a_known_defect(baseline):
    profile = load_profile(baseline.recording.profile)
    files = {history_file(case) for cases in baseline.examples.values() for case in cases}
    assert {file.name for file in (BASELINES / profile.name).iterdir()} == {"baseline.json", *files}
    assert [finding.id for finding in baseline.findings if not explaining(baseline, finding)] == []
    for finding in baseline.findings if baseline.recording.specification_version == SPECIFICATION_VERSION else ():
        judged = Judged.of(kept_history(profile.name, finding.cases[0]), profile)
        assert finding.rule in judged.result.rules, "record it again"


@EACH
def test_a_baseline_is_of_the_release_that_its_profile_installs(baseline):
    document = load_profile(baseline.recording.profile).document
    pinned = re.search(r"v\d+\.\d+\.\d+", document.install.manifests or "")
    assert pinned is None or pinned[0] == baseline.recording.version


def test_known_defects_name_what_exists():
    cases = {name for case in all_cases() for name in (case.info.id, case.info.name)}
    for defect in known_defects():
        assert set(defect.profiles) <= set(shipped_names()), defect.what
        assert set(defect.rules) <= set(RULES), defect.what
        assert set(defect.cases) <= cases, defect.what


def test_a_link_leads_to_the_report_that_it_names():
    links = re.findall(r"\[([\w-]+)#(\d+)\]\((.*?)\)", RESULTS)
    assert links
    for project, number, url in links:
        assert re.fullmatch(rf"https://github\.com/[\w-]+/{project}/(issues|pull)/{number}", url)


def test_the_order_that_kubernetes_chose_is_shown_as_intended():
    timely = [each for each in known_defects() if each.rules == ["timely-work-beats-the-deadline"]]
    assert [bool(each.intended) for each in timely if each.profiles == ["batch-job"]] == [True]


def test_the_site_has_a_page_for_each_finding_and_no_dead_link():
    baselines = [load_baseline(name) for name in ("jobset", "pytorchjob", "reference")]
    files = site_files(baselines)
    for baseline in baselines:
        assert len(set(map(stem_of, baseline.findings))) == len(baseline.findings)
        assert {f"{baseline.recording.profile}/{stem_of(each)}.html" for each in baseline.findings} <= set(files)
    assert any(name.endswith(".sh") for name in files)
    for name in (each for each in files if each.endswith(".html")):
        for link in re.findall(r'<a [^>]*href="(?!https:)([^"#]+)', files[name]):
            assert str((ROOT / name).parent.joinpath(link).resolve().relative_to(ROOT)) in files, name


@pytest.fixture
def whole_run(tmp_path, monkeypatch):
    """The stored run, of a catalogue that has only its cases."""
    run = Run(tmp_path / "run")
    run.report["operator"]["overrides"] = {}
    run.save()
    ids = {case["id"] for case in run.report["cases"]}
    monkeypatch.setattr(recording, "all_cases", lambda: [case for case in all_cases() if case.info.id in ids])
    return run


def test_a_recorded_baseline_has_what_the_histories_show_whatever_the_report_says(whole_run, tmp_path):
    whole_run.case(FAILING).update(verdict="pass", violations=[])
    whole_run.save()
    record(load_profile("reference"), [whole_run.path], "Reference v1", tmp_path)
    baseline = Baseline.model_validate_json((tmp_path / "reference/baseline.json").read_bytes())
    assert (baseline.verdicts[FAILING], baseline.examples[FINDING][0]) == ("fail", FAILING)
    assert kept_history("reference", FAILING, tmp_path).header.case == FAILING


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda run: run.drop(FAILING), "no history of scheduler-exits-early"),
        (lambda run: run.report["operator"].update(overrides={"defect": "x"}), "planted defect"),
        (lambda run: run.report.update(command="run --timeout-scale 0.1"), "too short"),
        (lambda run: run.report["cluster"].update(kind="existing"), "may not be the release"),
    ],
)
def test_a_run_that_is_no_baseline_leaves_the_present_one(whole_run, tmp_path, change, message):
    shutil.copytree(BASELINES / "reference", tmp_path / "reference")
    change(whole_run)
    whole_run.save()
    with pytest.raises(UsageError, match=message):
        record(load_profile("reference"), [whole_run.path], "Reference v1", tmp_path)
    assert json.loads((tmp_path / "reference/baseline.json").read_text()) == load_baseline("reference").to_json()


def test_only_the_releases_of_2018_and_the_styles_lack_a_baseline():
    old = {name for defect in known_defects() if "2018" in defect.release for name in defect.profiles}
    lacking = {name for name in shipped_names() if not load_baseline(name) and not name.startswith("reference-")}
    assert lacking == old


def test_a_race_that_can_show_anywhere_is_known_in_any_case_under_its_own_rules():
    (race,) = (each for each in known_defects() if each.situation == ["any"])
    assert race.shows_as("support-fails[first]", Symptom.parse("start-time-is-stable/held"))
    assert not race.shows_as("support-fails[first]", Symptom.parse("verdict-is-final/held"))
