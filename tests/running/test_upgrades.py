"""Jobs start under one build and end under another, and what goes wrong is laid at the one that was running."""

import json

import pytest

from conformance.model.history import Action, End, Header, History, Step
from conformance.rules.judge import judge
from tests.expected.histories import PROFILE, running

RUN = ["run", "--operator=reference", "--cluster=embedded", "--out=out"]


def report_in(folder):
    return json.loads((folder / "out/report.json").read_text())


@pytest.mark.cluster
def test_a_job_in_each_state_is_upgraded_and_the_earlier_builds_defect_is_not_held_against_this_one(command, tmp_path):
    done = command(*RUN, "--case=upgraded-while", "--upgrade-from=defect=exit-uncounted-twice")
    report = report_in(tmp_path)
    assert (done.returncode, {case["verdict"] for case in report["cases"]}) == (0, {"pass"}), done.stdout
    blamed = {each["rule"] for case in report["cases"] for each in case["ofEarlierBuild"]}
    assert "counts-are-not-negative" in blamed
    assert report["operator"]["upgradedFrom"] == {"defect": "exit-uncounted-twice"}
    assert report["operator"]["earlierIdentity"]
    assert "the earlier build broke counts-are-not-negative" in done.stdout
    assert "--upgrade-from defect=exit-uncounted-twice" in report["command"]
    assert "Upgraded from" in (tmp_path / "out/report.html").read_text()


def judged(story):
    header = Header(case="any", level="extended", operator="reference", premise=[Action.UPGRADE])
    return judge(History(header, [*story.entries, End()]), story.contract, PROFILE.reader)


def upgraded(story):
    return story.add(Step(action=Action.UPGRADE))


def test_a_false_success_is_the_fault_of_the_build_that_wrote_it():
    after, before = judged(upgraded(running()).says("Succeeded")), judged(upgraded(running().says("Succeeded")))
    assert (after.verdict, after.violations[0].rule) == ("fail", "success-needs-finished-work")
    assert (before.verdict, before.violations) == ("inconclusive", [])
    assert before.reason.startswith("The earlier build broke success-needs-finished-work")
    assert "success-needs-finished-work" not in before.exercised


def test_the_earlier_builds_defect_excuses_no_other_of_the_later_one():
    judgement = judged(upgraded(running().says("Running", active=-1)).says("Succeeded"))
    assert "counts-are-not-negative" in [each.rule for each in judgement.of_earlier_build]
    assert (judgement.verdict, judgement.violations[0].rule) == ("fail", "success-needs-finished-work")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--upgrade-from=defect=nonsense"], "For the earlier build: Unknown defect"),
        (["--upgrade-from=image=old"], "takes none"),
        (
            ["--operator=batch-job", "--upgrade-from=binary=old"],
            "--upgrade-from binary: batch-job is part of Kubernetes",
        ),
        (["--cluster=existing", "--context=any", "--upgrade-from=image=old"], "is for --cluster embedded or kind"),
    ],
)
def test_an_earlier_build_that_cannot_be_had_is_refused_before_a_cluster_starts(command, arguments, said):
    done = command(*RUN, *arguments)
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr
