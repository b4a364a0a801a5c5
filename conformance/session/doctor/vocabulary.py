"""The words that job APIs commonly use. They only ever make a guess, which the user then checks."""

import re
from collections.abc import Iterable

from conformance.model.status import Counter, State
from conformance.session.doctor.paths import Place, is_of_each_role

STATES: dict[State, tuple[str, ...]] = {
    "created": ("Created",),
    "running": ("Running",),
    "restarting": ("Restarting", "Resetting"),
    "suspended": ("Suspended",),
    "succeeded": ("Succeeded", "Completed", "Complete", "Finished", "Done"),
    "failed": ("Failed", "Error"),
}
COUNTS: dict[Counter, tuple[str, ...]] = {
    "active": ("active", "running"),
    "succeeded": ("succeeded", "completed"),
    "failed": ("failed",),
}
_TIME_SUFFIXES = ("Time", "At", "Timestamp")
# The usual name first.
TIMES = {
    "startTime": [stem + suffix for stem in ("start", "started") for suffix in _TIME_SUFFIXES],
    "completionTime": [
        stem + suffix
        for stem in ("completion", "complete", "completed", "end", "ended", "finish", "finished", "termination")
        for suffix in _TIME_SUFFIXES
    ],
}
STATE_FIELDS = ("phase", "state", "terminalState")
ROLE_FIELDS = ("name", "role", "type", "replicaType")
DEPENDENCIES = ("dependencies", "runAfter", "dependsOn", "after", "needs")
EXIT_HANDLER = re.compile(r"onExit|exitHandler|finally", re.IGNORECASE)
OTHER_CONTAINERS = re.compile(r"sidecar|initContainer|Template$|Defaults$|finally|params|arguments", re.IGNORECASE)
SIZE = re.compile(
    r"replicas|parallelism|completions|instances|size|count|workers|num(Nodes|Workers|Replicas)|(worker|replica)Count"
)
RETRY_LIMIT = re.compile(
    r"backoffLimit|(retry|restart)Limit|max(Retry|Retries|RetryCount|Restarts)|retries", re.IGNORECASE
)
# Not one by which a job must only have started, or have made progress.
DEADLINE = re.compile(
    r"(?!start|schedul|cron|pending|preRunning|progress)\w*deadline\w*|(run|job|max)?(timeout|runTime)(Seconds)?",
    re.IGNORECASE,
)
TTL = re.compile(r"ttl\w*|\w+TTL\w*|timeToLive\w*|(keep|retain|retention)\w*Seconds", re.IGNORECASE)
QUORUM = re.compile(r"min(Success|Succeeded)\w*|(min|max)(Replicas|Workers|Nodes|Instances)", re.IGNORECASE)
# A field with which a job chooses when it succeeds, fails or is retried. A grace period only says how soon.
POLICY = re.compile(
    r"^(?!.*GracePeriod).*(succe(ss|ed)|fail|toleran|exitCodes|elastic(?!search)|dynamic(Allocation|Worker)"
    rf"|(completion|finish|retry)Policy|PerIndex$)|^(policies|dependsOn|min(Finish|Complet)\w*|{QUORUM.pattern})$",
    re.IGNORECASE,
)
# A field under one of these is about the whole job.
JOB_SETTINGS = re.compile(
    r"spec|(run|job|execution|lifecycle|failure|retry|restart|cleanup|completion|termination)?"
    r"(Policy|Spec|Config|Options|Settings|Strategy)?",
    re.IGNORECASE,
)
# A field under one of these is about something else, even if it has the name of one of the job's.
OTHER_SUBJECT = re.compile(
    r"cron|schedule(?!r)|probe|tensorboard|notif|webhook|cache|storage|volume|checkpoint|monitor|history"
    r"|clusterStatus|dataset|modelVersion|ingress|service",
    re.IGNORECASE,
)

SUPPORT_ROLE = re.compile(r"scheduler|server|^ps$|coordinator|evaluator|^head$", re.IGNORECASE)
LEADING_ROLE = re.compile(r"master|chief|leader|launcher|driver", re.IGNORECASE)
LAUNCHER_ROLE = re.compile(r"launcher|driver", re.IGNORECASE)
LONE_ROLE = re.compile(rf"scheduler|coordinator|^head$|{LEADING_ROLE.pattern}", re.IGNORECASE)


def word_for(wanted: Iterable[str], offered: Iterable[object]) -> str | None:
    """The first wanted word that is on offer, as it is spelt there."""
    spellings = {each.lower(): each for each in offered if isinstance(each, str)}
    return next((spellings[word.lower()] for word in wanted if word.lower() in spellings), None)


def names_another_subject(steps: Place) -> bool:
    return any(isinstance(step, str) and OTHER_SUBJECT.search(step) for step in steps)


def place_of(wanted: Iterable[str], places: Iterable[Place]) -> Place | None:
    """The job's own field with one of these names: for each role if there is such a one, and else the shallowest."""
    names = {word.lower() for word in wanted}
    named = [place for place in places if place and str(place[-1]).lower() in names and "conditions" not in place]
    own = [place for place in named if is_of_each_role(place) or not names_another_subject(place[:-1])]
    return min(own, key=lambda place: (not is_of_each_role(place), len(place)), default=None)
