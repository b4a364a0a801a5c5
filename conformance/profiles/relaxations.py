"""Each key of a profile under which less is asked than could be.

A key is listed whenever it differs from its strictest value, so a new one cannot be forgotten.
"""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from conformance.model.base import Model
from conformance.model.contract import Contract, Role, Terms
from conformance.model.results import Relaxation
from conformance.model.status import OUTCOMES
from conformance.profiles.schema import Claim, ProfileDocument

_DEFAULT = "the specification's default"
_STRICTEST_TERMS = Terms(
    source="-",
    eviction_may_fail=False,
    eviction_may_succeed=False,
    retry_restarts="replica",
    retry_limit_per="job",
    ordered_conditions=True,
    after_verdict="frozen",
    on_deletion="keeps-status",
)
# Under no value of these is less asked than under another.
_NEUTRAL = {"source", "sources", "cleanup", "does", "usual", "manifest", "role", "pod", "dependency", "children"}
_OF_FEATURES = ("queue", "kueue", "ownRoles")
# Where the key's own description would not say what is given up.
_MEANINGS = {
    "success": "Success may come before all work has exited with 0.",
    "successWaitsForSupport": "Success may wait for the support roles to exit.",
    "failure": "A failure may be reported only once all replicas have ended.",
    "countUnit": "A count stands for a {value}, and not for a pod.",
    "cleanupDelay": "The clean-up may come {value} s after the verdict.",
    "completionTimeOn": "A finished job may have no completion time.",
    "ttlDelay": "A TTL may act {value} s late.",
    "submitterGrace": "A verdict may wait {value} s for the submitter.",
    "limitCountsLastRestart": "A job with a retry limit of N may fail at its Nth restart.",
    "reactionTime": "A change may go unnoticed for {value} s.",
    "runningMeans": "Running means {value}, so it may be said while no pod runs.",
    "decidingContainers": "A pod may succeed beside a failed container.",
    "evictionMayFail": "An eviction may fail the job.",
    "evictionMaySucceed": "An evicted program that exits with 0 may count as done.",
    "retryRestarts": "A retry may run finished replicas again.",
    "retryLimitPer": "Each replica may have the whole retry limit to itself.",
    "orderedConditions": "A condition may stand anywhere in the list.",
    "afterVerdict": "Fields that the profile does not read may change after the verdict.",
    "onDeletion": "A job that is being deleted may withdraw its verdict.",
    "fatal": "A failure in this role need not fail the job.",
    "min": "No job had fewer than {value} in this role.",
    "max": "No job had more than {value} in this role.",
    "mustBeListed": "No job left this role out.",
    "mayBeEmpty": "No job listed this role with 0 replicas.",
    "createdBy": "The operator does not answer for the creation of these pods.",
    "hostsWork": "A new pod in this role is not in itself work that is run again.",
    "keptUp": "A pod in this role may end and be replaced at no cost.",
    "notWith": "No job had this option together with {value}.",
    "mayBeZero": "No job set this option to 0.",
}


def relaxations(document: ProfileDocument) -> list[Relaxation]:
    if not document.has_job_api:
        return []
    contract = document.to_contract()
    usual = list(_of_contract(contract))
    found = [*_of_status(document), *usual]
    for name, policy in contract.policies.items():
        own = (each for each in _of_contract(contract.under(name)) if each not in usual)
        found += [
            each.model_copy(update={"key": f"policies.{name}.{each.key}", "source": policy.source}) for each in own
        ]
    for feature, claim in document.features.items():
        for key, meaning in _laxer(claim, Claim(source="-")):
            found.append(Relaxation(key=f"features.{feature}.{key}", meaning=meaning, source=claim.source))
    return found


def _of_contract(contract: Contract) -> Iterator[Relaxation]:
    terms = contract.terms
    given = terms.model_dump(by_alias=True, exclude_defaults=True)
    if set(terms.completion_time_on) == set(OUTCOMES):  # in any order
        terms = terms.model_copy(update={"completion_time_on": _STRICTEST_TERMS.completion_time_on})
    unsaid = [("cleanup", "Any pod may go or stay at the end, unless the job chooses.")] * (terms.cleanup is None)
    for key, meaning in [*_laxer(terms, _STRICTEST_TERMS), *unsaid]:
        source = terms.sources.get(key) or (terms.source if key in given else _DEFAULT)
        yield Relaxation(key=key, meaning=meaning, source=source)
    for name, role in contract.roles.items():
        for key, meaning in _laxer(role, Role(does=role.does)):
            yield Relaxation(key=f"roles.{name}.{key}", meaning=meaning, source=terms.source)


def _laxer(given: Model, strictest: Model) -> Iterator[tuple[str, str]]:
    values = given.model_dump(mode="json")
    for name, field in type(given).model_fields.items():
        key, value = field.alias or name, values[name]
        if name not in _NEUTRAL and getattr(given, name) != getattr(strictest, name):
            shown = value if isinstance(value, str) else json.dumps(value)
            yield key, _MEANINGS[key].format(value=shown) if key in _MEANINGS else f"{shown}: {field.description}"


def _of_status(document: ProfileDocument) -> Iterator[Relaxation]:
    status: Mapping[str, Any] = document.status.model_dump(by_alias=True)
    states = status["conditionTypes"] | status["states"]
    is_read = {
        # The others only add to what these say, or belong to a feature.
        **{key: each for key, each in status.items() if not isinstance(each, dict | list) and key not in _OF_FEATURES},
        "states.running": "running" in states,
        **{f"counts.{name}": name in document.counters for name in ("active", *OUTCOMES)},
        **{f"events.{outcome}": status["events"].get(outcome) for outcome in OUTCOMES},
    }
    for key in (key for key, expression in is_read.items() if not expression):
        yield Relaxation(key=f"status.{key}", meaning=Relaxation.UNREAD, source="the profile")
    if status["refusals"]:
        meaning = "A job that the operator rejects in an Event is owed no pods."
        yield Relaxation(key="status.refusals", meaning=meaning, source="the profile")
