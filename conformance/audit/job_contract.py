"""The contract of one job: its profile's, under the policy that it chose and with the role names that it uses."""

import re
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

from conformance.audit.spec_reader import SpecReader
from conformance.audit.steps import Steps
from conformance.model.base import Json
from conformance.model.contract import Contract, Role
from conformance.model.seen import Spec
from conformance.model.shape import JobShape
from conformance.profiles.profile import Profile
from conformance.profiles.reading import whole_number
from conformance.profiles.templates import TemplateMistake

# The names go into the profile's expressions, where nothing else would stay text.
_ROLE_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")
_MOST_ROLES = 32

Roles = tuple[tuple[str, bool], ...]  # each name, and whether it does work


class JobContract(NamedTuple):
    profile: Profile
    contract: Contract
    spec: Spec
    steps: Steps | None = None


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
        """The first reading under which the job has no settings of its own, or else that with the default policy."""
        spec = self._plain.read(job)
        if not spec.own_settings:
            return JobContract(self._profile, self._profile.contract, spec)
        roles = self._plain.chosen_roles(job)
        default = self._under(None, roles, job) or JobContract(self._profile, self._profile.contract, spec)
        others = (self._under(policy, roles, job) for policy in self._profile.contract.policies)
        exact = (each for each in others if each and not each.spec.own_settings)
        return next(exact, default) if default.spec.own_settings else default

    def _under(self, policy: str | None, roles: Roles, job: Json) -> JobContract | None:
        if (spec_reader := self._spec_reader(policy, roles)) is None:
            return None
        profile, contract = spec_reader.profile, spec_reader.profile.contract.under(policy)
        if policy is None:
            return JobContract(profile, contract, spec_reader.read(job))
        reading = {key: expression.read(job) for key, expression in profile.reader.policies[policy].items()}
        is_recognised = reading["when"] not in (None, "", [], {}) and reading["when"] is not False if reading else None
        if is_recognised is False or (is_recognised is None and not spec_reader.holds_fragments(job, policy)):
            return None
        numbers = {key: whole_number(value) for key, value in reading.items() if key != "when"}
        if None in numbers.values() or numbers.get("successes_needed") == 0:
            return None
        chosen, spec = contract.policy.model_copy(update=numbers), spec_reader.read(job, policy)
        if chosen.restart != "never":
            # Where the role retries too, the status counts only the policy's retries.
            retries = spec.retries or bool(chosen.retry_limit)
            spec = replace(spec, retries=retries, restart=chosen.restart, retry_limit=chosen.retry_limit)
        terms = contract.terms
        if roles:
            clauses = [clause.model_copy(update={"roles": contract.roles_that("work")}) for clause in terms.success]
            terms = terms.model_copy(update={"success": clauses})
        contract = replace(contract, terms=terms, policy=chosen)
        if chosen.tolerated_failures:  # as many as the success of a job of this size can spare
            deciders = contract.deciders(JobShape(roles=spec.sizes))
            chosen = chosen.model_copy(update={"tolerated_failures": deciders.total - deciders.needed})
        return JobContract(profile, replace(contract, policy=chosen), spec)

    def _make_spec_reader(self, policy: str | None, chosen: Roles) -> SpecReader | None:
        document = self._profile.document
        if len(chosen) > _MOST_ROLES or not all(_ROLE_NAME.fullmatch(name) for name, _ in chosen):
            return None
        changes: Json = {"roles": self._profile.contract.under(policy).roles}
        if chosen:
            changes = {
                "roles": {name: Role(does="work" if works else "support") for name, works in chosen},
                "contract": document.contract.model_copy(update={"success": []}),
                "policies": {name: each.model_copy(update={"roles": None}) for name, each in document.policies.items()},
            }
        profile = replace(self._profile, document=document.model_copy(update=changes))
        try:
            _ = profile.reader
            return SpecReader(profile)
        except TemplateMistake:
            return None
