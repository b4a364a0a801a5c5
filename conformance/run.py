"""One run of the cases, for the command and for plain pytest: its clusters, its threads and its reports."""

import threading
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from queue import SimpleQueue
from typing import NamedTuple

from conformance.cases.added import added_cases
from conformance.cases.catalogue import all_cases, select
from conformance.declaring import Case
from conformance.errors import ConformanceError, SetupError
from conformance.host.signals import Interruptions
from conformance.model.results import CaseResult, Report
from conformance.model.settings import Settings
from conformance.model.verdict import Judgement, Verdict
from conformance.reports.case_view import CaseView, case_view
from conformance.reports.explanation import Story, story_of
from conformance.reports.finding_text import log_lines_about
from conformance.reports.known_failures import marked
from conformance.reports.progress import Progress
from conformance.reports.run_record import RunRecord
from conformance.session.case_runner import CaseRunner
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


class Run:
    def __init__(self, settings: Settings, progress: Progress, at_once: int | None = None) -> None:
        """Raises UsageError for bad settings. Nothing is started or written yet."""
        offered = {case.info.id: case for case in [*all_cases(), *added_cases(settings)]}
        selected = select(settings, [case.info for case in offered.values()])
        self.cases = [offered[info.id] for info in selected]
        self.plan = make_plan(settings)
        self.record = RunRecord(self.plan, [case.info for case in all_cases()], selected)
        self.failure: ConformanceError | None = None  # what ended the run early
        self._progress = progress
        self._at_once = default_at_once(self.plan) if at_once is None else at_once
        self._undo = ExitStack()
        self._coordinators: list[Coordinator] = []  # the main cluster's comes first
        self._runners: list[CaseRunner] = []
        self._log_excerpts: list[str] = []
        self._ended: SimpleQueue[EndedCase] = SimpleQueue()

    def open(self) -> None:
        """Raises UsageError for an output folder that cannot be used. `close` is due in any event."""
        self._interruptions = self._undo.enter_context(closing(Interruptions()))
        self._undo.callback(self.record.folder.close)
        self.record.open()

    def start(self, cases: Sequence[Case], later: Sequence[Case] = ()) -> None:
        """On return the cases are under way, or `failure` says why not. `later` are those that `add` may be given."""
        apart = for_second_cluster(self.plan, [case.info for case in cases], self._at_once)
        first = [case for case in cases if case.info not in apart]
        second = [case for case in cases if case.info in apart]
        try:
            main = self._start_cluster(self.plan, [*first, *later])
            vet_profile(main.environment)
            self.record.note_environment(main.environment)
            if apart:
                main.scheduler.order = outages_first
            self._start_cases(main, first)
            if apart:
                self._progress.say(f"Starting a second cluster, for {len(apart)} cases that disturb the operator")
                plan = replace(self.plan, settings=replace(self.plan.settings, keep=False))
                self._start_cases(self._start_cluster(plan, second), second)
        except ConformanceError as error:
            return self._fail(error)
        return self._progress.begin(len(cases))

    def add(self, case: Case) -> None:
        self._start_thread(self._runners[0], case)

    def next_ended(self) -> EndedCase:
        """Waits for a case to end, and records it. A second cluster's failure costs only its own cases."""
        ended = self._ended.get()
        self.record.add(*ended)
        if failure := self._coordinators[0].failure:
            self._fail(failure)
        is_told_below = failure and ended.result.verdict is Verdict.INCONCLUSIVE
        self._progress.case_ended(ended.result, "" if is_told_below else ended.view.explanation)
        return ended

    def finish(self, why_not_run: str = ENDED_EARLY) -> Report | None:
        """Write the reports. None if that failed, and `failure` says why."""
        self._interruptions.ignore()
        self.record.stop_storing()
        for runner in self._runners:
            runner.stop()
        with suppress(SetupError):
            self.record.keep_operator_log(self._operator_log())
        try:
            report = self.record.close(str(self.failure or why_not_run), has_failed=bool(self.failure))
        except SetupError as error:
            self.failure = self.failure or error
            return None
        self._progress.end(report, self.record.case_views, self.record.folder.path)
        for line in self.record.folder.note_on_earlier:
            self._progress.say(line)
        return report

    def close(self) -> None:
        self._undo.close()

    def _start_cluster(self, plan: Plan, cases: Sequence[Case]) -> Coordinator:
        environment = Environment(plan)
        self._undo.callback(environment.close)
        self._coordinators.append(coordinator := Coordinator(environment, self.record.store, self._at_once))
        say = self._progress.say if len(self._coordinators) == 1 else lambda _: None
        try:
            environment.start(say, {need for case in cases for need in case.info.needs})
        finally:
            self.record.hide([each.environment.authorization for each in self._coordinators])
        environment.listener = self._progress.say
        return coordinator

    def _start_cases(self, coordinator: Coordinator, cases: Sequence[Case]) -> None:
        self._runners.append(runner := CaseRunner(coordinator, strict=self.plan.settings.strict))
        coordinator.scheduler.enqueue(case.info for case in cases)
        for case in cases:
            self._start_thread(runner, case)

    def _start_thread(self, runner: CaseRunner, case: Case) -> None:
        threading.Thread(target=self._run_case, args=[runner, case], name=case.info.id, daemon=True).start()

    def _run_case(self, runner: CaseRunner, case: Case) -> None:
        reader = self.plan.profile.reader
        try:
            run = runner.run_case(case)
            result = marked(run.result, self.record.known_failures)
            story = story_of(result, run.history, reader)
            ended = EndedCase(result, case_view(result, run.history, story, reader, self.record.command), story)
            self._keep_log_about(ended.view.namespaces, runner)
        except BaseException as error:  # the run waits for every case
            reason = self.record.redactor.text(f"The suite itself failed, which is a bug in it: {error!r}")
            result = CaseResult.of(case.info, Judgement(verdict=Verdict.INCONCLUSIVE, reason=reason), 0)
            ended = EndedCase(result, CaseView(f"INCONCLUSIVE {result.id}\n{reason}"), Story([], None))
        self._ended.put(ended)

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
