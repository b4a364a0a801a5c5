"""The one path of a case, for every command: drive it, redact its history, store that, and then judge it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from conformance.errors import NotApplicable, NotPermitted, OperatorSilent, PodStuck, SetupError, after_stall
from conformance.harness.declaring import Case
from conformance.harness.job_client import JobClient
from conformance.harness.recorder import Recorder
from conformance.harness.trial import Trial
from conformance.harness.waiter import CannotGoOn, PodGone
from conformance.kube.client import Api
from conformance.model.case import Company
from conformance.model.history import End, Header, History, Skip, Trouble
from conformance.model.history_format import format_history
from conformance.model.results import CaseResult
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import Redactor
from conformance.rules.judge import judge
from conformance.rules.own import OWN_RULES, every_rule

if TYPE_CHECKING:
    from conformance.session.coordinator import WorkerClient


@dataclass(frozen=True)
class CaseRun:
    result: CaseResult
    history: History  # redacted


class CaseRunner:
    """Runs cases one after another."""

    def __init__(self, profile: Profile, worker_client: "WorkerClient", *, strict: bool = False) -> None:
        self.profile = profile
        self.worker_client = worker_client
        self._strict = strict
        self._run_info = worker_client.run_info()
        self._api = Api(self._run_info.access.endpoint, self._run_info.access.timeouts.request)
        self.redactor = Redactor.for_run(profile, self._run_info.access.endpoint.authorization)

    def run_case(self, case: Case, *, next_company: Company | None = None) -> CaseRun:
        info = replace(case.info, summary=self.redactor.text(case.info.summary))
        header = Header(case=info.id, level=info.level, headline=list(info.headline), operator=self.profile.name)
        recorded, seconds = self._drive(case, header, next_company)
        history = self.redactor.history(recorded)
        try:
            self.worker_client.store(info.id, format_history(history))
            judgement = self._judge(history)
        except Exception as error:  # a verdict without its evidence is none, and a fault of ours is not the operator's
            cause = str(error) if isinstance(error, SetupError) else f"The history could not be judged: {error!r}"
            judgement = Judgement(verdict=Verdict.INCONCLUSIVE, reason=self.redactor.text(cause))
        return CaseRun(CaseResult.of(info, judgement, seconds), history)

    def _judge(self, history: History) -> Judgement:
        by = partial(judge, history, self.profile.contract, self.profile.reader, strict=self._strict)
        specified = by()
        if not OWN_RULES or (with_own := by(rules=every_rule().values())) == specified:
            return specified
        # A user's rule may quote what the history does not hold.
        return Judgement.model_validate(self.redactor.data(with_own.to_json()) | {"bySpecification": specified})

    def _drive(self, case: Case, header: Header, next_company: Company | None) -> tuple[History, float]:
        """Whatever happens, there is a history. The seconds are without the wait for other cases."""
        company = case.info.company
        try:
            for feature in case.info.needs:
                if feature not in self.profile.contract.features:
                    raise NotApplicable(f"The profile does not claim the feature {feature.value!r}.")
            self.worker_client.enter(company)
            started = time.monotonic()
            return self._record(header, company, case.play), time.monotonic() - started
        except (NotApplicable, SetupError) as error:
            return History(header, [_explain(error)]), 0
        finally:
            # The lock is kept for the next case, or an outage would begin without it.
            if next_company is None or Company.ALONE in (company, next_company):
                with suppress(SetupError):
                    self.worker_client.leave()

    def _record(self, header: Header, company: Company, body: Callable[[Trial], object]) -> History:
        job_client = JobClient(self._api, self._run_info.access, self.profile, self._run_info.run_id)
        recorder = Recorder(header, job_client)
        trial = Trial(job_client, recorder, self.worker_client, company)
        try:
            recorder.record(End(stopped_early=_play(trial, body)))
        except (NotApplicable, SetupError) as error:
            recorder.record(_explain(self._root_cause(trial, error)))
        except Exception as error:  # a fault of the suite is never the operator's
            recorder.record(Trouble(detail=f"The case itself failed, which is a bug in it: {error!r}"))
        finally:
            recorder.close()
        jobs = recorder.trace.jobs.values()
        with suppress(SetupError):
            job_client.clear(
                pods_have_ended=all(job.verdict and all(p.stopped for p in job.pods.values()) for job in jobs)
            )
        return recorder.history

    def _root_cause(self, trial: Trial, error: NotApplicable | SetupError) -> NotApplicable | SetupError:
        if isinstance(error, SetupError):
            try:
                if self.worker_client.await_health():
                    error = after_stall(error)
                with suppress(CannotGoOn):
                    trial.waiter.note_incidents()
                    if isinstance(error, PodStuck | OperatorSilent):
                        self.worker_client.check_serving(isinstance(error, OperatorSilent))
            except SetupError as cause:
                return cause
        return error


def _play(trial: Trial, body: Callable[[Trial], object]) -> str | None:
    """Why the case stopped early, if it did."""
    try:
        body(trial)
        trial.waiter.vouch()
    except CannotGoOn as stop:
        with suppress(CannotGoOn):
            if isinstance(stop, PodGone):
                trial.waiter.await_late_verdict(stop.job)
            for job in trial.jobs:
                if job.trace.verdict and not job.trace.settled() and not trial.waiter.operator_is_down:
                    trial.waiter.watch_quietly(job.trace.submission.job, by_canary=False)
            trial.waiter.vouch()
        return str(stop)
    return None


def _explain(error: NotApplicable | SetupError) -> Skip | Trouble:
    if isinstance(error, NotApplicable):
        return Skip(detail=str(error), left_out=isinstance(error, NotPermitted))
    return Trouble(detail=str(error))
