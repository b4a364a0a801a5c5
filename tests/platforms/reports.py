"""Reports of runs on an existing cluster, made from a shipped baseline."""

import json
import tarfile

from conformance.cases.catalogue import all_cases
from conformance.model.results import CaseResult, Report
from conformance.model.symptom import Symptom
from conformance.model.verdict import Judgement, Violation
from conformance.reports.baselines import load_baseline
from conformance.reports.run_result import concluded
from tests.reports.runs import ARCHIVES

INFOS = {case.info.id: case.info for case in all_cases()}


def failing(*symptoms):
    violations = [
        Violation(rule=rule, level="core", message="It lied.", entry=1, seen=sorted(seen), situation=sorted(situation))
        for rule, seen, situation in map(Symptom.parse, symptoms)
    ]
    return Judgement(verdict="fail", violations=violations, exercised=[each.rule for each in violations])


def like_upstream(profile, changes=(), version=None, **facts):
    """`changes` are judgements by case. None leaves a case out of the run."""
    baseline = load_baseline(profile)

    def as_recorded(case):
        if baseline.verdicts.get(case) == "fail":
            return failing(
                *(each for each in baseline.symptoms[case] if Symptom.parse(each).rule not in baseline.advisories)
            )
        return Judgement(verdict=baseline.verdicts.get(case, "not-applicable"), exercised=list(baseline.rules))

    judgements = {case: as_recorded(case) for case in INFOS} | dict(changes)
    with tarfile.open(ARCHIVES[-1]) as archive:
        stored = json.load(archive.extractfile("run/report.json"))
    stored["operator"] |= {"name": profile, "shippedProfile": profile, "version": version or baseline.recording.version}
    stored |= {"cluster": {"kind": "existing", "kubernetes": "v1.34.0"}, "selection": [], "cases": [], **facts}
    cases = [CaseResult.of(INFOS[case], each, 0) for case, each in judgements.items() if each]
    return concluded(Report.model_validate(stored).model_copy(update={"cases": cases}), list(INFOS.values()))


def passing(profile):
    return Judgement(verdict="pass", exercised=list(load_baseline(profile).rules))
