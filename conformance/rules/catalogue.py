"""Every rule, in the order of the specification. An earlier rule makes the better headline."""

from conformance.rules.families import (
    agreement,
    blocked,
    cleanup,
    counters,
    failure,
    finality,
    kueue,
    live_state,
    order,
    progress,
    queueing,
    reexecution,
    retries,
    shutdown,
    success,
    survival,
    tasks,
    timers,
    timestamps,
)
from conformance.rules.rule import Family, Rule

SPECIFICATION_VERSION = "3.0"

FAMILIES: list[Family] = [
    success.family,
    failure.family,
    survival.family,
    progress.family,
    counters.family,
    reexecution.family,
    order.family,
    shutdown.family,
    agreement.family,
    finality.family,
    retries.family,
    cleanup.family,
    live_state.family,
    timestamps.family,
    timers.family,
    blocked.family,
    queueing.family,
    kueue.family,
    tasks.family,
]
RULES: dict[str, Rule] = {rule.id: rule for family in FAMILIES for rule in family.rules}
