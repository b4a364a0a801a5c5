"""Which faults are armed, and what has passed. Cases set it from their threads, and the proxy consults it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from conformance.model.fault import CRASHES, EFFECTS, Effect, Target, Traffic, Watched, WriteFault
from conformance.profiles.schema import ProfileDocument
from conformance.proxy.calls import Call

_TARGETS: dict[Watched | None, Target] = {"job": "job", "pods": "child", None: "any"}


@dataclass
class _Namespace:
    armed: list[WriteFault] = field(default_factory=list)
    writes: list[Target] = field(default_factory=list)
    strikes: list[str] = field(default_factory=list)
    under_way: int = 0
    last_seen: float = field(default_factory=time.monotonic)


class FaultTable:
    def __init__(self, document: ProfileDocument) -> None:
        job = (document.resource.api_version.rpartition("/")[0], document.resource.plural)
        self._watched: dict[tuple[str, str], Watched] = {("", "pods"): "pods", job: "job"}
        if document.job.child_jobs:
            self._watched.setdefault(("batch", "jobs"), "pods")  # such an operator sees its pods through these
        self._lock = threading.Lock()
        self._namespaces: dict[str, _Namespace] = {}
        self.held: set[Watched] = set()
        self.expiries: Counter[Watched] = Counter()
        self.on_watch_change: Callable[[], None] = lambda: None
        self.is_dying = False  # nothing more that the operator sends may arrive
        self.is_restarting = False
        self.has_seen_a_write = False  # of a job or a pod; if not, the operator goes another way

    def watched(self, call: Call) -> Watched | None:
        return self._watched.get(call.resource)

    def observe(self, namespace: str) -> None:
        """Afresh: what was armed there is forgotten."""
        with self._lock:
            self._namespaces[namespace] = _Namespace()

    def forget(self, namespace: str) -> None:
        with self._lock:
            self._namespaces.pop(namespace, None)

    def arm(self, namespace: str, fault: WriteFault | None) -> None:
        """None disarms."""
        with self._lock:
            state = self._namespaces[namespace]
            state.armed = [*state.armed, fault] if fault else []

    def traffic(self, namespace: str) -> Traffic:
        with self._lock:
            state = self._namespaces[namespace]
            idle = 0 if state.under_way or self.is_restarting else time.monotonic() - state.last_seen
            return Traffic(tuple(state.writes), tuple(state.strikes), idle, self.is_restarting)

    def hold(self, watched: Watched) -> None:
        self.held.add(watched)

    def release(self, watched: Watched | None = None) -> None:
        """None releases all."""
        self.held -= {watched} if watched else set(self.held)
        self.on_watch_change()

    def expire(self, watched: Watched) -> None:
        """What was held back is lost, and the operator must list afresh."""
        self.expiries[watched] += 1
        self.release(watched)

    def note_restart(self) -> None:
        with self._lock:
            self.is_restarting = False
            for state in self._namespaces.values():
                state.last_seen = time.monotonic()

    @contextmanager
    def passing(self, call: Call) -> Iterator[Effect | None]:
        """What is to happen to this request."""
        with self._lock:
            state = self._namespaces.get(call.namespace, _Namespace())
            state.under_way += 1
            effect = self._count(call, state) if call.is_write else None
        try:
            yield effect
        finally:
            with self._lock:
                state.under_way -= 1
                state.last_seen = time.monotonic()

    def _count(self, call: Call, state: _Namespace) -> Effect | None:
        target = _TARGETS[self.watched(call)]
        state.writes.append(target)
        self.has_seen_a_write |= target != "any"
        state.armed = [replace(f, write=f.write - 1) if f.of in ("any", target) else f for f in state.armed]
        due = next((f for f in state.armed if f.write <= 0 and self._can_strike(f, call, target)), None)
        if due is None:
            return None
        state.armed.remove(due)
        state.strikes.append(f"{EFFECTS[due.effect]} {call}")
        if due.effect in CRASHES:
            self.is_dying = self.is_restarting = True
        return due.effect

    def _can_strike(self, fault: WriteFault, call: Call, target: Target) -> bool:
        """A fault that cannot strike at its write waits for the next."""
        if fault.effect == "conflict":
            return target == "job" and call.method in ("PUT", "PATCH")
        return fault.of in ("any", target) and not (fault.effect in CRASHES and self.is_restarting)
