"""Runs cases against a changed copy of the reference operator, on a few clusters that are used again and again."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from queue import LifoQueue

from conformance.cases.catalogue import all_cases
from conformance.errors import SetupError
from conformance.model.features import Feature
from conformance.model.history import Crash
from conformance.model.results import CaseResult
from conformance.model.settings import Settings
from conformance.model.verdict import Verdict
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.loading import load_profile
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import Plan, make_plan
from conformance.session.scheduling import default_at_once
from tools.mutation.sampling import SOURCE, Mutant, apply
from tools.mutation.search import Ending

_SECONDS_TO_SERVE = 30


def cases_of(profile: str) -> list[str]:
    """Without those of the task driver, which is not changed."""
    loaded, infos = load_profile(profile), [case.info for case in all_cases()]
    return [
        each.id for each in infos if Feature.TASK_ACCOUNTING not in each.needs and not why_not_applicable(each, loaded)
    ]


class Clusters:
    def __init__(self, count: int) -> None:
        self._free: LifoQueue[Environment | None] = LifoQueue()  # None: one that has yet to be started
        self._started: list[Environment] = []
        self._runners: set[CaseRunner] = set()
        self._is_closed = False
        for _ in range(count):
            self._free.put(None)

    def run(self, profile: str, mutants: Sequence[Mutant], cases: Sequence[str]) -> dict[str, Ending]:
        environment = self._free.get()
        try:
            self._check_open()
            environment = environment or self._start()
            with tempfile.TemporaryDirectory() as folder:
                endings = self._run_on(environment, _changed_operator(profile, mutants, Path(folder)), cases)
            self._check_open()
            if any(ending.how == "crash" for ending in endings.values()):
                self._end(environment)  # what it left there might crash the next one too
                environment = None
            return endings
        except BaseException:
            self._is_closed = True
            raise
        finally:
            self._free.put(environment)

    def stop(self) -> None:
        """Every run ends soon, and raises."""
        self._is_closed = True
        for runner in list(self._runners):
            runner.stop()

    def close(self) -> None:
        for environment in list(self._started):
            self._end(environment)

    def _check_open(self) -> None:
        if self._is_closed:
            raise SetupError("The measurement was stopped.")

    def _start(self) -> Environment:
        self._started.append(environment := Environment(_plan("reference")))
        environment.start()
        return environment

    def _end(self, environment: Environment) -> None:
        self._started.remove(environment)
        environment.close()

    def _run_on(self, environment: Environment, plan: Plan, cases: Sequence[str]) -> dict[str, Ending]:
        try:
            environment.replace_operator(plan, patience=_SECONDS_TO_SERVE)
        except SetupError as error:
            environment.cluster.check_health()  # a dead cluster is no mutant's doing
            return {cases[0]: Ending("crash", str(error).splitlines()[0])}
        coordinator = Coordinator(environment, at_once=default_at_once(plan))
        endings = self._until_a_failure(coordinator, cases)
        environment.cluster.check_health()
        crashes = [each.detail for each in environment.operator.incidents() if isinstance(each, Crash)]
        if crashes:  # any case that was under way may have brought it about
            return dict.fromkeys(cases, Ending("crash", crashes[0]))
        environment.operator.close()  # before its files go, and lest it spin while the cluster is idle
        if environment.proxy:
            environment.proxy.fault_table.release()  # a case that was cut short may have held a watch
        return endings

    def _until_a_failure(self, coordinator: Coordinator, ids: Sequence[str]) -> dict[str, Ending]:
        by_id = {case.info.id: case for case in all_cases()}
        self._runners.add(runner := CaseRunner(coordinator, strict=True))
        coordinator.scheduler.enqueue(by_id[each].info for each in ids)
        endings = {}
        with ThreadPoolExecutor(len(ids)) as pool:
            for ended in as_completed([pool.submit(runner.run_case, by_id[each]) for each in ids]):
                result = ended.result().result
                endings[result.id] = _ending_of(result)
                if result.verdict is Verdict.FAIL:
                    break
                if coordinator.failure:  # not even a fresh job is served
                    endings[result.id] = Ending("crash", str(coordinator.failure).splitlines()[0])
                    break
            runner.stop()
        self._runners.remove(runner)
        return endings


def _ending_of(result: CaseResult) -> Ending:
    if result.verdict is Verdict.FAIL:
        return Ending("fail", ", ".join(result.rules))
    if result.verdict is Verdict.INCONCLUSIVE:
        return Ending("inconclusive", (result.reason or "").partition("\n")[0])
    return Ending("pass")


def _plan(operator: str) -> Plan:
    return make_plan(Settings(operator, "embedded", proxy="on"))


def _changed_operator(profile: str, mutants: Sequence[Mutant], folder: Path) -> Plan:
    shutil.copytree(SOURCE.parent, folder, dirs_exist_ok=True)
    apply(mutants, folder / SOURCE.name)
    document = {"extends": profile, "install": {"process": {"env": {"PYTHONPATH": str(folder)}}}}
    (folder / "mutant.yaml").write_text(json.dumps(document))
    return _plan(str(folder / "mutant.yaml"))
