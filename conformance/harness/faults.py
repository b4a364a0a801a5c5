"""The fault proxy, as a case sees it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from conformance.errors import NotApplicable, SetupError
from conformance.faults.base import Injector
from conformance.faults.watches import WatchExpiry, WatchHold
from conformance.faults.writes import WriteFault, WriteHold
from conformance.harness.trial import Trial
from conformance.kube.waiting import wait_until
from conformance.model.fault import Effect, Target, Watched


class Faults:
    def __init__(self, injector: Injector) -> None:
        self.traffic = injector.traffic
        self._injector = injector

    def arm(self, effect: Effect, write: int = 1, of: Target = "any") -> None:
        """Strike at the Nth write from now on in the case's namespace."""
        self._injector.start(WriteFault(effect, write, of))

    def disarm(self) -> None:
        self._injector.end_each(WriteFault)

    def must_have_struck(self) -> None:
        if not self.traffic.read().strikes:
            raise NotApplicable("The operator made no write of the kind at which this case's fault strikes.")

    def await_held_write(self) -> None:
        waiter, table = self._injector.waiter, self.traffic.fault_table
        try:
            wait_until(lambda: table.held_writes(self._injector.namespace), waiter.timeouts.reaction, "a write")
        except SetupError as error:
            waiter.confirm_evidence()
            raise NotApplicable("The operator made no write of the kind that this case holds back.") from error

    def hold(self, watched: Watched) -> None:
        self._injector.start(WatchHold(watched))

    def release(self, watched: Watched | None = None) -> None:
        if watched:
            self._injector.end(WatchHold(watched))
        else:
            self._injector.end_each(WatchHold)

    def expire(self, watched: Watched) -> None:
        self._injector.start(WatchExpiry(watched))

    def await_idle(self, *, or_strike: bool = False) -> None:
        self.traffic.await_idle(or_strike=or_strike)


@contextmanager
def injecting(trial: Trial) -> Iterator[Faults]:
    faults = Faults(trial.injector)
    try:
        yield faults
    finally:
        with suppress(SetupError):
            faults.release()
            trial.injector.end_each(WriteHold)
            faults.disarm()
        trial.injector.stop_observing()
