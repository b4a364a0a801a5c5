"""Which steps a history shows, and in which states they found the job."""

from conformance.expected.trace import JobTrace
from conformance.model.history import Action
from conformance.model.premise import StepInState

# These only prepare or follow up what a user or a cluster does, or are aimed at the operator's requests.
_NOT_COUNTED = frozenset(
    {
        *(
            Action.IGNORE_SIGTERM,
            Action.RESTORE_SIGTERM,
            Action.RELEASE_POD,
            Action.STOP_OPERATOR,
            Action.OPERATOR_STOPPED,
        ),
        *(Action.ARM_FAULT, Action.REFUSED, Action.PASS_OVER),
    }
)


def steps_in_states(job: JobTrace) -> set[StepInState]:
    """Each step with the state of its own replica, and with that of each other one."""
    found = set()
    for each in job.expected.reached:
        if each.action not in _NOT_COUNTED:
            found |= {
                StepInState(step=each.action, stage=each.stage, state=state, of_own_replica=state is each.state)
                for state in each.states | ({each.state} if each.state else set())
            }
    return found
