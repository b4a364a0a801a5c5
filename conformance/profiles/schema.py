"""The profile file, key by key. The descriptions become the JSON Schema's help text."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from conformance.model.base import Json, Model
from conformance.model.contract import Contract, Policy, Role, Terms
from conformance.model.features import Feature
from conformance.model.results import Declaration
from conformance.model.shape import Cleanup
from conformance.model.status import Counter, Outcome, State
from conformance.profiles.task_driver import TaskDriver
from conformance.profiles.workload_schema import Workload

Word = Annotated[str, StringConstraints(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$")]
DnsName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$")]
FileName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]*$")]


class Resource(Model):
    api_version: str = Field(pattern=r"^([a-z0-9.-]+/)?[a-z0-9]+$")
    kind: Word
    plural: DnsName


class Fragments(Model):
    """Parts of a job. A value in {{ braces }} is a Jinja expression."""

    manifest: Json = Field(default={}, description="The job, but for apiVersion, kind and name.")
    role: Json = Field(default={}, description="One entry of `rolesByName` and `roleList`.")
    pod: Json = Field(default={}, description="Merged into the pod template that `role` gets as `pod`.")


class JobTemplate(Fragments):
    container: DnsName = Field("main", description="The name that the operator wants the main container to have.")
    container_of: dict[Word, DnsName] = Field(default={}, description="For the roles in which it wants another.")
    companions: list[Json] = Field(default=[], description="Objects to create beside the job, before it.")
    own_roles: bool = Field(False, description="In every job each replica has a role of its own, as a step does.")
    child_jobs: bool = Field(False, description="Whether the operator runs pods through batch Jobs.")
    cleanup: Cleanup | None = Field(None, description="The clean-up policy of each job whose case chooses none.")
    without_failures: Fragments | None = Field(
        None, description="Merged into the jobs of cases in which nothing fails."
    )


class Claim(Fragments):
    """A feature that the operator promises. Its fragments are merged into jobs that use the feature."""

    source: str = Field(min_length=1, description="Where the operator makes this promise.")
    dependency: Json = Field(default={}, description="For dependencies and start-order: one entry of `dependencyList`.")
    not_with: list[Feature] = Field(default=[], description="Job options that the promise does not cover.")
    uses_exec: bool = Field(False, description="For cancel and stop: it signals the programs, so it needs a real node.")
    children: list[str] = Field(
        default=[], description="For quota: what else the operator creates for a job, as in `count/services`."
    )
    may_be_zero: bool = Field(True, description="For retry-limit and ttl: whether a job can ask for 0.")


class KnownSettings(Model):
    """What users' jobs set beyond the profile's own, by a field's name at any depth. Others may change a verdict."""

    when: str | None = Field(None, description="In JMESPath: true of the jobs that this variant of a profile is for.")
    harmless: list[str] = Field(
        default=[], description="They bear on no verdict, and `--job` keeps them if it safely can."
    )
    left_out: list[str] = Field(default=[], description="Nor do these, which are about the user's program or cluster.")
    retrying: list[str] = Field(default=[], description="They say only whether and how failed work is run again.")
    defaults: list[str] = Field(default=[], description="If one is missing, the operator fills it in as `job` does.")


class PolicyReading(Model):
    """How `audit` knows a job with this policy, in JMESPath. Without it, the job must hold the fragments exactly."""

    when: str = Field(description="True of such a job, whatever else it has in the fields that the fragments set.")
    successes_needed: str | None = Field(None, description="The job's own number, in place of the policy's.")
    retry_limit: str | None = Field(None, description="Likewise.")
    work_roles: str | None = Field(None, description="Of roles that the user names: the only ones that count.")


class PolicyVariant(Fragments, Policy):
    """A policy that a job can choose. Its fragments are merged last."""

    audit: PolicyReading | None = None


class StepExpressions(Model):
    """How `audit` knows the steps of a user's job, in JMESPath. A step's name may follow a dot."""

    steps: str = Field(description="From the job to a list of {name, awaits}, with the steps that must succeed first.")
    of_pod: str = Field(description="From a pod to its step's name.")
    of_entry: str | None = Field(None, description="The same from an entry of `status.ownRoles`.")
    settings: str | None = Field(None, description="Under `job.ownRoles`: from the job to the names of what it sets.")
    harmless: list[str] = Field(default=[], description="Those under which every step must still succeed, once.")


class AuditExpressions(Model):
    """What a history would show and one look at a job does not, in JMESPath. A run reads none of it."""

    failures: str | None = Field(None, description="How many pods have failed, those that were replaced included.")
    restarts: str | None = Field(None, description="How much of its retry limit the job has used.")
    state_changed: str | None = Field(None, description="When its state last changed, if no condition says so.")
    between_writes: str | None = Field(None, description="True of a job whose times may come with the next write.")
    needs_no_work: str | None = Field(None, description="True of a job whose policy lets it succeed with no success.")
    decided: str | None = Field(None, description="When its outcome was decided, if it says so and awaits nothing.")
    work_outcome: str | None = Field(None, description="For hosted work: `succeeded` or `failed`, as its API said.")
    lacks_counts: str | None = Field(None, description="True of a job from a release that had no counts yet.")
    completions: str | None = Field(None, description="Pairs of a role and the pods that each replica of it needs.")
    steps: StepExpressions | None = None


class PodExpressions(Model):
    job: str = Field(description="JMESPath from a pod to its job's name.")
    role: str | None = Field(None, description="JMESPath from a pod to its role, in any letter case.")
    index: str | None = Field(None, description="JMESPath from a pod to its index in the role, from 0.")


class Column(Model):
    name: str = Field(description="The heading of the state column that `kubectl get` prints.")
    succeeded: list[str]
    failed: list[str]


class QueueExpressions(Model):
    """The three tests that a queue makes of a job, in JMESPath."""

    active: str = Field(description="It holds resources, so its quota cannot be given away yet.")
    finished: str = Field(description="It will never run again.")
    pods_ready: str = Field(description="All its pods are ready, or have succeeded.")


class UnderKueue(Model):
    """How the real Kueue holds a job of this kind back."""

    suspended: str = Field(description="In JMESPath: whether the job's spec says so.")
    external: bool = Field(False, description="Kueue does not know the kind, and the operator makes the Workloads.")


class OwnRoleExpressions(Model):
    """The counts of a job that gives each replica a role of its own, in JMESPath."""

    entries: str = Field(description="From the job to a list with an entry for each such role, or to a map by role.")
    role: str | None = Field(None, description="From an entry of a list to its role.")
    counts: dict[Counter, str] = Field(
        min_length=1, description="From an entry to each count. A test counts as 0 or 1."
    )


class StatusExpressions(Model):
    conditions: str | None = Field(None, description="JMESPath to the list of conditions.")
    condition_types: dict[State, str] = Field(default={}, description="The condition type for each state.")
    states: dict[State, str] = Field(
        default={},
        description="A JMESPath test for each state that has no condition, or whose condition a field repeats.",
    )
    second_field: dict[Outcome, str] = Field(
        default={}, description="For an API without conditions: a test of another field that repeats each verdict."
    )
    counts: dict[Counter, str] = Field(default={}, description="JMESPath to each count; {{ role }} is the role.")
    own_roles: OwnRoleExpressions | None = None
    start_time: str | None = None
    completion_time: str | None = None
    column: Column | None = None
    queue: QueueExpressions | None = None
    kueue: UnderKueue | None = None
    events: dict[Outcome, list[str]] = Field(default={}, description="Event reasons that announce each verdict.")
    refusals: list[str] = Field(
        default=[], description="Event reasons with which an operator that has no webhook rejects an invalid job."
    )

    @model_validator(mode="after")
    def _reads_both_verdicts(self) -> Self:
        if self.condition_types and not self.conditions:
            raise ValueError("`conditionTypes` needs `conditions`, the path to the list")
        for outcome in ("succeeded", "failed"):
            if outcome not in self.condition_types and outcome not in self.states:
                raise ValueError(f"nothing reads the state {outcome!r}; add it to `conditionTypes` or `states`")
        if len(self.second_field) == 1:
            raise ValueError("`secondField` needs a test for both `succeeded` and `failed`")
        return self


class GeneratedCrd(Model):
    status_subresource: bool = True


class WebhookServer(Model):
    """The process serves the manifests' webhooks on {{ webhookPort }}, with the certificate in {{ certDir }}."""

    service: DnsName | None = Field(None, description="The Service that it stands in for. Default: all that are left.")
    secret: DnsName | None = Field(
        None, description="For a process that makes its own certificates: the Secret, which is copied to {{ certDir }}."
    )
    cert_dir: str | None = Field(
        None, pattern=r"^/tmp(/[\w-][\w.-]*)+$", description="Where the process insists on finding tls.crt and tls.key."
    )
    port: int | None = Field(None, ge=1, le=65535, description="Where it insists on listening. It needs `opensPorts`.")


class HostProcess(Model):
    command: list[str] = Field(min_length=1, description="The program and its arguments. No shell is involved.")
    env: dict[str, str] = {}
    files: dict[FileName, str | Json] = Field(
        default={}, description="Written into the folder {{ files }}: text as it is, a mapping as JSON, which is YAML."
    )
    webhook: WebhookServer | None = None
    opens_ports: bool = Field(
        False, description="It cannot be kept from listening on all interfaces, so it gets a network of its own."
    )

    @model_validator(mode="after")
    def _fixed_port_is_isolated(self) -> Self:
        if self.webhook and self.webhook.port and not self.opens_ports:
            raise ValueError("a fixed `webhook.port` needs a network of its own; add `opensPorts: true`")
        return self


class HelmRelease(Model):
    name: DnsName | None = Field(None, description="The release's name. Default: the job's kind.")
    values: Json = {}


class Prerequisite(Model):
    name: DnsName = Field(description="For messages, and as the release's name if the manifests are a chart.")
    manifests: str = Field(
        description="A source, as for `install.manifests`. If it is filled in as none, it is left out."
    )
    namespace: DnsName = Field("default", description="For the objects that name none.")
    values: Json = Field(default={}, description="Used if the manifests are a chart.")


class DeploymentName(Model):
    namespace: DnsName
    name: DnsName


class LeaderLock(Model):
    resource: Literal["leases", "endpoints", "configmaps", "endpointsleases", "configmapsleases"] = Field(
        "leases", description="As client-go names it. The last two are two objects with one name."
    )
    namespace: DnsName
    name: DnsName


class LocalImage(Model):
    build: str = Field(description="A folder with a Dockerfile that takes the argument BASE_IMAGE.")


class Install(Model):
    kubernetes: str | None = Field(None, description="The version that `embedded` runs unless told otherwise.")
    built_in: Literal["job"] | None = Field(None, description="A controller of kube-controller-manager.")
    prerequisites: list[Prerequisite] = Field(
        default=[], description="Installed before a Deployment, each once the one before it is ready."
    )
    manifests: str | None = Field(
        None, description="A file, folder, URL, kustomization or Helm chart. `--set manifests=` overrides it."
    )
    helm: HelmRelease = Field(default_factory=HelmRelease, description="Used if the manifests are a chart.")
    generated_crd: GeneratedCrd | None = Field(
        None, description="A permissive CRD for a host process, used unless `--set manifests=` gives one."
    )
    process: HostProcess | None = Field(None, description="How to run the operator as a host process.")
    helpers: dict[Word, HostProcess] = Field(
        default={}, description="Controllers that a host process needs beside it. They are not under test."
    )
    deployment: DeploymentName | None = Field(None, description="The operator's Deployment among the manifests.")
    image: LocalImage | None = Field(None, description="An image to build for that Deployment.")
    images: dict[str, str] = Field(
        default={}, description="Images to run in place of those that the manifests name, by image or by repository."
    )
    args: list[str] = Field(default=[], description="Added to the process's or the Deployment's arguments.")
    env: dict[str, str] = Field(default={}, description="Added to the process's or the Deployment's environment.")
    leader_lock: LeaderLock | None = Field(None, description="Removed on a restart, so that no lease must expire.")
    cases_at_once: int = Field(
        8, ge=1, le=64, description="The default of -n. More than 8 suits only an operator with no tight rate limit."
    )
    second_cluster: bool = Field(
        False, description="Two copies can run on one machine, so `embedded` may start another for disruptive cases."
    )

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not (self.built_in or self.process or self.deployment):
            raise ValueError("give `process`, `deployment` or `builtIn`, so that the operator can be run")
        return self


# Stands in for the job API of a system that has only a task layer. It reads nothing, and is never submitted.
_NO_JOB_API: Json = {
    "resource": {"apiVersion": "none", "kind": "None", "plural": "none"},
    "job": {},
    "pods": dict.fromkeys(("job", "role", "index"), "`null`"),
    "status": {"states": dict.fromkeys(("succeeded", "failed"), "`false`")},
    "install": {"process": {"command": ["false"]}},
}


class ProfileDocument(Model):
    """How to install, submit to and read one operator, and what it promises."""

    schema_version: Literal[1] = 1
    extends: str | None = Field(None, description="A shipped profile's name, or a path from this file.")
    title: str
    variables: dict[Word, str | None] = Field(default={}, description="Defaults for `--set KEY=VALUE`.")
    defects: str | None = Field(None, description="A file that lists the values of the variable `defect`.")
    resource: Resource
    roles: dict[Word, Role] = Field(description="By the operator's names. List a scheduler before other support.")
    contract: Terms
    job: JobTemplate
    workload: Workload = Workload()
    features: dict[Feature, Claim] = {}
    policies: dict[Word, PolicyVariant] = Field(default={}, max_length=20)
    pods: PodExpressions
    status: StatusExpressions
    settings: KnownSettings = KnownSettings()
    audit: AuditExpressions = AuditExpressions()
    install: Install
    tasks: TaskDriver | None = Field(None, description="For a system that hands out tasks to its workers.")

    @model_validator(mode="before")
    @classmethod
    def _tasks_need_no_job_api(cls, given: object) -> object:
        only_tasks = isinstance(given, dict) and "tasks" in given and not given.keys() & _NO_JOB_API.keys()
        return {**_NO_JOB_API, **given} if only_tasks and isinstance(given, dict) else given

    @property
    def has_job_api(self) -> bool:
        return self.resource.api_version != "none"

    @property
    def counters(self) -> list[Counter]:
        """Those that are read from a usual job."""
        own = self.status.own_roles
        return list(own.counts if self.job.own_roles and own else self.status.counts)

    def to_contract(self) -> Contract:
        declared = self.to_declaration()
        return Contract(self.roles, self.contract, frozenset(declared.features), declared.policies)

    def to_declaration(self) -> Declaration:
        return Declaration(
            roles=self.roles,
            terms=self.contract,
            features=[*self.features, *[Feature.POLICIES] * bool(self.policies)],
            policies={
                name: Policy(**{key: getattr(variant, key) for key in Policy.model_fields})
                for name, variant in self.policies.items()
            },
        )
