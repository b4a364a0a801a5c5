"""Which faults are armed, and what has passed. Cases set it from their threads, and the proxy consults it."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from conformance.model.fault import CRASHES, EFFECTS, Effect, Target, Traffic, Watched, WriteTrigger
from conformance.profiles.schema import ProfileDocument
from conformance.proxy.calls import Call

_TARGETS: dict[Watched | None, Target] = {"job": "job", "pods": "child", None: "any"}


@dataclass
class _Namespace:
    armed: list[WriteTrigger] = field(default_factory=list)
    writes: list[Target] = field(default_factory=list)
    strikes: list[str] = field(default_factory=list)
    is_scoped: bool = False  # a crash cuts this namespace off, and the kill comes later
    is_cut_off: bool = False  # nothing that the operator sends about it may arrive, as if the operator were dead
    held: set[Watched] = field(default_factory=set)
    holds_writes_of: Target | None = None
    held_writes: list[str] = field(default_factory=list)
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

    def observe(self, namespace: str, *, scoped: bool = False) -> None:
        """Afresh: what was armed there is forgotten."""
        with self._lock:
            self._namespaces[namespace] = _Namespace(is_scoped=scoped)

    def forget(self, namespace: str) -> None:
        with self._lock:
            self._namespaces.pop(namespace, None)
        self.on_watch_change()

    def arm(self, namespace: str, trigger: WriteTrigger) -> None:
        with self._lock:
            self._namespaces[namespace].armed.append(trigger)

    def disarm(self, namespace: str, effect: Effect) -> None:
        with self._lock:
            state = self._namespaces[namespace]
            state.armed = [each for each in state.armed if each.effect != effect]

    def traffic(self, namespace: str) -> Traffic:
        with self._lock:
            state = self._namespaces[namespace]
            restarting = self.is_restarting or state.is_cut_off
            idle = 0 if state.under_way or restarting else time.monotonic() - state.last_seen
            return Traffic(tuple(state.writes), tuple(state.strikes), idle, restarting)

    def hold(self, watched: Watched, namespace: str | None = None) -> None:
        with self._lock:
            self._holds_of(namespace).add(watched)

    def release(self, watched: Watched | None = None, namespace: str | None = None) -> None:
        """None releases all."""
        with self._lock:
            held = self._holds_of(namespace)
            held -= {watched} if watched else set(held)
        self.on_watch_change()

    def expire(self, watched: Watched, namespace: str | None = None) -> None:
        """What was held back is lost, and the operator must list afresh."""
        self.expiries[watched] += 1
        self.release(watched, namespace)

    def hold_writes(self, namespace: str, of: Target | None) -> None:
        """None lets them land."""
        with self._lock:
            state = self._namespaces[namespace]
            state.holds_writes_of, state.held_writes = of, []
        self.on_watch_change()

    def held_writes(self, namespace: str) -> list[str]:
        with self._lock:
            return list(self._namespaces[namespace].held_writes)

    def holds(self, call: Call) -> bool:
        with self._lock:
            state = self._namespaces.get(call.namespace, _Namespace())
            is_held = call.is_write and state.holds_writes_of in ("any", _TARGETS[self.watched(call)])
            if is_held and str(call) not in state.held_writes:
                state.held_writes.append(str(call))
                state.last_seen = time.monotonic()
            return is_held

    def sort_out(self, watched: Watched, events: list[bytes]) -> tuple[list[bytes], list[bytes]]:
        """Those to deliver, and those to keep. A namespace's name is random, and plain in JSON and in protobuf."""
        with self._lock:
            held = [name.encode() for name, state in self._namespaces.items() if watched in state.held]
        kept = [event for event in events if any(name in event for name in held)]
        return [event for event in events if event not in kept], kept

    def is_cut_off(self, namespace: str) -> bool:
        state = self._namespaces.get(namespace)
        return state is not None and state.is_cut_off

    def reconnect(self) -> None:
        """Once the operator is dead. The next process starts with a fresh cache."""
        with self._lock:
            for state in self._namespaces.values():
                state.is_cut_off, state.held = False, set()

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

    def _holds_of(self, namespace: str | None) -> set[Watched]:
        return self.held if namespace is None else self._namespaces[namespace].held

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
        if due.effect in CRASHES and state.is_scoped:
            state.is_cut_off = True
        elif due.effect in CRASHES:
            self.is_dying = self.is_restarting = True
        return due.effect

    def _can_strike(self, fault: WriteTrigger, call: Call, target: Target) -> bool:
        """A fault that cannot strike at its write waits for the next."""
        if fault.effect == "conflict":
            return target == "job" and call.method in ("PUT", "PATCH")
        return fault.of in ("any", target) and not (fault.effect in CRASHES and self.is_restarting)
