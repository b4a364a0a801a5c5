"""Settles each mutant with few runs: a short pass alone, and then the whole catalogue together with the others."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Literal

from tools.mutation.results import UNSETTLED, Results
from tools.mutation.sampling import Mutant

_SHORT_PASS = 12
_BATCH = 128
SIMPLEST_CASE = "all-succeed[one-worker]"


@dataclass(frozen=True)
class Ending:
    how: Literal["pass", "fail", "inconclusive", "crash"]
    detail: str = ""


# Runs cases under a profile, with these mutants in one operator. Those that a failure cut short have no ending.
RunCases = Callable[[str, Sequence[Mutant], Sequence[str]], dict[str, Ending]]
# How many bugs each case has caught, in one function or (None) in any.
Score = Callable[[str | None], Counter[str]]


class Search:
    def __init__(self, run: RunCases, cases_of: Callable[[str], list[str]], planted: Score, results: Results) -> None:
        """`cases_of` gives a profile's cases."""
        self._run = run
        self._cases_of = cases_of
        self._planted = planted
        self._results = results
        self._unchanged: dict[tuple[str, str], Ending] = {}  # by profile and case

    def settle(self, mutants: Sequence[Mutant], at_once: int) -> None:
        with ThreadPoolExecutor(at_once) as pool:
            list(pool.map(self._short_pass, [each for each in mutants if self._results.state(each) == "untried"]))
            groups: dict[str, list[Mutant]] = {}
            for mutant in self._unsettled(mutants):
                is_apart = self._results.state(mutant) == "apart"
                groups.setdefault(mutant.key if is_apart else mutant.profile, []).append(mutant)
            list(pool.map(partial(self._whole_catalogue, at_once), sorted(groups.values(), key=len, reverse=True)))

    def _short_pass(self, mutant: Mutant) -> None:
        unclear = self._try([mutant], self._most_telling_first(mutant)[:_SHORT_PASS])
        if not self._unsettled([mutant]):
            return
        if len(self._passed_unchanged(mutant.profile, unclear)) <= _SHORT_PASS // 2:
            self._results.note(mutant, "open")
        elif not self._try([mutant], [SIMPLEST_CASE]):
            self._results.note(mutant, "apart")
        elif self._unsettled([mutant]):
            self._results.note(mutant, "crashed", detail="It does not serve even the simplest job.")

    def _whole_catalogue(self, parts: int, group: list[Mutant]) -> None:
        """One mutant can hide another, so those that are left meet it again once any has been caught."""
        cases = self._most_telling_first(group[0])
        with ThreadPoolExecutor(parts) as pool:
            list(pool.map(partial(self._try, group), (cases[part::parts] for part in range(parts))))
        if len(left := self._unsettled(group)) not in (0, len(group)):
            self._whole_catalogue(parts, left)
        for mutant in self._unsettled(group):
            self._results.note(mutant, "survived")

    def _most_telling_first(self, mutant: Mutant) -> list[str]:
        scores = [self._results.catches(where) + self._planted(where) for where in (mutant.function, None)]
        return sorted(self._cases_of(mutant.profile), key=lambda case: [-score[case] for score in scores])

    def _try(self, group: list[Mutant], cases: list[str]) -> list[str]:
        """Gives the cases that it did not pass. A group's halves try those, so a mutant is only ever caught alone."""
        not_passed: list[str] = []
        while cases and (group := self._unsettled(group)):
            endings = self._run(group[0].profile, group, cases[:_BATCH])
            cases = [case for case in cases if case not in endings]
            suspect = {case: ending for case, ending in endings.items() if ending.how != "pass"}
            not_passed += suspect
            if len(group) > 1:
                counts = f"{len(endings)} cases ran, {len(suspect)} did not pass, {len(cases)} to go"
                print(f"{len(group)} mutants together on {group[0].profile}: {counts}", flush=True)
            if len(group) == 1:
                self._judge(group[0], suspect)
            elif fair := self._passed_unchanged(group[0].profile, list(suspect)):
                halves = group[: len(group) // 2], group[len(group) // 2 :]
                with ThreadPoolExecutor(len(halves)) as pool:
                    list(pool.map(self._try, halves, [fair, fair]))
                    # Mutants that fail only together would cut short every further run of the group.
                    if self._unsettled(group) == group and any(suspect[case].how != "inconclusive" for case in fair):
                        return not_passed + list(chain(*pool.map(self._try, halves, [cases, cases])))
        return not_passed

    def _judge(self, mutant: Mutant, suspect: dict[str, Ending]) -> None:
        for case, ending in suspect.items():
            if ending.how == "crash":
                return self._results.note(mutant, "crashed", detail=ending.detail)
            if ending.how == "fail" and self._passed_unchanged(mutant.profile, [case]):
                return self._results.note(mutant, "caught", case, ending.detail)
        return None

    def _passed_unchanged(self, profile: str, cases: list[str]) -> list[str]:
        """Any other case says nothing about a mutant."""
        endings = {case: self._unchanged[profile, case] for case in cases if (profile, case) in self._unchanged}
        while unknown := [case for case in cases if case not in endings]:
            for case, ending in self._run(profile, [], unknown).items():
                endings[case] = ending
                if ending.how in ("pass", "fail"):  # the others may be the machine's fault, this once
                    self._unchanged[profile, case] = ending
                if ending.how != "pass":
                    print(f"Not used: {case} on the unchanged {profile}: {ending.how}: {ending.detail}", flush=True)
        return [case for case in cases if endings[case].how == "pass"]

    def _unsettled(self, mutants: Sequence[Mutant]) -> list[Mutant]:
        return [each for each in mutants if self._results.state(each) in UNSETTLED]
