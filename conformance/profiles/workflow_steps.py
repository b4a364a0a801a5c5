"""The steps of a user's job. In a workflow, each stands for one worker."""

import re
from dataclasses import replace

from conformance.model.base import Json
from conformance.model.seen import Spec
from conformance.model.shape import ReplicaId
from conformance.profiles.profile import Profile

_TIME_LIMIT = re.compile("timeout|deadline", re.IGNORECASE)


class Steps:
    def __init__(self, profile: Profile, job: Json) -> None:
        self._profile = profile
        self._job = job
        self._role = profile.contract.roles_that("work")[-1]
        listed = [each for each in _as_list(self._read("steps", job)) if isinstance(each, dict)]
        self._order = {str(each.get("name")): _texts(each.get("awaits")) for each in listed}
        self._numbers = {name: number for number, name in enumerate(self._order)}
        self._are_distinct = len(listed) == len(self._order)

    def in_order(self, spec: Spec) -> Spec:
        return replace(spec, order=self._order)

    def as_workers(self) -> Spec:
        expressions = self._profile.document.audit.steps
        settings = dict.fromkeys(_texts(self._read("settings", self._job)))
        own = [name for name in settings if expressions and name not in expressions.harmless]
        is_known = self._order and self._are_distinct and settings
        return Spec(
            sizes={self._role: len(self._order)} if self._order else {},
            own_settings=own or ([] if is_known else ["steps that the profile cannot list"]),
            retries=False,
            restart=None,
            retry_limit=None,
            indexed=True,
            may_time_out=any(map(_TIME_LIMIT.search, settings)),
            deadline=None,
            ttl=None,
            suspended=False,
            cleanup=None,
            order=self._order,
        )

    def of_pod(self, pod: Json) -> str | None:
        return self._step_named(self._read("of_pod", pod))

    def worker_of_pod(self, pod: Json) -> ReplicaId | None:
        return self._worker(self.of_pod(pod))

    def worker_of_entry(self, entry: Json) -> ReplicaId | None:
        return self._worker(self._step_named(self._read("of_entry", entry)))

    def _worker(self, step: str | None) -> ReplicaId | None:
        return None if step is None else ReplicaId(self._role, self._numbers[step])

    def _step_named(self, text: object) -> str | None:
        names = (text, text.rpartition(".")[2]) if isinstance(text, str) else ()
        return next((name for name in names if name in self._order), None)

    def _read(self, key: str, source: Json) -> object:
        expression = self._profile.reader.steps.get(key)
        return expression.read(source) if expression else None


def with_step_names(message: str, profile: Profile, spec: Spec) -> str:
    """In place of the workers that a workflow's steps stand for."""
    if not profile.document.job.own_roles:
        return message
    role, names = re.escape(profile.contract.roles_that("work")[-1].lower()), list(spec.order)
    pattern = rf"\b{role} (\d{{1,9}})\b"
    return re.sub(pattern, lambda m: f"step {names[int(m[1])]}" if int(m[1]) < len(names) else m[0], message)


def _as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else []


def _texts(value: object) -> list[str]:
    return [each for each in _as_list(value) if isinstance(each, str)]
