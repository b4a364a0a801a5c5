"""Record a shipped profile's baseline. Other arguments are for `job-conformance run`."""

import argparse
import json
import lzma
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from conformance.assets import BASELINES
from conformance.cases.catalogue import all_cases
from conformance.errors import ConformanceError, UsageError
from conformance.model.baseline import Baseline
from conformance.model.history import History
from conformance.model.history_format import format_history, parse_history
from conformance.model.results import CaseResult, Recording, Report, RunFinding
from conformance.model.symptom import Symptom
from conformance.model.text import listing
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.loading import load_profile, shipped_names
from conformance.profiles.profile import Profile
from conformance.reports.baselines import BASELINE_FILE, load_baseline
from conformance.reports.bundle import history_stem
from conformance.reports.case_view import CaseView, case_view
from conformance.reports.explanation import story_about
from conformance.reports.run_result import concluded, tally_in_words
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.rules.judge import judge
from conformance.verify.stored_run import open_run

# Of several runs' verdicts on a case, the first of these stands. So a race is kept once it has shown.
_PRECEDENCE = [Verdict.FAIL, Verdict.PASS, Verdict.NOT_APPLICABLE, Verdict.INCONCLUSIVE]


class Judged(NamedTuple):
    """A history, with today's verdict on it."""

    result: CaseResult
    history: History

    @classmethod
    def of(cls, history: History, profile: Profile) -> "Judged | None":
        """None if the catalogue has lost its case."""
        info = next((case.info for case in all_cases() if case.info.id == history.header.case), None)
        if info is None:
            return None
        if reason := why_not_applicable(info, profile):
            return cls(CaseResult.of(info, Judgement(verdict=Verdict.NOT_APPLICABLE, reason=reason), 0), history)
        return cls(CaseResult.of(info, judge(history, profile.contract, profile.reader), 0), history)

    def view_of(self, rule: str, profile: Profile) -> CaseView:
        """With that rule's violation first."""
        violations = sorted(self.result.violations, key=lambda each: each.rule != rule)
        story = story_about(violations[0].entry, self.history, profile.reader)
        result = self.result.model_copy(update={"violations": violations})
        return case_view(result, self.history, story, profile, f"job-conformance run --operator {profile.name}")


def history_file(case_id: str) -> str:
    return f"{history_stem(case_id)}.jsonl.xz"


def kept_history(profile: str, case_id: str, root: Path = BASELINES) -> History:
    file = root / profile / history_file(case_id)
    return parse_history(lzma.decompress(file.read_bytes()).decode(), str(file))


def record(profile: Profile, runs: Sequence[Path], release: str, root: Path = BASELINES) -> Report:
    """Every history is judged again, so a corrected rule needs no new run. Returns the runs as one."""
    reports = [open_run(path).report() for path in runs]
    for path, report in zip(runs, reports, strict=True):
        for fault in _faults(report, profile):
            raise UsageError(f"{path} cannot be part of the baseline of {profile.name}: {fault}.")
    every = [each for path, report in zip(runs, reports, strict=True) for each in _judged(path, report, profile)]
    every.sort(key=lambda each: _PRECEDENCE.index(each.result.verdict))
    kept, infos = {each.result.id: each for each in reversed(every)}, [case.info for case in all_cases()]
    if lacking := [info.id for info in infos if info.id not in kept]:
        raise UsageError(f"The runs have no history of {listing(lacking)}. Add a run of those with --from.")
    whole = concluded(reports[0].model_copy(update={"cases": [kept[i.id].result for i in infos], "shard": None}), infos)
    symptoms: dict[str, set[str]] = {}
    advisories: dict[str, set[str]] = {}
    for result, _ in every:
        for each in [*result.violations, *result.advisories]:
            symptoms.setdefault(result.id, set()).add(str(Symptom.of(each)))
        for each in result.advisories:
            advisories.setdefault(each.rule, set()).add(result.id)
    project, _, version = release.rpartition(" ")
    baseline = Baseline(
        recording=Recording(
            profile=profile.name,
            project=project,
            version=version,
            specification_version=SPECIFICATION_VERSION,
            date=max(report.started for report in reports)[:10],
            clusters=list(dict.fromkeys(map(_cluster, reports))),
        ),
        result=whole.result,
        verdicts={case.id: case.verdict for case in whole.cases if case.verdict is not Verdict.NOT_APPLICABLE},
        not_applicable=whole.tally()[Verdict.NOT_APPLICABLE],
        symptoms={case: sorted(symptoms[case]) for case in sorted(symptoms)},
        rules=whole.rules or {},
        findings=whole.findings,
        examples={finding.id: _examples(finding, kept, profile) for finding in whole.findings},
        advisories={rule: sorted(advisories[rule]) for rule in sorted(advisories)},
    )
    folder = root / profile.name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    (folder / BASELINE_FILE).write_text(json.dumps(baseline.to_json(), indent=1) + "\n", encoding="utf-8")
    for case in {case for cases in baseline.examples.values() for case in cases}:
        (folder / history_file(case)).write_bytes(lzma.compress(format_history(kept[case].history).encode()))
    return whole


def _faults(report: Report, profile: Profile) -> Iterator[str]:
    operator = report.operator
    faults = {
        f"it is a run of {operator.name}": operator.name != profile.name,
        "its profile or its jobs are not the shipped ones": operator.departures or operator.given_job,
        "its operator had a planted defect": "defect" in operator.overrides,
        f"it is of specification {report.specification_version}": report.specification_version != SPECIFICATION_VERSION,
        "its windows were too short": report.timeout_scale < 1,
        "an existing cluster's operator may not be the release": report.cluster.kind == "existing",
    }
    return (fault for fault, holds in faults.items() if holds)


def _judged(path: Path, report: Report, profile: Profile) -> Iterator[Judged]:
    run = open_run(path)
    for name in filter(None, (case.history for case in report.cases)):
        if judged := Judged.of(parse_history((run.read(name) or b"").decode(), f"{path}/{name}"), profile):
            yield judged


def _cluster(report: Report) -> str:
    return f"{report.cluster.kind} {report.cluster.kubernetes}" if report.cluster.kubernetes else "no cluster"


def _examples(finding: RunFinding, kept: dict[str, Judged], profile: Profile) -> list[str]:
    showing = (case for case in finding.cases if finding.rule in kept[case].result.rules)
    scripted = (case for case in showing if kept[case].view_of(finding.rule, profile).reproducers[finding.rule].script)
    return list(dict.fromkeys([finding.cases[0], next(scripted, finding.cases[0])]))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("profile", choices=shipped_names(), metavar="PROFILE")
    parser.add_argument("--release", help='such as "KubeRay v1.7.0"; default: that of the present baseline')
    parser.add_argument(
        "--from", dest="runs", action="append", type=Path, metavar="DIR", help="in place of a new run; repeatable"
    )
    options, of_the_run = parser.parse_known_args(arguments)
    present = load_baseline(options.profile)
    release = options.release or (present.recording.release if present else "")
    if " " not in release.strip():
        parser.error('name the project and its version, as in --release "KubeRay v1.7.0"')
    if options.runs and of_the_run:
        parser.error(f"--from makes no run, so leave out {of_the_run[0]}")
    with TemporaryDirectory() as scratch:
        if not options.runs:
            run = [sys.executable, "-m", "conformance", "run", f"--operator={options.profile}", f"--out={scratch}"]
            subprocess.run([*run, *of_the_run], check=False)
        try:
            whole = record(load_profile(options.profile), options.runs or [Path(scratch)], release.strip())
        except ConformanceError as error:
            print(f"Nothing was recorded. {error}", file=sys.stderr)
            return error.exit_status
    print(f"Recorded {options.profile}: {tally_in_words(whole)}. Now run `make docs`.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
