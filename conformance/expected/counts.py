"""The least and the most that a role's counts can truthfully say, in the profile's unit."""

from conformance.expected.state import Expected
from conformance.expected.units import LIVE, NOT_STOPPED, Result, UnitState
from conformance.model.status import Counts


def most_ever(state: Expected, role: str, pods: int) -> Counts:
    """However far behind the operator is. `pods` is all that the role ever got, as their watch may be behind too."""
    size = state.largest.get(role, 0)
    if state.contract.terms.count_unit == "role" and role in state.largest:
        size = max(size, 1)  # a role without replicas is still one child Job, which completes
    successes, retries = state.total("successes", role), state.total("retries", role)
    # The attempt that follows a loss can end with the job before it has a pod, as the first can.
    is_cut_short = state.shape.options.restart != "never" and (state.is_over or state.may_be_over)
    attempts = max(pods, size + is_cut_short * state.total("losses", role)) + retries
    active = 0 if state.is_suspended and not state.switches else attempts
    if state.stops_with_zero and (state.is_disturbed or state.is_over):
        return Counts(active, attempts, attempts)  # a pod that is stopped ends in either phase
    if state.is_over:
        # A replica that was live at the end may be counted either way, whatever it did afterwards.
        then = state.totals if state.totals_at_decision is None else state.totals_at_decision
        succeeded = max(successes, size - then.get((role, "seen-failures"), 0))
        return Counts(active, succeeded, attempts - then.get((role, "seen-successes"), 0))
    if state.may_stop_pods_at >= 0 or state.may_recount or state.may_be_over:
        return Counts(active, successes, attempts - successes)  # pods that the operator stops may count as failed
    return Counts(active, successes, state.total("failures", role) + retries + state.total("losses", role))


def least_now(state: Expected, role: str) -> Counts:
    """Of an unfinished job whose operator has caught up."""
    running = state.count_units(UnitState.RUNNING, role=role)
    if state.contract.terms.count_unit == "role":
        return Counts(active=min(running, 1))
    return Counts(running, state.count_remembered(role, Result.SUCCESS), state.count_remembered(role, Result.TOLERATED))


def most_active_now(state: Expected, role: str) -> int:
    """A child Job that is between two pods may count as active, unless it is suspended."""
    unit = state.contract.terms.count_unit
    if unit == "pod" or state.is_suspended:
        return state.count_pods(*NOT_STOPPED, role=role)
    left = state.shape.roles.get(role, 0) - state.count_remembered(role, Result.SUCCESS)
    return left if unit == "child" else min(left, 1)


def live_pods(state: Expected, role: str) -> int:
    live = state.count_pods(*LIVE, role=role)
    return min(live, 1) if state.contract.terms.count_unit == "role" else live


def least_at_verdict(state: Expected, role: str) -> Counts:
    known = [ending.result for ending in state.must_count if ending.replica.role == role]
    succeeded, failed = known.count(Result.SUCCESS), known.count(Result.FATAL)
    if state.contract.terms.count_unit == "role":
        return Counts(0, int(0 < state.shape.roles[role] <= succeeded), min(failed, 1))
    return Counts(0, succeeded, failed)
