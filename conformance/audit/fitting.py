"""Fit a profile to a job whose roles have names of the user's choosing."""

import re
from dataclasses import replace
from functools import cache

from conformance.audit.blueprint import Blueprint, Spec
from conformance.model.base import Json
from conformance.model.contract import Role
from conformance.profiles.profile import Profile
from conformance.profiles.templates import TemplateMistake

# The names go into the profile's expressions, where nothing else would stay text.
_ROLE_NAME = re.compile(r"[a-z0-9][a-z0-9-]{0,62}")
_MOST_ROLES = 32


class Fitting:
    def __init__(self, profile: Profile) -> None:
        self._blueprint = Blueprint(profile)
        self._with_roles = cache(self._all_work)

    def fit(self, job: Json) -> tuple[Profile, Spec]:
        """Such a job is read as one in which every role works, if its spec is then one that the profile would write."""
        spec = self._blueprint.read(job)
        renamed = self._with_roles(self._blueprint.chosen_names(job)) if spec.own_settings else None
        return (renamed.profile, renamed.read(job)) if renamed else (self._blueprint.profile, spec)

    def _all_work(self, names: tuple[str, ...]) -> Blueprint | None:
        profile = self._blueprint.profile
        if not 0 < len(names) <= _MOST_ROLES or not all(map(_ROLE_NAME.fullmatch, names)):
            return None
        terms = profile.contract.terms.model_copy(update={"success": []})
        roles = {name: Role(does="work") for name in names}
        renamed = replace(profile, document=profile.document.model_copy(update={"roles": roles, "contract": terms}))
        try:
            _ = renamed.reader
            return Blueprint(renamed)
        except TemplateMistake:
            return None
