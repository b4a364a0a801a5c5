"""Run one case from its first step to its clean-up. Whatever happens, the outcome is a history."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from conformance.clusters.api import Api
from conformance.errors import NotApplicable, NotPermitted, OperatorSilent, PodStuck, SetupError, after_stall
from conformance.harness.recorder import Recorder
from conformance.harness.site import Site
from conformance.harness.stage import CannotGoOn
from conformance.harness.trial import Trial
from conformance.model.case import CaseInfo, Company
from conformance.model.history import End, Header, History, Skip, Trouble
from conformance.profiles.profile import Profile
from conformance.profiles.redaction import Redactor

if TYPE_CHECKING:
    from conformance.harness.coordinator import Seat


@dataclass(frozen=True)
class Recording:
    history: History  # redacted
    seconds: float  # without the wait for other cases


class Conductor:
    """Runs cases one after another."""

    def __init__(self, profile: Profile, seat: "Seat") -> None:
        self.profile = profile
        self.seat = seat
        self._welcome = seat.welcome()
        self._api = Api(self._welcome.access.endpoint, self._welcome.access.timeouts.request)
        self.redactor = Redactor.for_run(profile, self._welcome.access.endpoint.authorization)

    def conduct(
        self, case: CaseInfo, body: Callable[[Trial], object], *, next_company: Company | None = None
    ) -> Recording:
        header = Header(case=case.id, level=case.level, headline=list(case.headline), operator=self.profile.name)
        try:
            for feature in case.needs:
                if feature not in self.profile.contract.features:
                    raise NotApplicable(f"The profile does not claim the feature {feature.value!r}.")
            self.seat.enter(case.company)
            started = time.monotonic()
            history = self._record(header, case.company, body)
            return Recording(self.redactor.history(history), time.monotonic() - started)
        except (NotApplicable, SetupError) as error:
            return Recording(self.redactor.history(History(header, [_explain(error)])), 0)
        finally:
            # The seat is kept for the next case, or an outage would begin without it.
            if next_company is None or Company.ALONE in (case.company, next_company):
                with suppress(SetupError):
                    self.seat.leave()

    def _record(self, header: Header, company: Company, body: Callable[[Trial], object]) -> History:
        site = Site(self._api, self._welcome.access, self.profile, self._welcome.run_id)
        recorder = Recorder(header, site)
        trial = Trial(site, recorder, self.seat, company)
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
            site.clear(pods_have_ended=all(job.verdict and all(p.stopped for p in job.pods.values()) for job in jobs))
        return recorder.history

    def _root_cause(self, trial: Trial, error: NotApplicable | SetupError) -> NotApplicable | SetupError:
        if isinstance(error, SetupError):
            try:
                if self.seat.await_health():
                    error = after_stall(error)
                with suppress(CannotGoOn):
                    trial.stage.note_incidents()
                    if isinstance(error, PodStuck | OperatorSilent):
                        self.seat.check_serving(isinstance(error, OperatorSilent))
            except SetupError as cause:
                return cause
        return error


def _play(trial: Trial, body: Callable[[Trial], object]) -> str | None:
    """Why the case stopped early, if it did."""
    try:
        body(trial)
        trial.stage.vouch()
    except CannotGoOn as stop:
        with suppress(CannotGoOn):
            for job in trial.jobs:
                if job.trace.verdict and not job.trace.settled() and not trial.stage.operator_is_down:
                    trial.stage.watch_quietly(job.trace.submission.job, by_canary=False)
            trial.stage.vouch()
        return str(stop)
    return None


def _explain(error: NotApplicable | SetupError) -> Skip | Trouble:
    if isinstance(error, NotApplicable):
        return Skip(detail=str(error), left_out=isinstance(error, NotPermitted))
    return Trouble(detail=str(error))
