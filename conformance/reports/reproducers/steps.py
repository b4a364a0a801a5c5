"""Each step as `kubectl` commands, or why it has none. A new kind of step is one row of COMMANDS."""

import json
import shlex
from collections.abc import Callable
from typing import NamedTuple

from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace
from conformance.model.history import BY_FORCE, Action, Step
from conformance.model.status import INIT_CONTAINER, SIDECAR
from conformance.reports.reproducers.shell import HOSTED, UNDER_KUEUE, NoReproducer
from conformance.reports.reproducers.stage import Stage
from conformance.reports.reproducers.stock_jobs import IGNORES_SIGTERM, LAST_COMMAND

SECONDS_TO_LEAD = 30  # a new pod of the operator waits for the lease of the old one, in client-go for 15 s
# Bounded, in case the node does not enforce the pod's limit.
_EXHAUST_MEMORY = "hoard=$(yes | head -c 536870912); exit 99"
_FINALIZER = "example.com/hold"
_NAMESPACED = ("pods", "services", "configmaps", "secrets")


class Turn(NamedTuple):
    """One step, on its stage."""

    stage: Stage
    at: int
    step: Step
    job: JobTrace  # for a step that concerns every job, the first

    @property
    def life(self) -> PodLife:
        return self.job.pods[self.step.pod or ""]

    @property
    def pod(self) -> str:
        return self.stage.pod(self.job, self.life, self.at)

    @property
    def reference(self) -> str:
        return self.stage.reference(self.job)


Commands = Callable[[Turn], list[str]]


def _in_container(turn: Turn, command: str, container: str | None = None) -> list[str]:
    return [f"retry {_exec(turn, command, container)}"]


def _exec(turn: Turn, command: str, container: str | None = None) -> str:
    main = next(each["name"] for each in turn.life.spec["containers"] if each["name"] != SIDECAR)
    return f"k exec {turn.pod} -c {shlex.quote(container or main)} -- sh -c {shlex.quote(command)}"


def _exit(turn: Turn, container: str | None = None) -> list[str]:
    is_oom = turn.job.shape.options.memory_limit and turn.step.detail == "runs out of memory"
    last = _EXHAUST_MEMORY.replace("$", "\\$") if is_oom else f"exit {turn.step.code or 0}"
    # -C refuses to overwrite the file, so a second exit waits for the container's restart.
    return _in_container(turn, f'set -C; echo "{last}" >{LAST_COMMAND}', container)


def _ignore_sigterm(turn: Turn) -> list[str]:
    if not turn.job.shape.options.slow_shutdown:
        raise NoReproducer("the steps must fit into a pod's grace period of a few seconds")
    # Or the namespace would stay for the whole grace period: a kubelet does not shorten one that has begun.
    turn.stage.clean_up.append(f"{_exec(turn, f'echo exit 143 >{LAST_COMMAND}')} 2>/dev/null")
    return _in_container(turn, f"touch {IGNORES_SIGTERM}")


def _add_finalizer(turn: Turn) -> list[str]:
    turn.stage.clean_up.append(f"{_without_finalizer(turn)} 2>/dev/null")
    return [f"""k patch pod {turn.pod} -p '{{"metadata": {{"finalizers": ["{_FINALIZER}"]}}}}'"""]


def _without_finalizer(turn: Turn) -> str:
    return (
        f"""k patch pod {turn.pod} -p '{{"metadata": {{"$deleteFromPrimitiveList/finalizers": ["{_FINALIZER}"]}}}}'"""
    )


def _delete_pod(turn: Turn) -> list[str]:
    force = " --force --grace-period=0" if turn.step.detail == BY_FORCE else ""
    return [f"k delete pod {turn.pod} --wait=false{force}"]


def _evict(turn: Turn) -> list[str]:
    body = '{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": "%s"}}'
    path = f'"/api/v1/namespaces/$ns/pods/"{turn.pod}/eviction'
    return [f"printf '{body}' {turn.pod} | k create --raw {path} -f -"]


def _bind(turn: Turn) -> list[str]:
    body = '{"apiVersion": "v1", "kind": "Binding", "metadata": {"name": "%s"}, "target": {"name": "%s"}}'
    return [f"""printf '{body}' {turn.pod} "$(some_node)" | k create -f -"""]


def _remove_child(turn: Turn) -> list[str]:
    owner = f"$(k get pod {turn.pod} -o jsonpath='{{.metadata.ownerReferences[0].name}}')"
    return [f'k delete jobs.batch "{owner}" --wait=false']


def _delete_children(turn: Turn) -> list[str]:
    """`--all` of a kind that has no namespace would reach the whole cluster, so the kind must be a known one."""
    if turn.step.detail not in _NAMESPACED:
        raise NoReproducer(f"the job's {turn.step.detail} are deleted, and kubectl cannot select them by their owner")
    return [f"k delete {turn.step.detail} --all --wait=false"]


def _deny_children(turn: Turn) -> list[str]:
    limits = ",".join(f"count/{kind}=0" for kind in (turn.step.detail or "").split(", "))
    return [f"k create quota pods --hard={shlex.quote(limits)}", "retry quota_is_counted"]


def _edit(turn: Turn) -> list[str]:
    stage, number = turn.stage, turn.job.submission.job
    old, stage.shapes[number] = stage.shapes[number], turn.step.shape or stage.shapes[number]
    patch = stage.jobs.patch(stage.submission(turn.job), old, stage.shapes[number])
    return [f"k patch {turn.reference} --type=json -p {shlex.quote(json.dumps(patch))}"]


def _operator(stage: Stage) -> tuple[str, str]:
    """A `kubectl` for its namespace, and its Deployment."""
    if stage.deployment is None:
        raise NoReproducer("the operator is stopped, and it has no Deployment that kubectl could scale down")
    namespace, name = map(shlex.quote, (stage.deployment.namespace, stage.deployment.name))
    return f"kubectl --namespace {namespace}", f"deployment/{name}"


def _stop_operator(turn: Turn) -> list[str]:
    kubectl, deployment = _operator(turn.stage)
    turn.stage.stops_operator = True
    turn.stage.clean_up.insert(0, f'[ -z "$replicas" ] || {kubectl} scale {deployment} --replicas="$replicas"')
    return [
        f"replicas=$({kubectl} get {deployment} -o jsonpath='{{.spec.replicas}}')",
        f"selector=$({kubectl} get {deployment} --subresource=scale -o jsonpath='{{.status.selector}}')",
        f"{kubectl} scale {deployment} --replicas=0",
        f'{kubectl} delete pods -l "${{selector:?}}"',
    ]


def _start_operator(turn: Turn) -> list[str]:
    kubectl, deployment = _operator(turn.stage)
    return [
        f'{kubectl} scale {deployment} --replicas="$replicas"',
        f"{kubectl} rollout status {deployment} --timeout=5m",
        f"sleep {SECONDS_TO_LEAD}  # for the old pod's lease to expire",
    ]


def does_nothing(_: Turn) -> list[str]:
    return []


_FAILED_WRITE = "one of the operator's requests to the API server must go wrong, which takes a proxy between the two"
_HELD_WATCH = "the operator's watch must be held back, which takes a proxy between it and the API server"

# A text says why `kubectl` cannot take the step.
COMMANDS: dict[Action, Commands | str] = {
    Action.EXIT: _exit,
    Action.EXIT_SIDECAR: lambda turn: _exit(turn, SIDECAR),
    Action.EXIT_INIT: lambda turn: _exit(turn, INIT_CONTAINER),
    Action.FAIL_POD: lambda turn: [f"""k patch pod {turn.pod} -p '{{"spec": {{"activeDeadlineSeconds": 1}}}}'"""],
    Action.REJECT_POD: _bind,
    Action.PREEMPT_POD: "a pod must be pre-empted, by one whose priority could also displace other people's",
    Action.LOSE_NODE: "a node must be lost",
    Action.CUT_OFF_NODE: "a node must be cut off",
    Action.RESTORE_NODE: "a node must be cut off",
    Action.DRAIN_NODE: does_nothing,  # the evictions follow
    Action.KILL_ADDED_CONTAINER: "a container must be killed from its node",
    Action.DELETE_POD: _delete_pod,
    Action.EVICT_POD: _evict,
    Action.FLIP_PHASE: lambda turn: [
        f"""k patch pod {turn.pod} --subresource=status -p '{{"status": {{"phase": "Failed"}}}}'"""
    ],
    Action.REMOVE_POD: lambda turn: [f"k delete pod {turn.pod} --wait=false --ignore-not-found"],
    Action.REMOVE_CHILD: _remove_child,
    Action.DELETE_CHILDREN: _delete_children,
    Action.IGNORE_SIGTERM: _ignore_sigterm,
    Action.OBEY_SIGTERM: _exit,
    Action.RESTORE_SIGTERM: lambda turn: _in_container(turn, f"rm {IGNORES_SIGTERM}"),
    Action.ADD_FINALIZER: _add_finalizer,
    Action.REMOVE_FINALIZER: lambda turn: [_without_finalizer(turn)],
    Action.RELEASE_POD: _bind,
    Action.STOP_WORK: HOSTED,
    Action.SILENCE_API: HOSTED,
    Action.RESTORE_API: HOSTED,
    Action.HANG_SUBMITTER: HOSTED,
    Action.DELETE_SUBMITTER: HOSTED,
    Action.EXIT_SUBMITTER: HOSTED,
    Action.SUSPEND: _edit,
    Action.RESUME: _edit,
    Action.RESIZE: _edit,
    Action.CANCEL_JOB: _edit,
    Action.STOP_JOB: _edit,
    Action.ANNOTATE: lambda turn: [f"k annotate {turn.reference} --overwrite example.com/step={turn.at}"],
    Action.DELETE_JOB: lambda turn: [f"k delete {turn.reference} --timeout=2m"],
    Action.AWAIT_TIMER: does_nothing,  # the waits between steps see to timers
    Action.REFUSED: "the API server refuses a job or a change on the way",
    Action.DENY_PODS: lambda turn: [f"k create quota pods --hard=pods={turn.step.code or 0}", "retry quota_is_counted"],
    Action.DENY_CHILDREN: _deny_children,
    Action.TAKE_QUOTA: UNDER_KUEUE,
    Action.RETURN_QUOTA: UNDER_KUEUE,
    Action.ALLOW_PODS: lambda _: ["k delete quota pods"],
    Action.STOP_OPERATOR: _stop_operator,
    Action.OPERATOR_STOPPED: does_nothing,
    Action.START_OPERATOR: _start_operator,
    Action.UPGRADE: "the job must start under an earlier build of the operator",
    Action.CHANGE_LEADER: "the operator's leader must be killed while a standby waits",
    Action.ARM_FAULT: _FAILED_WRITE,
    Action.FAULT: _FAILED_WRITE,
    Action.HOLD_WATCH: _HELD_WATCH,
    Action.RELEASE_WATCH: _HELD_WATCH,
    Action.EXPIRE_WATCH: _HELD_WATCH,
    Action.HOLD_WRITES: _FAILED_WRITE,
    Action.RELEASE_WRITES: _FAILED_WRITE,
    Action.PASS_OVER: does_nothing,
}
