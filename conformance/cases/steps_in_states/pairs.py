"""Each state with each step: its scenario, and the case that has it."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

from conformance.cases.scenarios import scenario_case
from conformance.cases.steps_in_states.states import FIRST_WORKER, STATES
from conformance.cases.steps_in_states.steps import STEPS
from conformance.declaring import Case
from conformance.expected.state import Stage
from conformance.expected.units import UnitState
from conformance.model.base import Json
from conformance.model.case import Requirement
from conformance.model.history import Action
from conformance.model.premise import Premise, StepInState
from conformance.model.scenario import LAST_WORKER, Scenario, ScenarioStep
from conformance.model.verdict import Level

FAMILY = "Each step in each state"
_RETRIES = 6  # more than any scenario uses

# Pairs that another case has already, by state and step.
_WRITTEN_OUT = {
    ("unscheduled", "failed-by-node"): "node-rejects-pod",
    ("unscheduled", "node-lost"): "node-is-lost[evicted]",
    ("unscheduled", "other-succeeds"): "worker-finishes-while-others-are-pending",
    ("initializing", "fails"): "init-container-fails[never]",
    ("initializing", "crashes"): "init-container-fails[replace]",
    ("running", "succeeds"): "all-succeed[every-role]",
    ("running", "fails"): "missing-data-file[last-worker]",
    ("running", "crashes"): "crash-heals[replace]",
    ("running", "pod-deleted"): "live-pod-is-lost[worker-deleted]",
    ("running", "evicted"): "live-pod-is-lost[worker-evicted]",
    ("running", "preempted"): "stopped-program-exits-zero[preempted]",
    ("running", "failed-by-node"): "live-pod-is-lost[worker-failed-by-node]",
    ("running", "other-succeeds"): "one-worker-finishes-early[succeeded]",
    ("running", "other-fails"): "missing-data-file[first-worker]",
    ("running", "other-crashes"): "crash-heals[by-exit-code]",
    ("running", "other-evicted"): "live-pod-is-lost[worker-evicted]",
    ("running", "suspended"): "suspended-mid-run[once]",
    ("running", "added-container-killed"): "added-container-is-killed[alone]",
    ("running", "cancelled"): "job-is-cancelled[while-running]",
    ("running", "grown"): "resize[up]",
    ("running", "shrunk"): "resize[down]",
    ("running", "job-deleted"): "delete-and-recreate[while-running]",
    ("running", "restart"): "operator-restart-mid-job[SIGKILL-still-running]",
    ("terminating", "succeeds"): "deleted-program-exits-zero",
    ("partly-done", "collected"): "finished-pod-is-collected[once-counted]",
    ("partly-done", "other-succeeds"): "one-worker-finishes-early[succeeded]",
    ("partly-done", "other-fails"): "one-worker-finishes-early[failed]",
    ("partly-done", "other-crashes"): "retry-beside-finished-worker",
    ("suspended", "resumed"): "suspended-mid-run[once]",
    ("suspended", "grown"): "resized-while-suspended",
    ("succeeding-unseen", "collected"): "deciding-pods-are-collected-unseen",
    ("succeeded", "collected"): "pods-are-collected-after-verdict[succeeded]",
    ("succeeded", "suspended"): "finished-job-is-suspended[succeeded]",
    ("succeeded", "annotated"): "finished-job-is-annotated",
    ("succeeded", "job-deleted"): "delete-and-recreate[after-it-succeeded]",
    ("succeeded", "restart"): "operator-restart-after-completion[succeeded]",
    ("failed", "collected"): "pods-are-collected-after-verdict[failed]",
    ("failed", "suspended"): "finished-job-is-suspended[failed]",
    ("failed", "job-deleted"): "delete-and-recreate[after-it-failed]",
    ("failed", "restart"): "operator-restart-after-completion[failed]",
    ("outlived", "succeeds"): "contrary-exit-after-verdict[failed]",
}


@dataclass(frozen=True)
class Pair:
    state: str
    step: str

    @property
    def why_impossible(self) -> str | None:
        found = STEPS[self.step].in_state(STATES[self.state])
        return found if isinstance(found, str) else None

    @property
    def is_generated(self) -> bool:
        return not self.why_impossible and (self.state, self.step) not in _WRITTEN_OUT

    @property
    def case_id(self) -> str:
        return _WRITTEN_OUT.get((self.state, self.step), f"while-{self.state}[{self.step}]")

    @cached_property
    def last_step(self) -> ScenarioStep:
        return ScenarioStep.model_validate(STEPS[self.step].in_state(STATES[self.state]))

    @property
    def premise(self) -> StepInState:
        step = self.last_step
        return taken_in(self.state, str(step.action), of_own_replica=step.replica == LAST_WORKER)

    def scenario(self) -> Scenario:
        """It ends with the step."""
        return Scenario.model_validate({"job": self._job(), "steps": [*STATES[self.state].steps, self.last_step]})

    def case(self) -> Case:
        state, step, scenario = STATES[self.state], STEPS[self.step], self.scenario()
        # A job that is over is watched anyway, at the scenario's end.
        is_over = state.stage is Stage.FINISHED or (state.stage is Stage.DECIDED and state.is_unseen)
        watched = scenario.model_copy(
            update={"steps": [*scenario.steps, *[ScenarioStep(do="observe")] * (not is_over)]}
        )
        case = scenario_case(watched, self.step)
        needs_the_other = state.failure == "retryable" and self.last_step.replica == FIRST_WORKER
        of_retry = [Requirement.RETRY_OF_ONE_REPLICA] * needs_the_other
        of_deletion = (Requirement.WORK_OUTLIVES_JOB,) * (state.stage is Stage.DELETED)
        timed = (Action.AWAIT_TIMER, Premise.STEPS_BEFORE_DEADLINE, Premise.DEADLINE_PASSED) * scenario.job.deadline
        info = replace(
            case.info,
            name=f"while-{self.state}",
            summary=f"A job {state.summary} keeps its promises, whatever comes next.",
            family=FAMILY,
            stated_level=Level.EXTENDED,
            needs=tuple(dict.fromkeys([*case.info.needs, *state.needs, *step.needs])),
            applies=(*case.info.applies, *state.applies, *step.applies, *of_retry, *of_deletion),
            premise=(*case.info.premise, *timed, self.premise),
            slow=scenario.job.deadline or state.failure == "retryable",
        )
        return replace(case, info=info)

    def _job(self) -> Json:
        state, step = STATES[self.state], STEPS[self.step]
        job = {**state.job, **step.job}
        failures = [each for each in (state.failure, step.failure) if each]
        if "retryable" in failures:
            job["restart"] = "by-exit-code" if "fatal" in failures else "new-pod"
        if failures.count("retryable") > 1:
            job["retryLimit"] = _RETRIES
        if self.last_step.do == "reject-pod":
            job["hindrance"] = "wrong-node"
        if self.last_step.do == "obey-sigterm" and not self.last_step.code:
            job["graceful"] = True
        return job


@cache
def all_pairs() -> list[Pair]:
    return [Pair(state, step) for state in STATES for step in STEPS]


def taken_in(name: str, step: str, *, of_own_replica: bool = False) -> StepInState:
    state = STATES[name]
    # A suspension blocks every replica, so the stage says it all.
    unit = None if state.unit is UnitState.BLOCKED else state.unit
    return StepInState(step=step, stage=state.stage, state=unit, of_own_replica=of_own_replica)
