"""What keeps a unit from starting, however far behind its operator is."""

from conformance.expected.state import Expected
from conformance.expected.units import Dependency, UnitState
from conformance.model.shape import ReplicaId


def unmet_dependencies(state: Expected, replica: ReplicaId) -> list[Dependency]:
    """Those that no operator can have taken for met, then or earlier."""

    def may_be_met(dependency: Dependency) -> bool:
        if dependency.state is UnitState.SUCCEEDED:
            return state.may_have_ended(dependency.unit, "succeeded")
        return dependency.unit in state.units and state.units[dependency.unit].has_started

    progress = state.units.get(replica)
    is_ordered = progress is not None and progress.unit.runs_in != "created"
    return [each for each in progress.unit.after if not may_be_met(each)] if progress and is_ordered else []


def ahead_of_exit_handler(state: Expected) -> list[ReplicaId]:
    """The units that the handler must still wait for. It need not wait for one that the operator may be stopping."""
    others = [each.unit.id for each in state.in_spec() if not each.unit.is_exit_handler]
    is_failing = "failed" in state.permitted
    if state.may_stop_pods_at >= 0 or state.is_late or (is_failing and state.contract.terms.failure == "at-once"):
        return []
    if is_failing:
        return [each for each in others if state.state_of(each) is UnitState.RUNNING]
    return [each for each in others if not state.may_have_ended(each, "succeeded")]
