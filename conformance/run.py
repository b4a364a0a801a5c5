"""One run of the cases against one operator: its clusters, its threads and its reports."""

import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from conformance.cases.catalogue import all_cases, select
from conformance.declaring import Case
from conformance.errors import ConformanceError, SetupError
from conformance.host.signals import Interruptions
from conformance.model.case import CaseInfo
from conformance.model.history_format import parse_history
from conformance.model.results import CaseResult, Report
from conformance.model.settings import Settings
from conformance.model.text import indented, printable
from conformance.model.verdict import Judgement, Verdict
from conformance.reports.bundle import history_name
from conformance.reports.case_view import CaseView, case_view
from conformance.reports.explanation import Story, story_of
from conformance.reports.finding_text import log_lines_about
from conformance.reports.known_failures import marked
from conformance.reports.progress import Progress
from conformance.reports.run_record import RunRecord
from conformance.session.case_runner import CaseRun, CaseRunner, judged
from conformance.session.coordinator import Coordinator
from conformance.session.doctor.preflight import vet_profile
from conformance.session.environment import Environment
from conformance.session.plan import Plan, make_plan
from conformance.session.scheduling import default_at_once, for_second_cluster, outages_first

ENDED_EARLY = "The run ended before this case did."
_LONGEST_EXCERPT_LINE = 4000  # a longer one is left out, since a cut could split a secret before it is redacted


class EndedCase(NamedTuple):
    result: CaseResult
    view: CaseView
    story: Story
    at: float  # by the wall clock


class Remains(NamedTuple):
    """What a run leaves if it is killed."""

    folder: Path
    identity: str | None
    kubernetes: str | None
    began: float  # an older history in the folder is another run's


class Run:
    def __init__(
        self, settings: Settings, offered: Sequence[CaseInfo], progress: Progress, at_once: int | None = None
    ) -> None:
        """Raises UsageError for bad settings. Nothing is started or written yet."""
        self.plan = make_plan(settings)
        self.record = RunRecord(self.plan, [case.info for case in all_cases()], select(settings, offered), offered)
        self.failure: ConformanceError | None = None  # what ended the run early
        self.progress = progress
        self._at_once = default_at_once(self.plan) if at_once is None else at_once
        self._undo = ExitStack()
        self._coordinators: list[Coordinator] = []  # the main cluster's comes first
        self._runners: list[CaseRunner] = []
        self._log_excerpts: list[str] = []
        self._ended: SimpleQueue[EndedCase] = SimpleQueue()
        self._interruptions: Interruptions | None = None
        self._began = time.time()

    def open(self) -> None:
        """Raises UsageError for an output folder that cannot be used. `close` is due in any event."""
        self._interruptions = self._undo.enter_context(closing(Interruptions()))
        self._undo.callback(self.record.folder.close)
        self.record.open()

    @property
    def was_interrupted(self) -> bool:
        """While it was ending, which went on."""
        return bool(self._interruptions and self._interruptions.has_ignored_one)

    @property
    def remains(self) -> Remains:
        return Remains(self.record.folder.path.absolute(), self.record.identity, self.record.kubernetes, self._began)

    def start(self, cases: Sequence[Case]) -> None:
        """On return the cases are under way, or `failure` says why not. The first call starts the clusters."""
        if self._runners:
            return self._start_cases(self._runners[0], cases)
        apart = for_second_cluster(self.plan, [case.info for case in cases], self._at_once)
        try:
            main = self._start_cluster(self.plan, [info for info in self.record.expected if info not in apart])
            vet_profile(main.environment)
            self.record.note_environment(
                main.environment.operator.identity(), main.environment.cluster.access.version or None
            )
            if apart:
                main.scheduler.order = outages_first
            self._start_cases(self._runner_for(main), [case for case in cases if case.info not in apart])
            if apart:
                self.progress.say(f"Starting a second cluster, for {len(apart)} cases that disturb the operator")
                second = self._start_cluster(
                    replace(self.plan, settings=replace(self.plan.settings, keep=False)), apart
                )
                self._start_cases(self._runner_for(second), [case for case in cases if case.info in apart])
        except ConformanceError as error:
            return self._fail(error)
        return self.progress.begin(len(self.record.expected))

    def give_up(self, info: CaseInfo, reason: str) -> None:
        """On a case that cannot be started. It ends like any other."""
        self._ended.put(self._inconclusive(info, reason))

    def take_over(self, remains: Remains, why: str) -> list[EndedCase]:
        """In place of `open` and `start`: judge what a killed run has stored. The run has then failed."""
        files = [(info, remains.folder / history_name(info.id)) for info in self.record.expected]
        stored = {
            info.id: (info, file.read_text(encoding="utf-8"), file.stat().st_mtime)
            for info, file in files
            if file.is_file() and file.stat().st_mtime >= remains.began
        }
        self.open()
        self.record.note_environment(remains.identity, remains.kubernetes)
        self.failure = SetupError(why)
        cases = []
        for info, text, at in stored.values():
            self.record.store(info.id, text)
            history = parse_history(text, history_name(info.id))
            judgement = judged(history, self.plan.profile, self.record.redactor, strict=self.plan.settings.strict)
            result = CaseResult.of(info, judgement, max((entry.seconds for entry in history.entries), default=0))
            cases.append(ended := self._told(CaseRun(result, history))._replace(at=at))
            self.record.add(*ended)
        return cases

    def next_ended(self) -> EndedCase:
        """Waits for a case to end, and records it. A second cluster's failure costs only its own cases."""
        if self._interruptions:
            self._interruptions.raise_again()
        ended = self._ended.get()
        self.record.add(*ended)
        if failure := self._coordinators[0].failure if self._coordinators else None:
            self._fail(failure)
        is_told_below = failure and ended.result.verdict is Verdict.INCONCLUSIVE
        self.progress.case_ended(ended.result, "" if is_told_below else ended.view.explanation)
        return ended

    def finish(self, why_not_run: str = ENDED_EARLY) -> Report | None:
        """Write the reports. None if that failed, and `failure` says why."""
        assert self._interruptions, "the run is not open"
        self._interruptions.ignore()
        self.record.stop_storing()
        for runner in self._runners:
            runner.stop()
        self.record.earlier_identity = next(
            filter(None, (each.environment.earlier_identity for each in self._coordinators)), None
        )
        with suppress(SetupError):
            self.record.keep_operator_log(self._operator_log())
        try:
            report = self.record.close(str(self.failure or why_not_run), has_failed=bool(self.failure))
        except SetupError as error:
            self.failure = self.failure or error
            return None
        self.progress.end(report, self.record.case_views, self.record.folder.path)
        for line in self.record.folder.note_on_earlier:
            self.progress.say(line)
        return report

    def close(self) -> None:
        self._undo.close()

    def _start_cluster(self, plan: Plan, cases: Sequence[CaseInfo]) -> Coordinator:
        environment = Environment(plan)
        self._undo.callback(environment.close)
        self._coordinators.append(coordinator := Coordinator(environment, self.record.store, self._at_once))
        say = self.progress.say if len(self._coordinators) == 1 else lambda _: None
        try:
            environment.start(say, cases)
        finally:
            self.record.hide([each.environment.authorization for each in self._coordinators])
        environment.listener = self.progress.say
        self.record.spare_nodes = max(self.record.spare_nodes, len(environment.cluster.spare_nodes))
        self.record.kueue = environment.kueue.identity() if environment.kueue else self.record.kueue
        return coordinator

    def _runner_for(self, coordinator: Coordinator) -> CaseRunner:
        self._runners.append(runner := CaseRunner(coordinator, strict=self.plan.settings.strict))
        return runner

    def _start_cases(self, runner: CaseRunner, cases: Sequence[Case]) -> None:
        self._coordinators[self._runners.index(runner)].scheduler.enqueue(case.info for case in cases)
        for case in cases:
            threading.Thread(target=self._run_case, args=[runner, case], name=case.info.id, daemon=True).start()

    def _run_case(self, runner: CaseRunner, case: Case) -> None:
        try:
            ended = self._told(runner.run_case(case))
            self._keep_log_about(ended.view.namespaces, runner)
        except BaseException as error:  # the run waits for every case
            ended = self._inconclusive(case.info, f"The suite itself failed, which is a bug in it: {error!r}")
        self._ended.put(ended)

    def _told(self, run: CaseRun) -> EndedCase:
        reader, result, at = self.plan.profile.reader, marked(run.result, self.record.known_failures), time.time()
        story = story_of(result, run.history, reader)
        view = case_view(result, run.history, story, self.record.stored_profile, self.record.command)
        return EndedCase(result, view, story, at)

    def _inconclusive(self, info: CaseInfo, reason: str) -> EndedCase:
        reason = self.record.redactor.text(reason)
        result = CaseResult.of(info, Judgement(verdict=Verdict.INCONCLUSIVE, reason=reason), 0)
        view = CaseView(printable(f"INCONCLUSIVE {result.id}\n{indented(reason)}"))
        return EndedCase(result, view, Story([], None), time.time())

    def _fail(self, error: ConformanceError) -> None:
        error.args = (self.record.redactor.text(str(error)),)  # it may quote the operator's log
        self.failure = error

    def _keep_log_about(self, namespaces: Sequence[str], runner: CaseRunner) -> None:
        """By the run's end, other cases' lines will have pushed these out."""
        if namespaces:
            operator = self._coordinators[self._runners.index(runner)].environment.operator
            with suppress(SetupError):
                lines = log_lines_about(namespaces, operator.long_log_text())
                self._log_excerpts += [line for line in lines if len(line) <= _LONGEST_EXCERPT_LINE]

    def _operator_log(self) -> str:
        logs = [each.environment.operator_log() for each in self._coordinators]
        end = "".join(logs[:1] + [f"--- on the second cluster ---\n{log}" for log in logs[1:] if log])
        shown = set(end.splitlines())
        earlier = "".join(f"{line}\n" for line in self._log_excerpts if line not in shown)
        return (
            f"--- earlier lines about failed cases ---\n{earlier}--- the end of the log ---\n{end}" if earlier else end
        )
