"""Read the fields that Kubernetes' API conventions and batch/v1 define, wherever a job API has them."""

import re
from collections.abc import Mapping

import jmespath

from conformance.model.base import Json
from conformance.model.status import Condition, Conventional, Outcome

_IMMINENT: dict[str, Outcome] = {"SuccessCriteriaMet": "succeeded", "FailureTarget": "failed"}
_INDEXES: dict[Outcome, str] = {"succeeded": "completedIndexes", "failed": "failedIndexes"}
_INTERVAL = re.compile(r"(\d{1,9})(?:-(\d{1,9}))?")


class ConventionReader:
    def __init__(self, active_counts: Mapping[str, str]) -> None:
        """By role, the expression for its active count."""
        plain = {role: text for role, text in active_counts.items() if text.endswith(".active")}
        self._beside_active = {role: jmespath.compile(text.removesuffix(".active")) for role, text in plain.items()}

    def read(self, job: Json, conditions: tuple[Condition, ...]) -> Conventional:
        found = {role: path.search(job) for role, path in self._beside_active.items()}
        roles = {role: fields for role, fields in found.items() if isinstance(fields, dict)}
        status = job.get("status")

        def counts(key: str) -> dict[str, int]:
            return {role: count for role, fields in roles.items() if (count := integer(fields.get(key))) is not None}

        return Conventional(
            generation=integer(job["metadata"].get("generation")),
            observed_generation=integer(status.get("observedGeneration")) if isinstance(status, dict) else None,
            imminent=frozenset(_IMMINENT[each.type] for each in conditions if each.holds and each.type in _IMMINENT),
            ready=counts("ready"),
            terminating=counts("terminating"),
            indexes={
                (role, outcome): _intervals(fields[key])
                for role, fields in roles.items()
                for outcome, key in _INDEXES.items()
                if isinstance(fields.get(key), str)
            },
        )


def integer(value: object) -> int | None:
    return value if type(value) is int else None


def _intervals(text: str) -> list[range]:
    return [range(int(first), int(last or first) + 1) for first, last in _INTERVAL.findall(text)]
