"""What the fault proxy sees of one case's namespace. Each fault that it strikes there goes into the history."""

import threading
from contextlib import suppress
from typing import TYPE_CHECKING

from conformance.errors import SetupError
from conformance.model.fault import Traffic
from conformance.model.history import Action, Step

if TYPE_CHECKING:
    from conformance.harness.waiter import Waiter

_POLL_SECONDS = 0.03


class ProxyTraffic:
    def __init__(self, waiter: "Waiter", namespace: str, *, is_scoped: bool) -> None:
        """Scoped, a crash or a hold concerns this namespace alone."""
        self.fault_table = waiter.run_client.fault_table
        self.scope = namespace if is_scoped else None
        self._waiter = waiter
        self._namespace = namespace
        self._strikes_recorded = 0
        self._recording = threading.Lock()
        self._closed = threading.Event()
        self.fault_table.observe(namespace, scoped=is_scoped)
        waiter.is_cut_off = lambda: self.fault_table.is_cut_off(namespace) and not waiter.run_client.is_in_outage
        self._recorder = threading.Thread(target=self._record_strikes, daemon=True)
        self._recorder.start()

    def read(self) -> Traffic:
        with self._recording:
            self._waiter.run_client.check_run()
            traffic = self.fault_table.traffic(self._namespace)
            for strike in traffic.strikes[self._strikes_recorded :]:
                self._waiter.record(Step(action=Action.FAULT, detail=strike))
            self._strikes_recorded = len(traffic.strikes)
        return traffic

    def await_idle(self, *, or_strike: bool = False) -> None:
        """Let the operator do all that it will on what it can see. One that never rests is left to go on.

        With `or_strike` it is enough that a fault has struck, and that the operator is back.
        """
        # A controller may gather changes for a second before it acts on them.
        quiet, started = self._waiter.timeouts.quiet * 1.3, self._waiter.recorder.seconds()
        while True:
            self._waiter.ride_out_crash()
            traffic, waited = self.read(), self._waiter.recorder.seconds() - started
            is_idle = min(traffic.idle_seconds, waited) >= quiet or waited > self._waiter.timeouts.reaction
            if not traffic.restarting and (is_idle or (or_strike and traffic.strikes)):
                return
            self._waiter.pause(_POLL_SECONDS)

    def await_restart(self) -> None:
        """After a crash, if there was one."""
        while self.read().restarting and not self._waiter.run_client.is_in_outage:
            if not self._waiter.ride_out_crash():
                self._waiter.pause(_POLL_SECONDS)

    def close(self) -> None:
        self._closed.set()
        self._recorder.join()
        self.fault_table.forget(self._namespace)

    def _record_strikes(self) -> None:
        with suppress(SetupError):
            while not self._closed.wait(_POLL_SECONDS):
                self.read()
