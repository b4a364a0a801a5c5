"""A scenario file: a job and some steps, in words that fit any operator."""

from typing import Literal, Self

from pydantic import Field, model_validator

from conformance.model.base import Json, Model
from conformance.model.fault import EFFECTS, Effect, Target, Watched
from conformance.model.features import Feature
from conformance.model.shape import Cleanup, JobOptions, Restart

SCENARIO_VERSION = 1
MOST_STEPS = 200

Verb = Literal[
    "submit",
    "exit",
    "delete-pod",
    "evict-pod",
    "collect-pod",
    "suspend",
    "resume",
    "annotate",
    "restart-operator",
    "stop-operator",
    "start-operator",
    "hold-watch",
    "release-watch",
    "expire-watch",
]
WATCH_VERBS = ("hold-watch", "release-watch", "expire-watch")
OPERATOR_VERBS = ("restart-operator", "stop-operator", "start-operator")

# The keys that each verb takes. The first is required, except of a fault.
_KEYS: dict[str, tuple[str, ...]] = {
    "exit": ("replica", "code"),
    **dict.fromkeys(("delete-pod", "evict-pod", "collect-pod"), ("replica",)),
    **dict.fromkeys(WATCH_VERBS, ("watch",)),
    **dict.fromkeys(EFFECTS, ("write", "of")),
}
_NEEDS = {
    "delete-pod": Feature.POD_LOSS,
    "evict-pod": Feature.POD_LOSS,
    "collect-pod": Feature.POD_COLLECTION,
    "suspend": Feature.SUSPEND,
    "resume": Feature.SUSPEND,
}


class ScenarioStep(Model):
    do: Literal[Verb, Effect]
    replica: str | None = Field(None, pattern=r"^(worker|support) \d{1,3}$")
    code: int = Field(0, ge=0, le=255)
    watch: Watched | None = None
    write: int = Field(1, ge=1)
    of: Target = "any"

    @model_validator(mode="after")
    def _has_the_keys_of_its_verb(self) -> Self:
        keys = _KEYS.get(self.do, ())
        for key in sorted(self.model_fields_set - {"do", *keys}):
            raise ValueError(f"`{self.do}` takes no `{key}`; remove it")
        if keys and getattr(self, keys[0]) is None:
            raise ValueError(f"`{self.do}` needs `{keys[0]}`; add it")
        return self

    @property
    def needs_proxy(self) -> bool:
        return self.do in EFFECTS or self.do in WATCH_VERBS


class ScenarioJob(Model):
    workers: int = Field(2, ge=1, le=200)
    support: bool = False
    others: Literal["usual", "every-role", "required", "omitted", "zero"] = "required"
    restart: Restart = "never"
    retry_limit: int | None = Field(None, ge=0)
    cleanup: Cleanup | None = None


class Scenario(Model):
    schema_version: Literal[1] = 1
    summary: str = ""
    rules: list[str] = Field(default=[], description="The rules that it is about; the first makes the headline.")
    job: ScenarioJob = ScenarioJob()
    steps: list[ScenarioStep] = Field(default=[], max_length=MOST_STEPS)

    @model_validator(mode="after")
    def _steps_are_possible(self) -> Self:
        verbs = [step.do for step in self.steps]
        if verbs.count("submit") > 1:
            raise ValueError("a scenario submits one job; remove the second `submit`")
        for step in self.steps[: verbs.index("submit") if "submit" in verbs else 0]:
            if not step.needs_proxy and step.do not in OPERATOR_VERBS:
                raise ValueError(f"`{step.do}` comes before `submit`; move it down")
        for kind, _, number in (step.replica.partition(" ") for step in self.steps if step.replica):
            if kind == "worker" and int(number) >= self.job.workers:
                raise ValueError(f"there is no worker {number}, as they count from 0; raise `job.workers`")
        return self

    @property
    def needs_proxy(self) -> bool:
        return any(step.needs_proxy for step in self.steps)

    def options(self) -> JobOptions:
        suspends = any(step.do in ("suspend", "resume") for step in self.steps)
        job = self.job
        return JobOptions(
            restart=job.restart, retry_limit=job.retry_limit, cleanup=job.cleanup, suspend=False if suspends else None
        )

    def features(self) -> list[Feature]:
        of_steps = [_NEEDS[step.do] for step in self.steps if step.do in _NEEDS]
        return list(dict.fromkeys([*self.options().features(), *of_steps]))

    def to_file(self) -> Json:
        return {"schemaVersion": SCENARIO_VERSION, **self.model_dump(mode="json", by_alias=True, exclude_defaults=True)}
