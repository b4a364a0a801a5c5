"""A quota on the case's namespace denies the operator's pods."""

from dataclasses import dataclass

from conformance.faults.base import Fault, Injector
from conformance.kube.client import QUOTAS
from conformance.kube.waiting import wait_until
from conformance.model.features import Feature
from conformance.model.history import Action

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
