"""A quota on the case's namespace denies the operator's pods."""

from dataclasses import dataclass

from conformance.expected.work_duties import without_pod
from conformance.faults.base import Fault, Injector
from conformance.kube.client import QUOTAS
from conformance.kube.waiting import wait_until
from conformance.model.features import Feature
from conformance.model.history import Action, Step

_NAME = "pods"


@dataclass(frozen=True)
class PodQuota(Fault[Injector]):
    allowed: int = 0  # pods that exist already stay, however many they are

    needs = (Feature.QUOTA,)
    evidence = (Action.DENY_PODS,)

    def start(self, injector: Injector) -> None:
        injector.hinders_namespace = True
        api, namespace = injector.waiter.job_client.api, injector.namespace
        api.create(QUOTAS.path(namespace), {"metadata": {"name": _NAME}, "spec": {"hard": {"pods": str(self.allowed)}}})
        wait_until(
            lambda: api.get(QUOTAS.path(namespace, _NAME)).get("status", {}).get("used"),
            injector.waiter.timeouts.pod,
            "a quota to be counted",
        )
        injector.record(Action.DENY_PODS, code=self.allowed)

    def end(self, injector: Injector) -> None:
        injector.record(Action.ALLOW_PODS)
        injector.waiter.job_client.api.delete(QUOTAS.path(injector.namespace, _NAME))
        _await_back_off(injector)


def _await_back_off(injector: Injector) -> None:
    """An operator that doubles its delay at each refusal may wait for as long again as the denial has lasted.

    Each step on a job meanwhile made it try once more, and so doubled that again.
    """
    waiter, recorder = injector.waiter, injector.waiter.recorder
    denials = [each for each in recorder.history.entries if isinstance(each, Step) and each.action is Action.DENY_PODS]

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
