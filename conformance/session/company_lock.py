"""Lets cases of one company run together, and lets those that stop the operator share one outage."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

from conformance.model.case import Company

_ORDER = list(Company)


@dataclass
class _Meeting:
    """A point that every member must reach before one of them acts for all."""

    arrived: set[Hashable] = field(default_factory=set)
    started: bool = False
    over: bool = False
    error: Exception | None = None


class CompanyLock:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._company: Company | None = None
        self._members: set[Hashable] = set()
        self._waiting: dict[Hashable, Company] = {}
        self._sealed = False  # the members have begun an outage, which a newcomer would not expect
        self._meeting = _Meeting()

    def enter(self, who: Hashable, company: Company, tidy: Callable[[], None]) -> None:
        """A member stays in if its new company may join, and otherwise leaves first."""
        company = Company.SHARED if company.is_beside_shared else company
        with self._changed:
            if who in self._members and self._may_join(company):
                return
        self.leave(who, tidy)
        with self._changed:
            self._waiting[who] = company
            self._changed.wait_for(lambda: self._admits(company))
            del self._waiting[who]
            self._company = company
            self._members.add(who)
            self._changed.notify_all()

    def leave(self, who: Hashable, tidy: Callable[[], None]) -> None:
        """The last to leave runs `tidy`, before anybody else may enter."""
        with self._changed:
            if who not in self._members:
                return
            last = self._members == {who}
            if last:
                self._sealed = True
            else:
                self._members.remove(who)
                self._changed.notify_all()
        if last:
            try:
                tidy()
            finally:
                with self._changed:
                    self._members.clear()
                    self._sealed = False
                    self._changed.notify_all()

    def together(self, who: Hashable, action: Callable[[], None]) -> None:
        """Wait for every member to ask, or to leave. One of them runs the action, and all get its error."""
        with self._changed:
            meeting = self._meeting
            meeting.arrived.add(who)
            self._changed.wait_for(lambda: meeting.started or meeting.arrived >= self._members)
            acts, meeting.started = not meeting.started, True
            if acts:
                self._sealed = True
                self._meeting = _Meeting()
        if acts:
            try:
                action()
            except Exception as error:
                meeting.error = error
        with self._changed:
            meeting.over = meeting.over or acts
            self._changed.notify_all()
            self._changed.wait_for(lambda: meeting.over)
        if meeting.error:
            raise meeting.error

    def end_outage(self) -> None:
        """After the first, the second's cases may get their jobs ready. It waits for the present members to leave."""
        with self._changed:
            if self._company is Company.SHARED:
                self._company, self._sealed = Company.SIGTERM, False
                self._changed.notify_all()

    def _admits(self, company: Company) -> bool:
        if not self._members:
            return company is min(self._waiting.values(), key=_ORDER.index)
        return self._may_join(company)

    def _may_join(self, company: Company) -> bool:
        return company is self._company and company is not Company.ALONE and not self._sealed
