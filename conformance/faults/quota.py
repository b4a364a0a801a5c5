"""A quota on the case's namespace denies the operator's pods, or its other children."""

from dataclasses import dataclass

from conformance.expected.work_duties import without_pod
from conformance.faults.base import Fault, Injector
from conformance.kube.client import QUOTAS
from conformance.kube.waiting import wait_until
from conformance.model.case import Requirement
from conformance.model.features import Feature
from conformance.model.history import DENIALS, Action, Step
from conformance.model.text import listing

_NAME = "pods"


class Quota(Fault[Injector]):
    needs = (Feature.QUOTA,)

    def end(self, injector: Injector) -> None:
        injector.record(Action.ALLOW_PODS)
        injector.waiter.job_client.api.delete(QUOTAS.path(injector.namespace, _NAME))
        _await_back_off(injector)


@dataclass(frozen=True)
class PodQuota(Quota):
    allowed: int = 0  # pods that exist already stay, however many they are

    evidence = (Action.DENY_PODS,)

    def start(self, injector: Injector) -> None:
        _impose(injector, {"pods": str(self.allowed)})
        injector.record(Action.DENY_PODS, code=self.allowed)


@dataclass(frozen=True)
class ChildQuota(Quota):
    """Of the kinds that the profile's claim `quota` names. The job needs `other_children`."""

    applies = (Requirement.OTHER_CHILDREN,)
    evidence = (Action.DENY_CHILDREN,)

    def start(self, injector: Injector) -> None:
        kinds = injector.waiter.job_client.profile.document.features[Feature.QUOTA].children
        _impose(injector, {f"count/{kind}": "0" for kind in kinds})
        injector.record(Action.DENY_CHILDREN, detail=", ".join(kinds))


def _impose(injector: Injector, limits: dict[str, str]) -> None:
    injector.hinders_namespace = True
    api, namespace = injector.waiter.job_client.api, injector.namespace
    api.create(QUOTAS.path(namespace), {"metadata": {"name": _NAME}, "spec": {"hard": limits}})
    wait_until(
        lambda: limits.keys() <= api.get(QUOTAS.path(namespace, _NAME)).get("status", {}).get("used", {}).keys(),
        injector.waiter.timeouts.pod,
        f"a quota of {listing(limits)} to be counted",
    )


def _await_back_off(injector: Injector) -> None:
    """An operator that doubles its delay at each refusal may wait for as long again as the denial has lasted.

    Each step on a job meanwhile made it try once more, and so doubled that again.
    """
    waiter, recorder = injector.waiter, injector.waiter.recorder
    denials = [each for each in recorder.history.entries if isinstance(each, Step) and each.action in DENIALS]

    def has_caught_up() -> bool:
        states = (job.expected for job in recorder.trace.judged_jobs)
        return all(
            state.is_over or state.is_suspended or state.is_deleted or not without_pod(state) for state in states
        )

    steps = (step for job in recorder.trace.judged_jobs for _, step in job.steps if step.job is not None)
    tries = sum(step.seconds > denials[-1].seconds for step in steps)
    if not waiter.operator_is_down:
        longest = (recorder.seconds() - denials[-1].seconds) * 2**tries
        waiter.await_operator(has_caught_up, min(longest, waiter.timeouts.startup), "the operator's back-off")
