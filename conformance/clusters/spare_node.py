"""A node that one case may harm. Its taint keeps off every pod but those that the case binds to it."""

from abc import ABC, abstractmethod

from conformance.kube.client import NODES, Api

SPARE = "job-conformance/spare"  # its label, and the key of that taint
SPARE_TAINT = {"key": SPARE, "effect": "NoSchedule"}


class SpareNode(ABC):
    def __init__(self, api: Api, name: str) -> None:
        self.name = name
        self.is_harmed = False
        self._api = api
        self._path = NODES.path(name=name)

    def cordon(self) -> None:
        self.is_harmed = True
        self._api.patch(self._path, {"spec": {"unschedulable": True}})

    def silence(self, *, kill: bool) -> None:
        """Its pods are marked not ready once the control plane misses it. Unless it is killed, they live on."""
        self.is_harmed = True
        self._silence(kill=kill)

    def restore(self) -> None:
        """On return it takes pods again."""
        if self.is_harmed:
            self._api.patch(self._path, {"spec": {"unschedulable": None, "taints": [SPARE_TAINT]}})
            self._restore()
            self.is_harmed = False

    @abstractmethod
    def evict_pods(self) -> None:
        """As when they have tolerated its silence for five minutes. They stay Terminating."""

    @abstractmethod
    def give_up_pods(self) -> None:
        """As when an administrator declares it out of service. They are marked Failed, and deleted by force."""

    @abstractmethod
    def _silence(self, *, kill: bool) -> None: ...

    @abstractmethod
    def _restore(self) -> None: ...
