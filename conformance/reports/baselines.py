"""The shipped baselines, and where a run's findings stand against one."""

from functools import cache

from conformance.assets import BASELINES
from conformance.model.baseline import Baseline
from conformance.model.results import AbsentFinding, BaselineComparison, ComparedFinding, Origin, Report, RunFinding
from conformance.model.symptom import Symptom, simplest
from conformance.reports.comparison import has_alike
from conformance.reports.known_defects import KnownDefect, known_defects
from conformance.reports.scope import has_exercised
from conformance.rules.grouping import Breach, Group, grouped

BASELINE_FILE = "baseline.json"


@cache
def baseline_names() -> list[str]:
    return sorted(file.parent.name for file in BASELINES.glob(f"*/{BASELINE_FILE}"))


@cache
def load_baseline(profile: str) -> Baseline | None:
    if profile not in baseline_names():
        return None
    return Baseline.model_validate_json((BASELINES / profile / BASELINE_FILE).read_bytes())


def baseline_for(report: Report) -> Baseline | None:
    """A profile of the user's own has that of the shipped one for its kind of job."""
    operator = report.operator
    return load_baseline(operator.name if operator.method == "task-driver" else operator.shipped_profile or "")


def defects_in(baseline: Baseline) -> list[KnownDefect]:
    """The known ones of its release."""
    return [each for each in known_defects() if baseline.recording.profile in each.profiles and not each.fixed]


def compared_with_baseline(report: Report) -> BaselineComparison | None:
    if (baseline := baseline_for(report)) is None:
        return None
    upstream = _Upstream(baseline)
    return BaselineComparison(
        baseline=baseline.recording,
        findings={str(group.symptom): upstream.compare(group) for group in grouped(report.cases)},
        absent=[each for finding in baseline.findings if (each := upstream.absence(finding, report))],
    )


class _Upstream:
    def __init__(self, baseline: Baseline) -> None:
        self._judged, self._rules = set(baseline.judged), baseline.rules
        self._by_case = {case: list(map(Symptom.parse, texts)) for case, texts in baseline.symptoms.items()}
        self._symptoms = simplest(each for symptoms in self._by_case.values() for each in symptoms)
        self._races = [defect for defect in defects_in(baseline) if defect.race]

    def compare(self, group: Group) -> ComparedFinding:
        """Each violation counts, since a defect of the platform's own can hide among those that upstream has."""
        others = [each for each in group.breaches if not self._shows(each)]
        new = [each for each in others if not any(race.shows_as(each.case.id, each.symptom) for race in self._races)]
        if not new:
            return ComparedFinding(origin=Origin.RACE if others == group.breaches else Origin.UPSTREAM)
        comparable = [each for each in new if each.case.id in self._judged and each.violation.rule in self._rules]
        is_also_upstream = any(each.is_first and each not in new for each in group.breaches)
        origin = Origin.NOT_COMPARED if not comparable else Origin.WIDER if is_also_upstream else Origin.ONLY_HERE
        return ComparedFinding(origin=origin, cases=sorted({each.case.id for each in comparable or new}))

    def absence(self, finding: RunFinding, report: Report) -> AbsentFinding | None:
        """None if the run shows it, or could not have."""
        judged = [case for case in report.cases if case.id in finding.cases and has_exercised(case, finding.rule)]
        symptom, races = Symptom.parse(finding.id), [race for race in self._races if race.explains(finding)]

        def is_it(case_id: str, other: Symptom) -> bool:
            is_in_its_case = case_id in finding.cases and other.rule == finding.rule
            is_alike = symptom.covers(other) or other.covers(symptom)
            return is_in_its_case or is_alike or any(race.shows_as(case_id, other) for race in races)

        if not judged or any(is_it(case.id, Symptom.of(each)) for case in report.cases for each in case.violations):
            return None
        return AbsentFinding(id=finding.id, cases=len(finding.cases), judged=len(judged), is_a_race=bool(races))

    def _shows(self, breach: Breach) -> bool:
        """On another cluster, the same violation of a case can come some steps sooner or later."""
        symptom = breach.symptom
        same_case = [each._replace(situation=frozenset()) for each in self._by_case.get(breach.case.id, [])]
        return has_alike(symptom, [*same_case, *self._symptoms])
