"""The one path of a case, for every command: drive it, redact its history, store that, and then judge it."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from conformance.clusters.base import ClusterAccess
from conformance.declaring import Case
from conformance.errors import NotApplicable, NotPermitted, OperatorSilent, PodStuck, SetupError, after_stall
from conformance.harness.job_client import JobClient
from conformance.harness.programs import playing_programs
from conformance.harness.recorder import Recorder
from conformance.harness.trial import Trial
from conformance.harness.waiter import CannotGoOn, PodGone
from conformance.kube.client import Api
from conformance.model.history import End, Header, History, Skip, Trouble
from conformance.model.history_format import format_history
from conformance.model.results import CaseResult
from conformance.model.verdict import Judgement, Verdict
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import Redactor
from conformance.rules.judge import judge, was_too_slow
from conformance.rules.own import OWN_RULES, every_rule
from conformance.session.coordinator import Coordinator, RunClient

_SECONDS_TO_STOP = 5


@dataclass(frozen=True)
class CaseRun:
    result: CaseResult
    history: History  # redacted


class CaseRunner:
    """Runs cases in a started environment, from any number of threads."""

    def __init__(self, coordinator: Coordinator, *, strict: bool = False, hasty: bool = False) -> None:
        environment, access = coordinator.environment, coordinator.environment.cluster.access
        self.profile = environment.plan.profile
        self.redactor = Redactor.for_run(self.profile, access.endpoint.authorization)
        self._coordinator = coordinator
        self._strict = strict
        self._access = replace(access, timeouts=access.timeouts.hasty()) if hasty else access
        self._api = Api(access.endpoint, self._access.timeouts.request)
        self._recorders: set[Recorder] = set()
        self._recorders_changed = threading.Condition()

    def run_case(self, case: Case) -> CaseRun:
        """It waits for the case's turn first."""
        info = replace(case.info, summary=self.redactor.text(case.info.summary))
        history, seconds = self._drive(case, self._access)
        if was_too_slow(history, self.profile.contract, self.profile.reader):
            longer = replace(self._access, timeouts=self._access.timeouts.with_longer_timers())
            history, seconds = self._drive(case, longer)
        history = self.redactor.history(history)
        try:
            self._coordinator.store(info.id, format_history(history))
            judgement = judged(history, self.profile, self.redactor, strict=self._strict)
        except Exception as error:  # a verdict without its evidence is none, and a fault of ours is not the operator's
            cause = str(error) if isinstance(error, SetupError) else f"The history could not be judged: {error!r}"
            judgement = Judgement(verdict=Verdict.INCONCLUSIVE, reason=self.redactor.text(cause))
        return CaseRun(CaseResult.of(info, judgement, seconds), history)

    def stop(self) -> None:
        """End the cases of other threads. One that is slow to end can no longer reach the cluster."""
        self._coordinator.failure = self._coordinator.failure or SetupError("The run is over.")
        self._coordinator.scheduler.release_all()
        with self._recorders_changed:
            for recorder in self._recorders:
                recorder.note_trouble("The run is over.")
            self._recorders_changed.wait_for(lambda: not self._recorders, _SECONDS_TO_STOP)
        self._api.close()

    def _drive(self, case: Case, access: ClusterAccess) -> tuple[History, float]:
        """Whatever happens, there is a history. The seconds are without the wait for other cases."""
        info, run_client = case.info, RunClient(self._coordinator, case.info)
        header = Header(
            case=info.id,
            level=info.level,
            headline=list(info.headline),
            premise=list(info.premise),
            operator=self.profile.name,
        )
        try:
            if reason := why_not_applicable(info, self.profile):
                raise NotApplicable(reason)
            run_client.await_turn()
            started = time.monotonic()
            return self._record(case, header, run_client, access), time.monotonic() - started
        except (NotApplicable, SetupError) as error:
            return History(header, [_explain(error)]), 0
        except KeyboardInterrupt:
            self._coordinator.failure = SetupError("The run is over.")  # so that nothing is started again
            raise
        finally:
            run_client.leave()

    def _record(self, case: Case, header: Header, run_client: RunClient, access: ClusterAccess) -> History:
        job_client = JobClient(self._api, access, self.profile, self._coordinator.environment.run_id)
        recorder = Recorder(header, job_client)
        trial = Trial(job_client, recorder, run_client, case.info)
        trial.waiter.proves_every_silence = bool(OWN_RULES)
        with self._stoppable(recorder):
            try:
                with playing_programs(trial.waiter):
                    stopped_early = _play(trial, case.play)
                with recorder.changed:  # nothing may follow the end
                    recorder.record(End(stopped_early=stopped_early))
                    recorder.close()
            except (NotApplicable, SetupError) as error:
                recorder.record(_explain(_root_cause(trial, error)))
            except KeyboardInterrupt:
                raise
            except BaseException as error:  # never the operator's fault; sys.exit and pytest.fail raise no Exception
                recorder.record(Trouble(detail=f"The case itself failed, which is a bug in it: {error!r}"))
            finally:
                trial.injector.stop_observing()
                recorder.close()
            jobs = recorder.trace.jobs.values()
            with suppress(SetupError):
                job_client.clear(
                    pods_have_ended=all(job.verdict and all(p.is_terminated for p in job.all_pods) for job in jobs)
                )
        return recorder.history

    @contextmanager
    def _stoppable(self, recorder: Recorder) -> Iterator[None]:
        with self._recorders_changed:
            self._coordinator.check_run()
            self._recorders.add(recorder)
        try:
            yield
        finally:
            with self._recorders_changed:
                self._recorders.remove(recorder)
                self._recorders_changed.notify_all()


def judged(history: History, profile: Profile, redactor: Redactor, *, strict: bool) -> Judgement:
    by = partial(judge, history, profile.contract, profile.reader, strict=strict)
    specified = by()
    if not OWN_RULES or (with_own := by(rules=every_rule().values())) == specified:
        return specified
    # A user's rule may quote what the history does not hold.
    return Judgement.model_validate(redactor.data(with_own.to_json()) | {"bySpecification": specified})


def _root_cause(trial: Trial, error: NotApplicable | SetupError) -> NotApplicable | SetupError:
    if isinstance(error, SetupError):
        try:
            if trial.waiter.run_client.await_health():
                error = after_stall(error)
            with suppress(CannotGoOn):
                trial.waiter.note_incidents()
                if isinstance(error, PodStuck | OperatorSilent):
                    trial.waiter.run_client.check_serving(isinstance(error, OperatorSilent))
        except SetupError as cause:
            return cause
    return error


def _play(trial: Trial, body: Callable[[Trial], object]) -> str | None:
    """Why the case stopped early, if it did."""
    try:
        body(trial)
        for job in trial.jobs:
            trial.waiter.conclude(job.trace)
        trial.waiter.confirm_evidence()
    except CannotGoOn as stop:
        with suppress(CannotGoOn):
            if isinstance(stop, PodGone):
                trial.waiter.await_late_verdict(stop.job)
            for job in trial.jobs:
                if job.trace.verdict and not job.trace.settled() and not trial.waiter.operator_is_down:
                    job.settles()
            trial.waiter.confirm_evidence()
        return str(stop)
    return None


def _explain(error: NotApplicable | SetupError) -> Skip | Trouble:
    if isinstance(error, NotApplicable):
        return Skip(detail=str(error), left_out=isinstance(error, NotPermitted))
    return Trouble(detail=str(error))
