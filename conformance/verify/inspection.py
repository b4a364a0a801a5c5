"""Check a stored run: its digests, its profile, its cases, each verdict, and all that was concluded from them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from conformance.errors import UsageError
from conformance.expected.duties import waited_in_vain
from conformance.model.history import History
from conformance.model.history_format import parse_history
from conformance.model.results import CaseResult
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.departures import closest_shipped
from conformance.profiles.profile import Profile
from conformance.profiles.relaxations import relaxations
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.templates import TemplateMistake
from conformance.profiles.validation import validate
from conformance.profiles.yaml_source import MOST_BYTES, YamlSource, decode, parse_documents
from conformance.reports.bundle import (
    ALWAYS_WRITTEN,
    CERTIFICATION,
    OPERATOR_LOG,
    PROFILE,
    REPORT,
    history_name,
    views,
)
from conformance.reports.case_view import CaseView, case_view
from conformance.reports.certification import certification
from conformance.reports.digests import SUMS, digest, parse_sums, suite_digest
from conformance.reports.explanation import story_of
from conformance.reports.folder import encoded
from conformance.reports.known_failures import marked
from conformance.rules.judge import judge, replay
from conformance.rules.readings import misreadings
from conformance.verify import evidence, exemptions
from conformance.verify.specifications import RequiredCase, specification_of
from conformance.verify.stored_run import StoredRun

_PROSE = ("obstacles",)  # of certification.yaml
_REWORKED = ("relaxations", "coreCasesNotApplicable")  # an earlier specification's certificate has less in them


class Inspection:
    """`problems` is empty if the run is sound. That says nothing of whether the operator conforms."""

    def __init__(self, run: StoredRun) -> None:
        self.run = run
        self.report = run.report()
        self.specification = specification_of(self.report.specification_version)
        self.is_same_build = self.report.suite_digest == suite_digest()
        self.profile: Profile | None = None
        self.case_views: dict[str, CaseView] = {}
        self.corrections: list[str] = []  # where a rule that was corrected since judges a history otherwise
        self.fails_today = False
        self.sums = parse_sums((run.read(SUMS) or b"").decode(errors="replace"))
        self.problems = [
            *self._digests(),
            *self._profile(),
            *evidence.contradictions(self.report),
            *self._coverage(),
            *self._cases(),
            *self._conclusions(),
        ]
        if not self.problems:  # or each would be told again for every format
            self.problems += self._views()

    def _digests(self) -> Iterator[str]:
        if not self.sums:
            yield f"{SUMS} is missing or empty."
            return
        yield from changed_files(self.run, self.sums)
        histories = [case.history for case in self.report.cases if case.history]
        yield from (f"{name} is not in {SUMS}." for name in [*ALWAYS_WRITTEN, *histories] if name not in self.sums)
        for name in sorted(self.sums.keys() - set(histories)):
            if name.startswith("histories/"):
                yield f"{name} belongs to no case of the report. Its case was dropped."

    def _profile(self) -> Iterator[str]:
        operator = self.report.operator
        if digest(self.run.read(PROFILE) or b"") != self.report.profile_digest:
            yield f"{PROFILE} is not the profile that the report names."
        try:
            source = self._yaml(PROFILE)
            profile = Profile(operator.name, validate(ProfileDocument, source.value, [source]), operator.overrides)
            _ = profile.reader
        except (UsageError, TemplateMistake) as error:
            yield f"No history can be judged without {PROFILE}. {error}"
            return
        self.profile, document = profile, profile.document
        declared = document.to_declaration()
        kinds = [(each.api_version, each.kind) for each in (operator, document.resource)]
        if declared != self.report.contract or kinds[0] != kinds[1]:
            yield f"{PROFILE} declares another contract or kind of job than the report shows."
        if self.specification.is_current:
            if operator.shipped_profile and not closest_shipped(profile):
                yield f"The report compares {PROFILE} with a shipped profile, and none is for {operator.kind}."
            if [each.key for each in relaxations(document)] != [each.key for each in self.report.relaxations]:
                yield f"{PROFILE} relaxes other keys than the report shows."
        if self.specification.disowns(profile) and not operator.departures:
            yield f"{PROFILE} departs from the shipped profile for {operator.kind}, and the report does not say so."

    def _coverage(self) -> Iterator[str]:
        present = Counter(case.id for case in self.report.cases)
        for case_id in sorted({case.id for case in self.specification.required_of(self.report)} - present.keys()):
            yield f"{case_id}: specification {self.specification.version} requires it of this run, and it was dropped."
        yield from (f"{case_id}: the report has it {times} times." for case_id, times in present.items() if times > 1)

    def _cases(self) -> Iterator[str]:
        if self.profile is None:
            return
        required = {case.id: case for case in self.specification.cases}
        for case in {case.id: case for case in self.report.cases}.values():
            faults = list(self._judge_again(case, self.profile, required.get(case.id)))
            if case.id in required:
                faults += evidence.wrong_claims(case, required[case.id], self.profile)
            if case.known != marked(case, self.report.known_failures).known:
                faults.append("its mark as a known failure does not follow from the report's list.")
            yield from (f"{case.id}: {fault}" for fault in faults)

    def _judge_again(self, case: CaseResult, profile: Profile, required: RequiredCase | None) -> Iterator[str]:
        data = self.run.read(case.history) if case.history == history_name(case.id) else None
        if data is None:
            if case.history or case.verdict is not Verdict.INCONCLUSIVE or case.violations:
                yield f"the verdict {case.verdict} has no history."
            return
        try:
            history = parse_history(data.decode(), history_name(case.id))
            rules = self.specification.binding_rules()
            again = judge(history, profile.contract, profile.reader, strict=self.report.strict, rules=rules)
            faults = [
                *evidence.mismatches(case, history, profile),
                *evidence.weakened_premise(history, required),
                *evidence.misplaced_own_rules(case),
                *evidence.other_conditions(self.report, history),
                *exemptions.unexplained(case.as_specified(), history, self.report, profile),
                *self._disagreements(case.as_specified(), again, history, profile),
            ]
            faults = faults or list(evidence.unearned_rules(case.as_specified(), again))
            if self.is_same_build and not faults:
                story = story_of(case, history, profile.reader)
                self.case_views[case.id] = case_view(case, history, story, profile, self.report.command)
        except Exception as error:  # the rules trust objects to be as an API server sends them
            faults = [f"its history cannot be judged: {error if isinstance(error, UsageError) else repr(error)}"]
        yield from faults

    def _disagreements(self, case: CaseResult, again: Judgement, history: History, profile: Profile) -> Iterator[str]:
        if self.specification.is_current and case.matched != again.matched:
            yield "the report's account of what the profile read is not what its history gives."
        elif not self.specification.is_current and _was_misread(case, again, history, profile):
            self.corrections.append(
                f"{case.id}: the report says {case.verdict}; today it is no evidence. {again.reason}"
            )
            self.fails_today = True
        elif set() < evidence.rules_that_differ(case, again) <= self.specification.corrected_rules:
            self.corrections.append(evidence.correction(case, again))
            self.fails_today |= again.verdict is Verdict.FAIL
        else:
            yield from evidence.disagreements(case, again, to_the_letter=self.is_same_build)

    def _conclusions(self) -> Iterator[str]:
        again = self.specification.concluded(self.report)
        said, found = self.report.to_json(), again.to_json()
        for key in [
            "result",
            "certifies",
            "support",
            *(["reasons", "obstacles", "findings", "baseline"] if self.is_same_build else []),
        ]:
            if said.get(key) != found.get(key):
                yield f"{REPORT} has {key} {said.get(key)!r}, and its cases and facts give {found.get(key)!r}."
                return
        if self.report.rules is None and self.is_same_build:
            yield f"{REPORT} leaves out which rules held."
        claimed, shown = self.report.rules or {}, again.rules or {}
        for rule in claimed | shown:
            if claimed.get(rule) != shown.get(rule):
                says, gives = claimed.get(rule, "absent"), shown.get(rule, "no such rule for this profile")
                yield f"{REPORT} has the rule {rule} as {says}, and its cases give {gives}."

    def _views(self) -> Iterator[str]:
        try:
            stored = self._yaml(CERTIFICATION).value
            for key, value in certification(self.report).items():
                is_newer = key in _REWORKED and not self.specification.is_current
                if key not in _PROSE and not is_newer and (not isinstance(stored, dict) or stored.get(key) != value):
                    yield f"{CERTIFICATION}: `{key}` is not what {REPORT} gives."
            log = (self.run.read(OPERATOR_LOG) or b"").decode(errors="replace")
            for name, text in views(self.report, self.case_views, log).items() if self.is_same_build else ():
                if self.run.read(name) != encoded(text):
                    yield f"{name} is not what {REPORT} and the histories give."
        except (UsageError, ValueError) as error:
            yield str(error)

    def _yaml(self, name: str) -> YamlSource:
        data = self.run.read(name) or b""
        documents = parse_documents(decode(data, name), Path(name)) if len(data) <= MOST_BYTES else []
        if len(documents) != 1:
            raise UsageError(f"{name} is missing, or is not one YAML document of at most {MOST_BYTES >> 20} MiB.")
        return documents[0]


def changed_files(run: StoredRun, sums: Mapping[str, str]) -> Iterator[str]:
    for name, expected in sums.items():
        if (data := run.read(name)) is None:
            yield f"{name} is missing."
        elif digest(data) != expected:
            yield f"{name} was changed: it does not match its digest in {SUMS}."


def _was_misread(case: CaseResult, again: Judgement, history: History, profile: Profile) -> bool:
    """Earlier specifications judged a history even where the profile does not fit, or a wait ended too soon."""
    if again.verdict is case.verdict or again.verdict is not Verdict.INCONCLUSIVE:
        return False
    jobs = replay(history, profile.contract, profile.reader).judged_jobs
    is_unproven = any(any(waited_in_vain(job)) for job in jobs)
    return is_unproven or any(doubt.detail == again.reason for job in jobs for doubt in misreadings(job))
