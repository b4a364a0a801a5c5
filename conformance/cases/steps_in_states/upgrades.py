"""The case that upgrades the operator under a job in each state."""

from dataclasses import replace

from conformance.cases.scenarios import scenario_case
from conformance.cases.steps_in_states.pairs import FAMILY, taken_in
from conformance.cases.steps_in_states.states import STATES
from conformance.declaring import Case
from conformance.expected.state import Stage
from conformance.model.case import Company
from conformance.model.history import Action
from conformance.model.scenario import Scenario
from conformance.model.verdict import Level

_RULES = ["finished-work-is-not-rerun", "running-pods-are-left-alone", "verdict-is-final", "counts-are-kept"]


def upgrade_case(name: str) -> Case:
    state = STATES[name]
    job = {**state.job, **({"restart": "new-pod"} if state.failure == "retryable" else {})}
    # All share one outage, and so its signal.
    steps = [each | {"signal": "SIGTERM"} if each["do"] == "stop-operator" else each for each in state.steps]
    scenario = {"rules": _RULES, "job": job, "steps": [*steps, {"do": "upgrade"}, {"do": "observe"}]}
    case = scenario_case(Scenario.model_validate(scenario), name)
    situation = taken_in(name, Action.UPGRADE)
    if state.stage is Stage.DELETED:  # an operator may have stopped the work that the lingering pod hosted
        situation = situation.model_copy(update={"state": None})
    info = replace(
        case.info,
        name="upgraded-while",
        summary=f"A job {state.summary} goes on as it was when the operator is upgraded.",
        family=FAMILY,
        stated_level=Level.EXTENDED,
        company=Company.UPGRADE,
        needs=tuple(dict.fromkeys([*case.info.needs, *state.needs])),
        applies=(*case.info.applies, *state.applies),
        premise=(*case.info.premise, situation),
    )
    return replace(case, info=info)
