"""The fault proxy, as a case sees it. Everything that it does goes into the history."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from conformance.errors import NotApplicable, SetupError
from conformance.harness.trial import Trial
from conformance.model.case import Company
from conformance.model.fault import CRASHES, Effect, Target, Traffic, Watched, WriteFault
from conformance.model.history import Action, Step

_Switch = Callable[[Watched, str | None], None]
_POLL_SECONDS = 0.03
_SHARING_A_HOLD: dict[Watched, Company] = {"pods": Company.STALE_PODS, "job": Company.STALE_JOB}


class Faults:
    def __init__(self, trial: Trial) -> None:
        self._trial = trial
        self._waiter = trial.waiter
        self._run_client = trial.waiter.run_client
        self._fault_table = self._run_client.fault_table
        self._namespace = trial.namespace
        self._held: set[Watched] = set()
        self._recording = threading.Lock()
        self._scope = trial.namespace if trial.company is Company.SCOPED else None
        self._is_in_outage = False
        self.strikes = 0
        if self._scope:
            self._waiter.is_cut_off = lambda: self._fault_table.is_cut_off(self._namespace) and not self._is_in_outage

    @property
    def holds_a_watch(self) -> bool:
        return bool(self._held)

    def arm(self, effect: Effect, write: int = 1, of: Target = "any") -> None:
        """Strike at the Nth write from now on in the case's namespace."""
        if effect in CRASHES:
            self._needs_operator_alone()
        fault = WriteFault(effect, write, of)
        self._waiter.record(Step(action=Action.ARM_FAULT, detail=str(fault)))
        self._fault_table.arm(self._namespace, fault)

    def disarm(self) -> None:
        self._fault_table.arm(self._namespace, None)
        self.await_restart()

    def must_have_struck(self) -> None:
        self.traffic()
        if not self.strikes:
            raise NotApplicable("The operator made no write of the kind at which this case's fault strikes.")

    def hold(self, watched: Watched) -> None:
        """Until it is released, nothing can be expected of the operator."""
        if self._trial.company is not _SHARING_A_HOLD[watched]:
            self._needs_operator_alone()
        if not self._scope:
            self._trial.await_company()
        self._switch(Action.HOLD_WATCH, self._fault_table.hold, watched, self._held | {watched})

    def release(self, watched: Watched | None = None) -> None:
        for each in [watched] if watched else sorted(self._held):
            self._switch(Action.RELEASE_WATCH, self._fault_table.release, each, self._held - {each})

    def expire(self, watched: Watched) -> None:
        self._needs_operator_alone()
        self._switch(Action.EXPIRE_WATCH, self._fault_table.expire, watched, self._held - {watched})

    @contextmanager
    def outage(self) -> Iterator[None]:
        """In place of `Trial.operator_down`, for a case that is scoped."""
        self._waiter.record(Step(action=Action.STOP_OPERATOR, detail="SIGKILL"))
        self._fault_table.cut_off(self._namespace)
        self._is_in_outage = self._waiter.operator_is_down = True
        yield
        self._waiter.record(Step(action=Action.START_OPERATOR))
        self._is_in_outage = self._waiter.operator_is_down = False
        self._waiter.ride_out_crash()

    def await_idle(self, *, or_strike: bool = False) -> None:
        """Let the operator do all that it will on what it can see. One that never rests is left to go on.

        With `or_strike` it is enough that a fault has struck, and that the operator is back.
        """
        # A controller may gather changes for a second before it acts on them.
        quiet, started = self._waiter.timeouts.quiet * 1.3, self._waiter.recorder.seconds()
        while True:
            self._waiter.ride_out_crash()
            traffic, waited = self.traffic(), self._waiter.recorder.seconds() - started
            is_idle = min(traffic.idle_seconds, waited) >= quiet or waited > self._waiter.timeouts.reaction
            if not traffic.restarting and (is_idle or (or_strike and traffic.strikes)):
                return
            self._waiter.pause(_POLL_SECONDS)

    def await_restart(self) -> None:
        while self.traffic().restarting and not self._is_in_outage:
            if not self._waiter.ride_out_crash():
                self._waiter.pause(_POLL_SECONDS)

    def traffic(self) -> Traffic:
        with self._recording:
            traffic = self._run_client.traffic(self._namespace)
            for strike in traffic.strikes[self.strikes :]:
                self._waiter.record(Step(action=Action.FAULT, detail=strike))
            self.strikes = len(traffic.strikes)
        return traffic

    def _switch(self, action: Action, switch: _Switch, watched: Watched, held: set[Watched]) -> None:
        self._waiter.record(Step(action=action, detail=watched))
        if self._scope:
            switch(watched, self._scope)
        else:
            self._run_client.together(partial(switch, watched, None))
        self._held = held
        self._waiter.operator_is_down = bool(held)

    def _needs_operator_alone(self) -> None:
        if self._trial.company not in (Company.ALONE, Company.SCOPED):
            raise ValueError("a case that crashes the operator or holds its watches needs the company ALONE")


@contextmanager
def injecting(trial: Trial) -> Iterator[Faults]:
    fault_table = trial.waiter.run_client.fault_table
    fault_table.observe(trial.namespace, scoped=trial.company is Company.SCOPED)
    trial.is_interfered_with = True
    faults, over = Faults(trial), threading.Event()

    def record_strikes() -> None:
        with suppress(SetupError):
            while not over.wait(_POLL_SECONDS):
                faults.traffic()

    recorder = threading.Thread(target=record_strikes, daemon=True)
    recorder.start()
    try:
        yield faults
    finally:
        over.set()
        recorder.join()
        with suppress(SetupError):
            faults.release()
            faults.disarm()
            fault_table.forget(trial.namespace)
