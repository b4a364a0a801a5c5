"""The random part of a search. Half of it goes on from steps in states that the search has not yet reached."""

from collections.abc import Collection, Iterator
from itertools import chain, count, filterfalse
from random import Random
from typing import Any, get_args

from conformance.cases.steps_in_states.pairs import Pair, all_pairs
from conformance.explore.sweep import exit_step, replica_names
from conformance.faults.nodes import NodeFault
from conformance.faults.rival import RivalWorkload
from conformance.model.base import Json
from conformance.model.case import Equipment
from conformance.model.fault import EFFECTS, NodeLoss, Target, Watched
from conformance.model.features import ORDERS, Feature
from conformance.model.premise import StepInState
from conformance.model.scenario import (
    NODE_VERBS,
    OPERATOR_VERBS,
    QUOTA_VERBS,
    SUBMITTER_VERBS,
    WATCH_VERBS,
    WORK_API_VERBS,
    Scenario,
    ScenarioJob,
    ScenarioStep,
)
from conformance.model.shape import CLEANUP_FEATURES, RESTART_FEATURES
from conformance.profiles.applicability import why_not_applicable
from conformance.profiles.profile import Profile

_MOST_STEPS = 10
_UNDOES = {
    "release-watch": "hold-watch",
    "release-writes": "hold-writes",
    "start-operator": "stop-operator",
    "resume": "suspend",
    "allow-pods": "deny-pods",
    "restore-node": "cut-off-node",
    "restore-api": "silence-api",
    "return-quota": "take-quota",
}
_EXIT_CODES = (0, 0, 0, 1, 137)
_SUBMIT = ScenarioStep(do="submit")
_UNDER_KUEUE = {
    "suspend": ScenarioStep(do="take-quota"),
    "resume": ScenarioStep(do="return-quota"),
    "resize": ScenarioStep(do="return-quota"),
}


class Generator:
    """Without end and without repeats.

    What a search has reached decides only the order in which a round takes its pairs. Each scenario follows from the
    seed and its own label, so one that a search leaves out or puts off changes no other.
    """

    def __init__(self, profile: Profile, seed: int, *, with_proxy: bool, equipment: Collection[Equipment] = ()) -> None:
        self.reached: set[StepInState] = set()
        self._contract = profile.contract
        self._claims = profile.contract.features
        self._adds_containers = bool(profile.document.workload.added_containers)
        self._with_proxy = with_proxy
        quota, workload = profile.document.features.get(Feature.QUOTA), profile.document.workload
        self._has_other_children = bool(quota and quota.children)
        self._has_kueue = Equipment.KUEUE in equipment and self._claims >= {*RivalWorkload.needs}
        has_work_in_pods = not (self._contract.hosts_work or workload.waits_for_operator)
        self._has_nodes = Equipment.SPARE_NODE in equipment and self._claims >= {*NodeFault.needs} and has_work_in_pods
        self._seed = seed
        self._random = Random()
        self._pairs = [
            pair
            for pair in all_pairs()
            if not pair.why_impossible and not why_not_applicable(pair.case().info, profile)
        ]

    def __iter__(self) -> Iterator[Scenario]:
        seen: set[str] = set()
        for scenario in chain.from_iterable(zip(self._from_pairs(), self._from_scratch(), strict=True)):
            if (text := scenario.model_dump_json()) not in seen:
                seen.add(text)
                yield scenario

    def _from_scratch(self) -> Iterator[Scenario]:
        for number in count():
            self._random.seed(f"{self._seed} {number}")
            before = [self._fault()] if self._with_proxy and self._chance(0.4) else []
            before += [ScenarioStep(do="deny-children")] * (self._has_other_children and self._chance(0.05))
            job = self._job()
            yield self._continued(
                job, [*before, _SUBMIT], is_queued=self._has_kueue and not job.suspended and self._chance(0.4)
            )

    def _from_pairs(self) -> Iterator[Scenario]:
        for round_ in count():
            left = Random(f"{self._seed} round {round_}").sample(self._pairs, len(self._pairs))
            while left:
                left.remove(pair := next(filterfalse(self._is_reached, left), left[0]))
                self._random.seed(f"{self._seed} {round_} {pair.state} {pair.step}")
                start = pair.scenario()
                yield self._continued(start.job, [_SUBMIT] * (_SUBMIT not in start.steps) + start.steps)

    def _is_reached(self, pair: Pair) -> bool:
        return any(map(pair.premise.is_met_by, self.reached))

    def _continued(self, job: ScenarioJob, steps: list[ScenarioStep], *, is_queued: bool = False) -> Scenario:
        more = [self._step(job) for _ in range(self._random.randint(2, max(_MOST_STEPS - len(steps), 2)))]
        if is_queued:
            more.insert(self._random.randrange(len(more)), ScenarioStep(do="suspend"))
            more = [_UNDER_KUEUE.get(step.do, step) for step in more]
        more = [
            step.model_copy(update={"now": True}) if step.takes("now") and self._chance(0.5) else step for step in more
        ]
        return Scenario(job=job, steps=list(_that_do_something(job, steps, more)))

    def _job(self) -> ScenarioJob:
        claims, choice = self._claims, self._random.choice
        keys: dict[str, Any] = {
            "cleanup": choice([None, *(c for c, need in CLEANUP_FEATURES.items() if need in claims)]),
            "deadline": Feature.DEADLINE in claims and self._chance(0.15),
            "ttl": Feature.TTL in claims and self._chance(0.15),
        }
        if self._contract.policies and self._chance(0.2):
            name = choice(list(self._contract.policies))
            return ScenarioJob(policy=name, workers=self._contract.policies[name].workers, **keys)
        if (orders := [each for each in ORDERS if each in claims]) and self._chance(0.2):
            workers = self._random.randint(2, 4)
            order = [[other for other in range(worker) if self._chance(0.6)] for worker in range(workers)]
            awaits_start = choice(orders) is Feature.START_ORDER
            keys["restart"] = choice(["never", *["replace"] * (Feature.RESTART_BY_REPLACEMENT in claims)])
            if Feature.EXIT_HANDLER in claims and not awaits_start and self._chance(0.4):
                order[-1], keys["exit_handler"] = [], True
            return ScenarioJob(workers=workers, depends_on=order, awaits_start=awaits_start, **keys)
        pods: list[dict[str, Any]] = [
            {},
            {},
            {},
            {},
            {"container": "init"},
            {"graceful": True},
            {"slow_shutdown": True},
        ]
        if Feature.SIDECARS in claims:
            pods += [{"container": "sidecar"}, {"container": "native-sidecar"}]
        if Feature.PENDING_PODS in claims:
            pods += [
                {"hindrance": choice(["missing-image", "missing-secret", "wrong-node", "no-room"])},
                {"held": True},
            ]
        keys |= choice(pods)
        may_retry = keys.get("container") != "sidecar" and "graceful" not in keys
        restart = choice(
            ["never", "never", *(r for r, need in RESTART_FEATURES.items() if need in claims and may_retry)]
        )
        if restart == "by-exit-code" and keys.get("container") == "init":
            restart = "never"  # operators differ on whose exit code that policy reads
        return ScenarioJob(
            workers=self._random.randint(1, 3),
            support=self._chance(0.4) and bool(self._contract.roles_that("support")),
            others=choice(["usual", "required", "every-role"]),
            on_spare_node=choice([1, 1, 2]) if self._has_nodes else 1,
            suspended=Feature.SUSPEND in claims and self._chance(0.1),
            restart=restart,
            retry_limit=self._random.randint(0, 2) if restart != "never" and Feature.RETRY_LIMIT in claims else None,
            **keys,
        )

    def _step(self, job: ScenarioJob) -> ScenarioStep:
        choice = self._random.choice
        replica = choice(replica_names(self._contract, job))
        kind = choice(["exit", "exit", "pod", "job", *["fault"] * 2 * self._with_proxy])
        if kind == "fault":
            return self._fault()
        if kind == "job":
            verb = choice(self._job_verbs(job))
            keys: dict[str, list[Json]] = {
                "resize": [{"by": -1}, {"by": 1}, {"by": -1}, {"by": 1}, {"to": 0}],
                "cut-off-node": [{}, {"evict": True}],
            }
            return ScenarioStep.model_validate({"do": verb} | choice(keys.get(verb, [{}])))
        if kind == "exit" or not (verbs := self._pod_verbs(job)):
            return exit_step(replica, choice(_EXIT_CODES))
        verb = choice(verbs)
        replica = "worker 0" if verb in WORK_API_VERBS else replica
        loss = {"loss": choice(get_args(NodeLoss))} if verb == "lose-node" else {}
        return ScenarioStep.model_validate({"do": verb, "replica": replica, **loss})

    def _job_verbs(self, job: ScenarioJob) -> list[str]:
        return [
            *OPERATOR_VERBS,
            "annotate",
            "delete-children",
            "delete-job",
            "observe",
            "finish-work",
            "await-verdict",
            *["suspend", "suspend", "resume"] * (Feature.SUSPEND in self._claims),
            *["cancel-job"] * (Feature.CANCEL in self._claims),
            *["stop-job"] * 3 * (Feature.STOP in self._claims and job.exit_handler),
            *QUOTA_VERBS * (Feature.QUOTA in self._claims),
            *["resize"] * (Feature.RESIZE in self._claims and not job.policy and not job.depends_on),
            *[*NODE_VERBS, "cut-off-node", "restore-node"] * (self._has_nodes and not job.hindrance),
            *SUBMITTER_VERBS * (Feature.SUBMITTER in self._claims and not job.hindrance),
            *["await-timers"] * 3 * (job.deadline or job.ttl),
        ]

    def _pod_verbs(self, job: ScenarioJob) -> list[str]:
        losses = ["evict-pod", "preempt-pod", "fail-pod", *["delete-pod"] * (not job.graceful)]
        losses += ["lose-node"] * (Feature.PENDING_PODS in self._claims)
        losses += ["kill-added-container"] * (
            self._adds_containers and job.container != "sidecar" and job.restart != "in-place"
        )
        if job.hindrance:
            losses = ["reject-pod"] * (job.hindrance == "wrong-node")
        return [
            *losses * (Feature.POD_LOSS in self._claims),
            *["collect-pod"] * 3 * (Feature.POD_COLLECTION in self._claims),
            *["collect-child"] * (Feature.CHILD_COLLECTION in self._claims),
            *["flip-phase"] * 2 * (Feature.POD_LOSS in self._claims and not self._contract.hosts_work),
            *WORK_API_VERBS * (Feature.WORK_API in self._claims and not job.hindrance),
            *["release-pod"] * (job.held and not job.hindrance),
            *["ignore-sigterm", "ignore-sigterm", "obey-sigterm"] * (not job.hindrance),
            *["add-finalizer", "add-finalizer", "remove-finalizer"] * (not job.hindrance),
            *["start-others"] * 4 * (job.held or job.container == "init"),
            *["fail-init"] * 8 * (job.container == "init"),
            *["fail-sidecar"] * 8 * (job.container == "sidecar"),
        ]

    def _fault(self) -> ScenarioStep:
        choice = self._random.choice
        if self._chance(0.15):
            return choice(
                [ScenarioStep(do="release-writes"), *(ScenarioStep(do="hold-writes", of=of) for of in get_args(Target))]
            )
        if self._chance(0.5):
            return ScenarioStep(do=choice(list(EFFECTS)), write=self._random.randint(1, 3), of=choice(get_args(Target)))
        return ScenarioStep.model_validate(
            {"do": choice(["hold-watch", *WATCH_VERBS]), "watch": choice(get_args(Watched))}
        )

    def _chance(self, probability: float) -> bool:
        return self._random.random() < probability


def _that_do_something(job: ScenarioJob, start: list[ScenarioStep], more: list[ScenarioStep]) -> Iterator[ScenarioStep]:
    """A run is dear, so steps that would be passed over are not paid for."""
    begun: set[tuple[str, str | None]] = {("suspend", None)} if job.suspended else set()
    ended: set[str | None] = set()
    # Without a limit of its own a job has its operator's default, which the contract does not state.
    failures_left = 1 if job.restart != "never" and job.retry_limit is None else _MOST_STEPS
    for number, step in enumerate([*start, *more]):
        is_chosen = number >= len(start)
        if (
            is_chosen
            and step.replica
            and (step.replica in ended) != (step.do in ("collect-pod", "collect-child", "flip-phase"))
        ):
            continue
        if step.do in _UNDOES:
            if is_chosen and (_UNDOES[step.do], step.watch) not in begun:
                continue
            begun.discard((_UNDOES[step.do], step.watch))
        elif step.do in _UNDOES.values():
            begun.add((step.do, step.watch))
        elif step.do in ("exit", "fail-init"):
            fails = step.do == "fail-init" or bool(step.code)
            failures_left -= fails
            if is_chosen and fails and failures_left < 0:
                continue
            if step.do == "exit" and (not fails or (job.restart == "never" and not job.policy)):
                ended.add(step.replica)
        yield step
