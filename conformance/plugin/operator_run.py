"""One operator's run, as pytest's items drive it. It opens at the first case that pytest calls."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest

from conformance.declaring import Case
from conformance.errors import ConformanceError, NotApplicable, UsageError
from conformance.harness.trial import Trial
from conformance.model.results import Report
from conformance.model.verdict import Verdict
from conformance.plugin.allure_listening import AllureListening
from conformance.plugin.collecting import CASE
from conformance.plugin.starting_ahead import kind_of, may_be_skipped
from conformance.reports.run_result import exit_status
from conformance.run import ENDED_EARLY, EndedCase, Remains, Run


class OperatorRun:
    def __init__(self, run: Run, items: Sequence[pytest.Function], allure: AllureListening, *, fail_fast: bool) -> None:
        self.run = run
        self.name = run.plan.profile.name
        self.ended: dict[str, EndedCase] = {}
        self.is_open = False
        self.refusal: UsageError | None = None  # of its folder
        self.why_stopped: str | None = None  # by --fail-fast
        self.report: Report | None = None
        self.pending = {_id(item): item for item in items}  # that pytest is not done with
        self._not_started = dict(self.pending)
        self._allure = allure
        self._fail_fast = fail_fast

    @property
    def failure(self) -> ConformanceError | None:
        return self.refusal or self.run.failure

    @property
    def status(self) -> int:
        """That of the command."""
        by_report = exit_status(self.report) if self.report else UsageError.exit_status
        return self.failure.exit_status if self.failure and by_report != 1 else by_report

    def open(self) -> None:
        if not (self.is_open or self.refusal):
            try:
                self.is_open = True
                self.run.open()
            except UsageError as error:
                self.is_open, self.refusal = False, error
                self.run.close()

    def take_over(self, remains: Remains, why: str) -> None:
        """From a worker that has died."""
        self.is_open = True
        self.ended = {each.result.id: each for each in self.run.take_over(remains, why)}

    def start(self, item: pytest.Function, fixtures: Mapping[str, object], *, alone: bool) -> list[str]:
        """The item's case, and the others of its kind. Gives the ids of those that had not started before."""
        if _id(item) not in self._not_started or _id(item) in self.ended or self.failure:
            return []
        others = [] if alone else self._not_started.values()
        items = [each for each in others if each is not item and kind_of(each) == kind_of(item)]
        items = [item, *(each for each in items if not may_be_skipped(each))]
        for each in items:
            del self._not_started[_id(each)]
        self.run.start([self._case_of(each, fixtures) for each in items])
        return list(map(_id, items))

    def wait_for(self, case_ids: Sequence[str]) -> None:
        """Or for the run's end. Other cases are recorded as they end meanwhile."""
        while not (self.failure or self.why_stopped or all(each in self.ended for each in case_ids)):
            ended = self.run.next_ended()
            result = ended.result
            self.ended[result.id] = ended
            item = self.pending.get(result.id)
            is_expected = result.known or (item and item.get_closest_marker("xfail"))
            if self._fail_fast and result.verdict is Verdict.FAIL and not is_expected:
                self.why_stopped = f"--fail-fast ended the run when {result.id} failed."

    def give_up(self, item: pytest.Item, reason: str) -> None:
        """On a case whose set-up failed. One that had started ahead keeps its own verdict."""
        if self._not_started.pop(_id(item), None):
            self.open()
            if not self.failure:
                self.run.give_up(item.stash[CASE].info, reason)
        self.wait_for([_id(item)])

    def leave_out(self, item: pytest.Item) -> None:
        """A case that pytest has skipped. One that had started ahead keeps its own verdict."""
        if self._not_started.pop(_id(item), None):
            self.run.record.leave_out([_id(item)])
        else:
            self.wait_for([_id(item)])

    def expect_to_fail(self, item: pytest.Item, reason: str) -> None:
        if (ended := self.ended.get(_id(item))) and ended.result.verdict is Verdict.FAIL and not ended.result.known:
            self.ended[_id(item)] = ended._replace(result=self.run.record.excuse(ended.result.id, reason))

    def finish(self) -> None:
        if self.is_open:
            self.is_open = False
            with closing(self.run):
                self.report = self.run.finish(self.why_stopped or ENDED_EARLY)

    def _case_of(self, item: pytest.Function, fixtures: Mapping[str, object]) -> Case:
        case = item.stash[CASE]
        if not case.info.is_own:
            return case
        return replace(case, play=partial(self._play_own, item, partial(case.play, **fixtures)))

    def _play_own(self, item: pytest.Item, play: Callable[[Trial], None], trial: Trial) -> None:
        try:
            with self._allure.for_thread_of(item):
                play(trial)
        except pytest.skip.Exception as skip:
            raise NotApplicable(skip.msg or "The case skipped itself.") from None


def _id(item: pytest.Item) -> str:
    return item.stash[CASE].info.id
