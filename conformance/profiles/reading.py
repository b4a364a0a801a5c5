"""Read an operator's objects through its profile's expressions."""

from collections.abc import Callable, Mapping
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError
from jmespath.parser import ParsedResult
from pydantic.alias_generators import to_camel

from conformance.model.base import Json
from conformance.model.history import OWN_ROLE_LABEL, OWN_ROLES_LABEL
from conformance.model.shape import ReplicaId
from conformance.model.status import (
    OUTCOMES,
    Condition,
    Counter,
    Counts,
    JobStatus,
    Outcome,
    QueueReadings,
    Readable,
    State,
    parse_time,
)
from conformance.profiles.conventions import ConventionReader, integer
from conformance.profiles.schema import ProfileDocument
from conformance.profiles.templates import TemplateMistake, fill
from conformance.profiles.yaml_source import Location

_MOST_DIGITS = 20
_OWN_ROLE = jmespath.compile(f'metadata.labels."{OWN_ROLE_LABEL}"')
_OWN_ROLES = jmespath.compile(f'metadata.labels."{OWN_ROLES_LABEL}"')
_PHASE = jmespath.compile("status.phase || status.state.phase || status.state || status.terminalState")


class Expression:
    def __init__(self, template: str, context: Mapping[str, Any], location: Location) -> None:
        self.profile_key = ".".join(map(str, location))
        self.key = self.profile_key + (f" ({context['role']})" if "role" in context else "")
        self.text = str(fill(template, context, location))
        try:
            self._parsed: ParsedResult = jmespath.compile(self.text)
        except JMESPathError as error:
            problem = f"{self.text!r} is not JMESPath: {str(error).splitlines()[0].rstrip(':')}"
            raise TemplateMistake(location, f'{problem}. Put "double quotes" around keys with - . or /.') from error

    def read(self, source: Json) -> Any:
        try:
            return self._parsed.search(source)
        except (JMESPathError, TypeError):
            return None  # a function met a field that is not there yet, or text was compared with a number


class ProfileReader:
    def __init__(self, document: ProfileDocument, variables: Mapping[str, str | None]) -> None:
        status, pods, roles = document.status, document.pods, document.to_contract().role_names

        def expression(template: str, *location: str, **more: str) -> Expression:
            return Expression(template, {**variables, **more}, location)

        def optional(template: str | None, *location: str) -> Expression | None:
            return expression(template, *location) if template else None

        self.conditions = optional(status.conditions, "status", "conditions")
        self.states = {state: expression(text, "status", "states", state) for state, text in status.states.items()}
        self.second_field = {
            outcome: expression(text, "status", "secondField", outcome) for outcome, text in status.second_field.items()
        }
        self.counts = {
            role: {name: expression(text, "status", "counts", name, role=role) for name, text in status.counts.items()}
            for role in roles
        }
        own, at = status.own_roles, ("status", "ownRoles")
        self._own_entries = optional(own.entries if own else None, *at, "entries")
        self._own_role = optional(own.role if own else None, *at, "role")
        self._own_counts = {
            name: expression(text, *at, "counts", name) for name, text in (own.counts if own else {}).items()
        }
        self._conventions = ConventionReader(
            {role: paths["active"].text for role, paths in self.counts.items() if "active" in paths}
        )
        self.start_time = optional(status.start_time, "status", "startTime")
        self.completion_time = optional(status.completion_time, "status", "completionTime")
        self.queue = {key: expression(text, "status", "queue", to_camel(key)) for key, text in status.queue or ()}
        self._suspended = status.kueue and expression(status.kueue.suspended, "status", "kueue", "suspended")
        self.pod_job = expression(pods.job, "pods", "job")
        self.pod_role = optional(pods.role, "pods", "role")
        self.pod_index = optional(pods.index, "pods", "index")
        submitter = document.workload.submitter
        self.work_id = optional(submitter.work_id if submitter else None, "workload", "submitter", "workId")
        self.templates = {
            role: expression(pods.template, "workload", "creates", role, "template")
            for role, pods in document.workload.creates.items()
        }
        self.is_meant_for = optional(document.settings.when, "settings", "when")
        self.audit = {
            key: expression(text, "audit", to_camel(key)) for key, text in document.audit if isinstance(text, str)
        }
        self.steps = {
            key: expression(text, "audit", "steps", to_camel(key))
            for key, text in document.audit.steps or ()
            if isinstance(text, str)
        }
        self.policies = {
            name: {
                key: expression(text, "policies", name, "audit", to_camel(key))
                for key, text in policy.audit or ()
                if text
            }
            for name, policy in document.policies.items()
        }
        self._state_of_type = {name: state for state, name in status.condition_types.items()}
        repeated = {o: self.states[o] for o in OUTCOMES if o in status.condition_types and o in self.states}
        self._repeated = self.second_field or (repeated if len(repeated) == len(OUTCOMES) else {})
        self._roles = {role.lower(): role for role in roles}
        self._column = status.column
        self._event_reasons: dict[Outcome, list[str]] = fill(status.events, variables, ["status", "events"])
        self._refusals: list[str] = fill(status.refusals, variables, ["status", "refusals"])
        self._readable = {
            *status.condition_types,
            *status.states,
            *(f"{name}-count" for name in document.counters),
            *(["start-time"] if status.start_time else []),
            *(["completion-time"] if status.completion_time else []),
            *(["column"] if status.column else []),
            *(f"{outcome}-event" for outcome, reasons in self._event_reasons.items() if reasons),
        }

    def status(self, job: Json, replica_of: Callable[[Json], ReplicaId | None] | None = None) -> JobStatus:
        """`replica_of` knows the entries of a workflow whose steps the suite did not name."""
        conditions = self._read_conditions(job)
        typed = set(self._state_of_type.values())
        tested: set[State] = {state for state, test in self.states.items() if state not in typed and test.read(job)}
        repeated = frozenset(outcome for outcome, test in self._repeated.items() if test.read(job))
        problems: list[str] = []
        has_own_roles = bool(replica_of or _OWN_ROLES.search(job))
        of_replicas = self._counts_of_replicas(job, problems, replica_of) if has_own_roles else {}
        counts = {role: _counts({} if has_own_roles else paths, job, problems) for role, paths in self.counts.items()}
        for replica, each in of_replicas.items():
            counts[replica.role] += each
        return JobStatus(
            unreadable=next(iter(problems), None),
            states=frozenset({c.state for c in conditions if c.state and c.holds} | tested),
            conditions=conditions,
            queue=QueueReadings(
                **{key: bool(test.read(job)) for key, test in self.queue.items()},
                suspended=bool(self._suspended and self._suspended.read(job)),
            ),
            conventional=self._conventions.read(job, conditions),
            phase=phase if isinstance(phase := _PHASE.search(job), str) else None,
            counts=counts,
            of_replicas=of_replicas,
            created=parse_time(job["metadata"].get("creationTimestamp")),
            started=parse_time(self.start_time.read(job)) if self.start_time else None,
            completed=parse_time(self.completion_time.read(job)) if self.completion_time else None,
            field_outcomes=repeated if self._repeated else None,
        )

    def replica(self, pod: Json) -> ReplicaId | None:
        if own_role := _OWN_ROLE.search(pod):
            return self._replica_named(own_role)
        if self.pod_role is None or self.pod_index is None:
            return None
        role = self._roles.get(str(self.pod_role.read(pod)).lower())
        index = whole_number(self.pod_index.read(pod))
        return ReplicaId(role, index) if role and index is not None else None

    def job_name(self, pod: Json) -> str | None:
        name = self.pod_job.read(pod)
        return name if isinstance(name, str) else None

    def is_refusal(self, event: Json) -> bool:
        return event.get("reason") in self._refusals

    def event_outcome(self, event: Json) -> Outcome | None:
        return next((o for o, reasons in self._event_reasons.items() if event.get("reason") in reasons), None)

    def printed_state(self, columns: Json) -> tuple[str, Outcome | None] | None:
        if self._column is None:
            return None
        cells = [cell for name, cell in columns.items() if name.lower() == self._column.name.lower()]
        if not cells:
            return None
        text = str(cells[0] or "")
        return (
            text,
            "succeeded" if text in self._column.succeeded else "failed" if text in self._column.failed else None,
        )

    def reads(self, what: Readable) -> bool:
        return what in self._readable

    def expressions(self) -> list[Expression]:
        counts = [path for paths in self.counts.values() for path in paths.values()]
        of_job = [self.conditions, *self.states.values(), *counts, self.start_time, self.completion_time]
        of_job += [*self.second_field.values(), *self.queue.values()]
        return list(filter(None, [*of_job, self.pod_job, self.pod_role, self.pod_index]))

    def _replica_named(self, own_role: object) -> ReplicaId | None:
        name, _, digits = str(own_role).rpartition("-")
        role, number = self._roles.get(name.lower()), whole_number(digits)
        return ReplicaId(role, number) if role and number is not None else None

    def _counts_of_replicas(
        self, job: Json, problems: list[str], replica_of: Callable[[Json], ReplicaId | None] | None
    ) -> dict[ReplicaId, Counts]:
        """Several entries of one replica, such as its attempts, add up."""
        entries = self._own_entries.read(job) if self._own_entries else None
        if isinstance(entries, list):
            named = [(self._own_role and self._own_role.read(each), each) for each in entries]
        else:
            named = list(entries.items()) if isinstance(entries, dict) else []
        found: dict[ReplicaId, Counts] = {}
        for own_role, entry in named:
            if replica := replica_of(entry) if replica_of else self._replica_named(own_role):
                found[replica] = found.get(replica, Counts()) + _counts(self._own_counts, entry, problems, tests=True)
        if named and not found and not replica_of:
            problems.append("`status.ownRoles` finds no replica among its entries. Correct its `entries` or `role`.")
        return found

    def _read_conditions(self, job: Json) -> tuple[Condition, ...]:
        entries = self.conditions.read(job) if self.conditions else None
        return tuple(
            Condition(
                type=str(entry.get("type")),
                status=str(entry.get("status")),
                reason=str(entry.get("reason") or ""),
                message=str(entry.get("message") or ""),
                changed=parse_time(entry.get("lastTransitionTime")),
                state=self._state_of_type.get(str(entry.get("type"))),
                observed_generation=integer(entry.get("observedGeneration")),
            )
            for entry in (entries if isinstance(entries, list) else [])
            if isinstance(entry, dict)
        )


def _counts(paths: Mapping[Counter, Expression], source: Json, problems: list[str], *, tests: bool = False) -> Counts:
    numbers = {}
    for name, path in paths.items():
        value = path.read(source)
        numbers[name] = int(value) if tests and isinstance(value, bool) else _count(path, value)
        problems += [_not_a_count(path, value)] if numbers[name] is None else []
    return Counts(**{name: number or 0 for name, number in numbers.items()})


def _count(path: Expression, value: object) -> int | None:
    """A number below 0 is the operator's own, unless the expression has computed it."""
    if isinstance(value, int) and value < 0 and not any(sign in path.text for sign in ("(", "`-")):
        return value
    return 0 if value is None else whole_number(value)


def _not_a_count(path: Expression, value: object) -> str:
    return (
        f"`{path.key}` reads {str(value)[:200]!r}, which is not a count. Correct the profile's expression; "
        "if that is right, the operator's status is malformed."
    )


def whole_number(value: object) -> int | None:
    """A whole number from 0, also as the text of a label, or as the float that a JMESPath function gives."""
    text = str(value).removesuffix(".0") if isinstance(value, int | float | str) else ""
    return int(text) if text.isdecimal() and len(text) < _MOST_DIGITS else None
