"""The contract of one job: its profile's, under the policy that it chose and with the role names that it uses."""

import re
from dataclasses import replace
from functools import cache, cached_property
from itertools import combinations
from typing import NamedTuple

from conformance.model.base import Json
from conformance.model.contract import Contract, Role
from conformance.model.seen import Spec
from conformance.model.shape import JobShape
from conformance.profiles.profile import Profile
from conformance.profiles.reading import whole_number
from conformance.profiles.schema import PolicyVariant
from conformance.profiles.spec_reader import SpecReader
from conformance.profiles.templates import TemplateMistake, merge
from conformance.profiles.workflow_steps import Steps

# The names go into the profile's expressions, where nothing else would stay text.
_ROLE_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")
_MOST_ROLES = 32

_ROLES = {"work": Role(does="work"), "support": Role(does="support"), "idle": Role(does="support", fatal=False)}
Roles = tuple[tuple[str, str], ...]  # each name, and its key of _ROLES


class JobContract(NamedTuple):
    profile: Profile
    contract: Contract
    spec: Spec
    steps: Steps | None = None
    policies: tuple[str, ...] = ()  # of the profile's, those that the job has
    spec_reader: SpecReader | None = None  # None for a workflow


class ContractResolver:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._spec_reader = cache(self._make_spec_reader)

    def resolve(self, job: Json) -> JobContract:
        steps = Steps(self._profile, job)
        if self._profile.document.job.own_roles:
            return JobContract(self._profile, self._profile.contract, steps.as_workers(), steps)
        resolved = self._with_roles(job)
        return resolved._replace(spec=steps.in_order(resolved.spec), steps=steps)

    @cached_property
    def _plain(self) -> SpecReader:
        return SpecReader(self._profile)

    def _with_roles(self, job: Json) -> JobContract:
        """The first reading that explains all the job's settings, with the fewest policies; or else the default."""
        spec = self._plain.read(job)
        best = JobContract(self._profile, self._profile.contract, spec, spec_reader=self._plain)
        if _vagueness(best) == 0:
            return best
        roles = self._plain.chosen_roles(job)
        best = self._under((), roles, job) or best
        held = [name for name in self._profile.contract.policies if self._holds(name, roles, job)]
        for names in [*combinations(held, 1), *combinations(held, 2)]:
            if _vagueness(best) and (other := self._under(names, roles, job)) and _vagueness(other) < _vagueness(best):
                best = other
        if best.spec.retry_settings:
            terms = best.contract.terms.model_copy(update={"retry_restarts": None, "retry_limit_per": None})
            return best._replace(contract=replace(best.contract, terms=terms))
        return best

    def _holds(self, policy: str, roles: Roles, job: Json) -> bool:
        if when := self._profile.reader.policies[policy].get("when"):
            return (found := when.read(job)) not in (None, "", [], {}) and found is not False
        spec_reader = self._spec_reader((policy,), roles)
        return spec_reader is not None and spec_reader.holds_fragments(job, policy)

    def _under(self, names: tuple[str, ...], roles: Roles, job: Json) -> JobContract | None:
        readings = (self._profile.reader.policies[name].items() for name in names)
        reading = {key: expression.read(job) for each in readings for key, expression in each if key != "when"}
        if roles and isinstance(working := reading.pop("work_roles", None), list):
            roles = tuple((name, "work" if name in working else "idle") for name, _ in roles)
        if (spec_reader := self._spec_reader(names, roles)) is None:
            return None
        policy = "+".join(names) or None
        profile, contract = spec_reader.profile, spec_reader.profile.contract.under(policy)
        if policy is None:
            return JobContract(profile, contract, spec_reader.read(job), spec_reader=spec_reader)
        numbers = {key: whole_number(value) for key, value in reading.items() if key != "work_roles"}
        if None in numbers.values() or numbers.get("successes_needed") == 0:
            return None
        chosen, spec = contract.policy.model_copy(update=numbers), spec_reader.read(job, policy)
        if chosen.restart != "never":
            # Where the role retries too, the status counts only the policy's retries.
            retries = spec.retries or bool(chosen.retry_limit)
            spec = replace(spec, retries=retries, restart=chosen.restart, retry_limit=chosen.retry_limit)
        contract = replace(contract, policy=chosen)
        if chosen.tolerated_failures:  # as many as the success of a job of this size can spare
            deciders = contract.deciders(JobShape(roles=spec.sizes))
            chosen = chosen.model_copy(update={"tolerated_failures": deciders.total - deciders.needed})
        return JobContract(profile, replace(contract, policy=chosen), spec, policies=names, spec_reader=spec_reader)

    def _make_spec_reader(self, names: tuple[str, ...], chosen: Roles) -> SpecReader | None:
        document = self._profile.document
        if len(chosen) > _MOST_ROLES or not all(_ROLE_NAME.fullmatch(name) for name, _ in chosen):
            return None
        policies = {name: document.policies[name] for name in names}
        if names[1:]:
            both = merge(*(each.model_dump(exclude_defaults=True) for each in policies.values()))
            policies["+".join(names)] = PolicyVariant.model_validate(both)
        changes: Json = {"roles": next((p.roles for p in reversed(policies.values()) if p.roles), document.roles)}
        if chosen:
            work = [name for name, does in chosen if does == "work"]
            policies = {name: _with_work_roles(each, work) for name, each in policies.items()}
            changes = {
                "roles": {name: _ROLES[does] for name, does in chosen},
                "contract": document.contract.model_copy(update={"success": []}),
            }
        profile = replace(self._profile, document=document.model_copy(update=changes | {"policies": policies}))
        try:
            _ = profile.reader
            return SpecReader(profile)
        except TemplateMistake:
            return None


def _vagueness(reading: JobContract) -> int:
    return 2 if reading.spec.own_settings else int(bool(reading.spec.retry_settings))


def _with_work_roles(policy: PolicyVariant, work: list[str]) -> PolicyVariant:
    clauses = policy.contract.success and [each.model_copy(update={"roles": work}) for each in policy.contract.success]
    return policy.model_copy(
        update={"roles": None, "contract": policy.contract.model_copy(update={"success": clauses})}
    )
