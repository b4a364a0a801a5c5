"""Every time that the harness waits, in seconds. `--timeout-scale` multiplies them all."""

from dataclasses import dataclass, fields, replace

# Timestamps are whole seconds, so one that is rewritten any sooner may look the same. This one is never scaled.
NEXT_SECOND = 1.2
_FEW_REPLICAS = 10


@dataclass(frozen=True)
class Timeouts:
    startup: float = 120  # a cluster or an operator comes up, or a task driver runs its job
    request: float = 30  # the API server answers
    stall: float = 3  # a cluster that takes longer to show its state has held up the operator too
    pod: float = 30  # a node starts or stops a pod
    stuck: float = 5  # a pod recovers from an error that is seldom transient, such as a failed pull
    canary: float = 30  # the operator takes a canary job one step further
    reaction: float = 10  # the operator reacts, before a canary is sent
    last_chance: float = 5  # the operator reacts, after it has served a canary
    catch_up: float = 3  # the status shows an exit, before a canary shows it instead
    backoff: float = 15  # added to `reaction` for a first retry, and doubled for each further one
    failover: float = 60  # a standby takes over a dead leader's lease
    quiet: float = 1  # nothing may happen, once the operator has caught up
    short_timer: float = 2  # a deadline or TTL that is meant to pass
    roomy_deadline: float = 7  # a deadline that a job is meant to beat

    def reaction_to(self, replicas: int) -> float:
        """A large job costs requests for each pod, and a small canary overtakes it meanwhile."""
        return self.reaction + self.pod * max(replicas - _FEW_REPLICAS, 0) / 100

    def scaled(self, factor: float) -> "Timeouts":
        return replace(self, **{field.name: getattr(self, field.name) * factor for field in fields(self)})

    def allowing(self, seconds: float) -> "Timeouts":
        """For an operator that may not notice a change for so long. It must not hide a fault by that either."""
        once = {name: getattr(self, name) + seconds for name in ("startup", "canary", "reaction", "catch_up", "quiet")}
        return replace(self, **once, roomy_deadline=self.roomy_deadline + 3 * seconds)

    @property
    def roomy_ttl(self) -> int:
        """One that leaves time for a canary and a quiet window after the verdict."""
        return round(2 * (self.short_timer + self.quiet))

    def with_longer_timers(self) -> "Timeouts":
        """For a case whose steps a slow machine did not get through before the job's deadline or TTL."""
        return replace(self, short_timer=3 * self.short_timer, roomy_deadline=3 * self.roomy_deadline)

    def hasty(self) -> "Timeouts":
        """For a search, whose findings are then confirmed with the ordinary time-outs."""
        return replace(self, reaction=self.reaction / 5, last_chance=self.last_chance / 4, quiet=self.quiet / 4)


EMBEDDED = Timeouts()
# A kubelet needs seconds where the stand-in needs milliseconds, and may have to pull an image.
REAL_NODES = Timeouts(startup=300, stall=5, pod=120, canary=120, reaction=20, catch_up=5, roomy_deadline=30)
