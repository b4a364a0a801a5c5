"""Gathers a run's results as they come, and writes its output folder."""

import json
import re
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from conformance.errors import SetupError
from conformance.harness.environment import Environment
from conformance.harness.plan import Plan
from conformance.model.case import CaseInfo
from conformance.model.results import CaseResult, ClusterFacts, Declaration, OperatorFacts, Report
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.lineage import departures
from conformance.reports.command import command_line
from conformance.reports.folder import OutputFolder
from conformance.reports.junit import junit_xml
from conformance.reports.overall import overall
from conformance.rules.catalogue import SPECIFICATION_VERSION

_ALLURE = "allure-results"


class RunRecord:
    def __init__(self, plan: Plan, catalogue: Sequence[CaseInfo], selected: Sequence[CaseInfo]) -> None:
        self.folder = OutputFolder(plan.settings.out or Path("results", plan.profile.name))
        self.allure_folder = self.folder.path.absolute() / _ALLURE
        self._plan = plan
        self._catalogue = catalogue
        self._expected = list(selected)
        self._started = datetime.now(UTC)
        self._clock = time.monotonic()
        self._results: dict[str, CaseResult] = {}
        self._explanations: dict[str, str] = {}
        self._identity: str | None = None
        self._kubernetes: str | None = None
        self._foreign_allure_files: set[Path] = set()

    def open(self) -> None:
        self.folder.open()
        self._foreign_allure_files = set(self.allure_folder.glob("*"))

    def note_environment(self, environment: Environment) -> None:
        self._identity = environment.operator.identity()
        self._kubernetes = environment.cluster.access.version or None

    def add(self, result: CaseResult, history: str, explanation: str) -> None:
        name = f"histories/{history_stem(result.id)}.jsonl"
        try:
            self.folder.write(name, history)
            result = result.model_copy(update={"history": name})
        except SetupError as error:
            # A verdict without its evidence is none.
            lost = {"verdict": Verdict.INCONCLUSIVE, "reason": str(error), "violations": [], "advisories": []}
            result, explanation = result.model_copy(update=lost), str(error)
        self._results[result.id] = result
        self._explanations[result.id] = explanation

    def forget_cases_not_run(self) -> None:
        self._expected = [info for info in self._expected if info.id in self._results]

    def keep_operator_log(self, text: str) -> None:
        if text:
            self.folder.write("operator.log", text)

    def close(self, why_not_run: str) -> Report:
        not_run = Judgement(verdict=Verdict.INCONCLUSIVE, reason=why_not_run)
        cases = {info.id: CaseResult.of(info, not_run, 0) for info in self._expected} | self._results
        report = self._report(list(cases.values()))
        self.folder.write("report.json", json.dumps(report.to_json(), indent=2) + "\n")
        self.folder.write("junit.xml", junit_xml(report, self._explanations))
        for file in set(self.allure_folder.glob("*")) - self._foreign_allure_files:
            self.folder.claim(f"{_ALLURE}/{file.name}")
        return report

    def _report(self, cases: list[CaseResult]) -> Report:
        plan, profile = self._plan, self._plan.profile
        document, settings = profile.document, plan.resolved_settings
        differences = departures(profile)
        result, reasons = overall(cases, self._catalogue, differences)
        return Report(
            result=result,
            reasons=reasons,
            suite_version=version("job-conformance"),
            specification_version=SPECIFICATION_VERSION,
            started=self._started.isoformat(timespec="seconds"),
            seconds=round(time.monotonic() - self._clock, 1),
            command=command_line(settings),
            level=settings.level,
            strict=settings.strict,
            operator=OperatorFacts(
                name=profile.name,
                title=document.title,
                api_version=document.resource.api_version,
                kind=document.resource.kind,
                method=plan.installation.method,
                identity=self._identity,
                generated_crd=plan.installation.crd_is_generated,
                overrides=profile.overrides,
                departures=differences,
            ),
            cluster=ClusterFacts(kind=plan.cluster, kubernetes=self._kubernetes),
            contract=Declaration(roles=document.roles, terms=document.contract, features=list(document.features)),
            cases=cases,
        )


def history_stem(case_id: str) -> str:
    """`name[variant]` as `name.variant`, which no shell takes for a pattern."""
    return re.sub(r"[^\w.-]", "_", case_id.replace("[", ".").removesuffix("]"))
