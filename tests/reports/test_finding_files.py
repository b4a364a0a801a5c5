"""A finding's file is for somebody who has never heard of the suite."""

import re
import shlex

import pytest
import yaml

from conformance.model.results import Report
from conformance.model.shape import JobOptions, JobShape
from conformance.profiles.loading import load_profile
from conformance.profiles.redaction import Redactor
from conformance.reports.case_view import CaseView
from conformance.reports.finding_text import finding_files
from conformance.reports.reproducers.script import Reproducer
from conformance.reports.reproducers.with_the_suite import instructions
from conformance.reports.stored_profile import as_stored
from conformance.reports.wording import in_fields
from conformance.verify.inspection import Inspection
from conformance.verify.stored_run import open_run
from tests.reports.runs import FAILING, PASSING, RULE


def block(text, language):
    return text.rpartition(f"```{language}\n")[2].partition("```")[0]


@pytest.fixture
def stored(run):
    return Inspection(open_run(run.path))


@pytest.fixture
def told(run):
    """The part about the suite's own command, for a run that had these options."""

    def tell(options, profile=None):
        report = Report.model_validate(run.report | {"command": f"job-conformance run {options}"})
        report = report.model_copy(
            update={"operator": report.operator.model_copy(update={"shipped_profile": "reference"})}
        )
        case = next(each for each in report.cases if each.id == FAILING)
        return "\n".join(instructions(report, case, profile and as_stored(profile, Redactor.for_run(profile))))

    return tell


def test_the_script_is_in_the_text_and_beside_it_and_verify_checks_it(run):
    assert block(run.text("findings/1.md"), "sh") == run.text("findings/1.sh")
    run.replace("findings/1.sh", "exit 0", "exit 1")
    run.save()
    assert "findings/1.sh is not what report.json and the histories give." in Inspection(open_run(run.path)).problems


def test_without_a_script_it_says_why_and_gives_the_job(stored):
    view = stored.case_views[FAILING]
    views = {FAILING: CaseView(reproducers={RULE: Reproducer(why_none="a node must be lost")}, jobs=view.jobs)}
    ((name, text),) = finding_files(stored.report, views, "").items()
    assert name == "findings/1.md"
    assert "There is no script for this, because a node must be lost." in text
    job = yaml.safe_load(block(text, "yaml"))
    assert (job["kind"], "status" in job, "uid" in job["metadata"]) == ("ReferenceJob", False, False)


def test_another_case_gives_the_script_if_the_smallest_has_none(stored):
    finding = stored.report.findings[0].model_copy(update={"cases": [PASSING, FAILING]})
    files = finding_files(stored.report.model_copy(update={"findings": [finding]}), stored.case_views, "")
    assert files["findings/1.sh"] == stored.case_views[FAILING].reproducers[RULE].script
    assert "these are the steps of scheduler-exits-early" in files["findings/1.md"]


def test_it_has_the_operators_words_and_none_of_the_suites(run):
    text = run.text("findings/1.md")
    assert "the job is submitted: 1 Coordinator, 1 Server, 2 Worker, spec.cleanupPolicy=None" in text
    assert "| status.conditions\\[Succeeded\\].status | True |" in text
    assert not re.search("support|canary|quiet window|coordinator 0", text.partition("## The operator's log")[0])


def test_a_jobs_options_are_named_by_their_fields():
    shape = JobShape(roles={"Worker": 2}, options=JobOptions(restart="in-place", deadline=7, hindrance="no-room"))
    assert in_fields(load_profile("batch-job"), shape) == (
        "2 Worker, spec.backoffLimit=6, spec.template.spec.restartPolicy=OnFailure, spec.activeDeadlineSeconds=7, "
        "requests that no node has room for"
    )


def test_the_command_names_the_release_and_no_file_that_the_case_does_not_need(run, told):
    text = told("--operator reference --cluster embedded --strict --own mine.py --scenarios a.yaml --shard 1/2")
    assert shlex.split(block(text, "text"))[2:] == [
        *("--operator", "reference", "--cluster", "embedded", "--strict"),
        *("--kubernetes", run.report["cluster"]["kubernetes"].removeprefix("v"), "--case", FAILING, "--new-folder"),
    ]


@pytest.mark.parametrize(
    "changes",
    [
        "features: {ttl: null}\ncontract: {cleanupDelay: 5}",
        "roles: {Server: null}\npolicies: {few: {source: docs, manifest: {spec: {parallelism: 2}}, parallelism: 2}}",
    ],
)
def test_a_users_profile_comes_with_the_command_and_loads_elsewhere(told, variant, tmp_path, changes):
    mine = load_profile(path := variant(changes))
    text = told(f"--operator {path}", mine)
    assert "--operator ./mine.yaml" in text
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "elsewhere/mine.yaml").write_text(block(text, "yaml"))
    theirs = load_profile(str(tmp_path / "elsewhere/mine.yaml"))
    assert theirs.document == mine.document
    assert theirs.folder_of("install", "manifests") == mine.folder_of("install", "manifests")


def test_a_secret_of_the_profile_stays_hidden(told, variant):
    text = told("--operator mine.yaml", load_profile(variant("install: {env: {DB_PASSWORD: very-5ecret}}")))
    assert "5ecret" not in text
    assert "in place of `REDACTED`" in text
