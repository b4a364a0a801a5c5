"""The words for faults, which scenario files, the fault proxy and conformance/faults share."""

from dataclasses import dataclass
from typing import Literal

Effect = Literal["crash-before", "crash-after", "conflict", "throttle", "error", "lose-reply"]
# job: the job itself, its status included. child: a pod, or a batch Job that runs one.
Target = Literal["any", "job", "child"]
Watched = Literal["pods", "job"]
# evicted: the pod stays Terminating until it is collected. marked-failed: it stays, with its containers "running".
NodeLoss = Literal["evicted", "marked-failed", "force-deleted"]

StopSignal = Literal["SIGKILL", "SIGTERM"]

CRASHES: tuple[Effect, ...] = ("crash-before", "crash-after")

EFFECTS: dict[Effect, str] = {
    "crash-before": "the operator is killed just before",
    "crash-after": "the operator is killed just after",
    "conflict": "another client writes the job just before",
    "throttle": "429 Too Many Requests answers",
    "error": "500 Internal Server Error answers",
    "lose-reply": "the reply is lost to",
}


@dataclass(frozen=True)
class WriteTrigger:
    """What the proxy is to do, and at which write."""

    effect: Effect
    write: int = 1  # counted from when the fault is armed, among the writes of this target
    of: Target = "any"

    def __str__(self) -> str:
        return f"{EFFECTS[self.effect]} write {self.write}" + ("" if self.of == "any" else f" of a {self.of}")


@dataclass(frozen=True)
class Traffic:
    """What the proxy has seen and done in one namespace."""

    writes: tuple[Target, ...]
    strikes: tuple[str, ...]
    idle_seconds: float  # 0 while a request is under way, or the operator is being restarted
    restarting: bool
