"""Whether what a failure's reason and message blame can have caused it."""

import re

from conformance.expected.state import Expected
from conformance.expected.trace import JobTrace
from conformance.expected.units import Result
from conformance.model.shape import ReplicaId
from conformance.model.text import listing

BLAMES = {
    "limit": re.compile(r"backoff ?limit|retry ?limit|max ?(retry|retries|restarts)", re.IGNORECASE),
    "deadline": re.compile(r"deadline", re.IGNORECASE),
}
_LOSS = re.compile(r"\bevicted|\bpre-?empted|\blost (?:its|a|the) (?:pod|node)|node ?lost", re.IGNORECASE)
_EXIT_CODE = re.compile(r"(?:exit ?code|exited with(?: code)?)[ :=]*(\d{1,3})\b", re.IGNORECASE)


def wrong_blame(job: JobTrace, state: Expected, reason: str, message: str) -> str | None:
    """Why it cannot. Wherever the operator may have stopped pods itself, it may also name what became of them."""
    causes = [each for each in job.endings if each.at < state.at and each.result is not Result.SUCCESS]
    if BLAMES["deadline"].search(reason) and not state.is_late and not state.may_fail:
        return "no deadline had passed"
    if state.may_stop_pods_at >= 0 or (state.may_fail and not state.first_doubt):
        return None
    if BLAMES["limit"].search(reason) and not causes:
        return "no replica had failed"
    if state.is_late:
        return None
    if _LOSS.search(f"{reason} {message.replace(job.submission.name, '')}") and not state.total("losses"):
        return "no pod had been lost"
    failed = sorted({each.replica for each in causes})
    named = _named_replicas(job, message)
    if named and named.isdisjoint(failed):
        return f"only {listing(failed)} had failed"
    codes, given = {each.code for each in causes}, set(map(int, _EXIT_CODE.findall(message)))
    if given and given.isdisjoint(codes) and not state.total("losses"):
        return f"the exit code was {listing(sorted(codes))}"
    return None


def _named_replicas(job: JobTrace, message: str) -> set[ReplicaId]:
    """By the name of a pod or of its child Job, as "worker 2", or as all of a role's "worker replicas"."""
    words = set(re.findall(r"[\w.-]*\w", message))
    children = {uid: name for uid, each in job.children.items() if (name := each["metadata"]["name"]) in words}
    named = {pod.replica for pod in job.pods.values() if pod.replica and (pod.name in words or pod.owner in children)}
    rest = message
    for name in [*children.values(), job.submission.name]:  # the number in a child's name may not be a replica's
        rest = rest.replace(name, "")
    for role in job.shape.roles:
        for number, whole in re.findall(rf"\b{re.escape(role)}(?:[- ](\d{{1,6}})\b|( replica))", rest, re.IGNORECASE):
            of_role = {replica for replica in job.pods_of if replica.role == role}
            named |= of_role if whole else of_role & {ReplicaId(role, int(number))}
    return named
