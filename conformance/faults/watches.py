"""One of the operator's watches falls behind in the fault proxy, or ends with 410 Gone."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from conformance.faults.base import Fault, Injector
from conformance.model.case import Company
from conformance.model.fault import Watched
from conformance.model.features import Feature
from conformance.model.history import Action


@dataclass(frozen=True)
class WatchHold(Fault[Injector]):
    """Until its end, nothing can be expected of the operator."""

    watched: Watched

    needs = (Feature.API_FAULTS,)
    blinds_operator = True
    evidence = (Action.HOLD_WATCH,)

    @property
    def company(self) -> Company:
        return Company.STALE_PODS if self.watched == "pods" else Company.STALE_JOB

    def start(self, injector: Injector) -> None:
        hold = injector.traffic.fault_table.hold
        injector.await_company()
        _switch(injector, Action.HOLD_WATCH, hold, self.watched)
        injector.waiter.operator_is_down = True

    def end(self, injector: Injector) -> None:
        _switch(injector, Action.RELEASE_WATCH, injector.traffic.fault_table.release, self.watched)


@dataclass(frozen=True)
class WatchExpiry(Fault[Injector]):
    """It ends a hold of that watch, and what was held back is lost."""

    watched: Watched

    needs = (Feature.API_FAULTS,)
    company = Company.ALONE
    evidence = (Action.EXPIRE_WATCH,)

    def start(self, injector: Injector) -> None:
        injector.active = [each for each in injector.active if each != WatchHold(self.watched)]
        _switch(injector, Action.EXPIRE_WATCH, injector.traffic.fault_table.expire, self.watched)


def _switch(injector: Injector, action: Action, switch: Callable[[Watched, str | None], None], which: Watched) -> None:
    injector.record(action, detail=which)
    if scope := injector.traffic.scope:
        switch(which, scope)
    else:
        injector.waiter.run_client.together(partial(switch, which, None))
    injector.waiter.operator_is_down = not injector.operator_sees
