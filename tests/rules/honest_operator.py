"""Makes up histories of an operator that tells the truth, in every style that the specification allows.

It shares no logic with the rules. It may be slow to look, and the job's watch may run ahead of the pods' or behind.
"""

from copy import deepcopy
from datetime import UTC, datetime

from hypothesis import strategies as st

from conformance.model.history import (
    JOB_LABEL,
    Action,
    Checkpoint,
    End,
    Expectation,
    Goal,
    Header,
    History,
    Observation,
    Step,
    Submission,
)
from conformance.model.shape import JobOptions, JobShape

GROUP = "reference.job-conformance.test"
EPOCH = 1_800_000_000


@st.composite
def legal_histories(draw):
    restart = draw(st.sampled_from(["never", "replace", "by-exit-code"]))
    options = JobOptions(
        restart=restart,
        retry_limit=None if restart == "never" else draw(st.none() | st.integers(0, 2)),
        cleanup=draw(st.sampled_from(["none", "running", "all"])),
    )
    support = {role: draw(st.integers(0, most)) for role, most in (("Coordinator", 1), ("Server", 2))}
    return World(draw, JobShape(roles={**support, "Worker": draw(st.integers(1, 3))}, options=options)).run()


class World:
    def __init__(self, draw, shape):
        self.draw, self.shape = draw, shape
        self.counts_live_pods_as = draw(st.sampled_from([None, "succeeded", "failed"]))
        self.running_goes_last = draw(st.booleans())
        self.seconds = 0.0
        self.entries, self.undelivered = [], {"job": [], "pod": []}
        self.pods, self.made = {}, 0  # the newest pod of each replica
        self.results, self.retries, self.outcome = {}, 0, None
        self.status = {}

    def run(self):
        self.record(Submission(job=1, namespace="n", name="job", shape=self.shape))
        self.write_status()
        self.reconcile()
        for _ in range(self.draw(st.integers(0, 8))):
            self.take_a_step()
            if self.draw(st.booleans()):
                self.reconcile()
        self.reconcile()
        while not self.outcome:
            self.exit(next(r for r in self.live_replicas() if r.role == "Worker"), 0)
            self.reconcile()
        self.deliver("job")
        self.deliver("pod")
        self.record(Expectation(job=1, goal=Goal.VERDICT, outcome=self.outcome))
        self.record(Expectation(job=1, goal=Goal.CLEANUP))
        self.record(Checkpoint(job=1, proof="canary", quiet=1))
        self.record(End())
        return History(Header(case="made-up", level="core", operator="reference"), self.entries)

    def take_a_step(self):
        if live := self.live_replicas():
            replica, code = self.draw(st.sampled_from(live)), self.draw(st.sampled_from([0, 0, 0, 1, 137, None]))
            self.delete(replica) if code is None else self.exit(replica, code)

    def live_replicas(self):
        return [replica for replica, pod in self.pods.items() if pod["status"]["phase"] == "Running"]

    def exit(self, replica, code):
        self.step(Action.EXIT, replica, code=code)
        self.end_pod(self.pods[replica], code)
        self.deliver("pod")

    def delete(self, replica):
        self.step(Action.DELETE_POD, replica)
        self.remove_pod(self.pods.pop(replica))
        self.deliver("pod")

    def reconcile(self):
        if self.outcome:
            return
        for replica, pod in list(self.pods.items()):
            if replica not in self.results and pod["status"]["phase"] != "Running":
                self.account(replica, pod["status"]["containerStatuses"][0]["state"]["terminated"]["exitCode"])
        limit, replicas = self.shape.options.retry_limit, self.shape.replicas()
        if "failed" in self.results.values() or (limit is not None and self.retries > limit):
            self.finish("failed")
        elif all(self.results.get(replica) for replica in replicas if replica.role == "Worker"):
            self.finish("succeeded")
        else:
            for replica in replicas:
                if replica not in self.pods:
                    self.create_pod(replica)
            self.status.setdefault("startTime", self.now())
            self.status.setdefault("conditions", [self.condition("Created"), self.condition("Running")])
            self.write_status()

    def account(self, replica, code):
        restart = self.shape.options.restart
        if code and (restart == "replace" or (restart == "by-exit-code" and code >= 128)):
            self.retries += 1
            retired = self.pods.pop(replica)
            self.remove_pod(retired)
        else:
            self.results[replica] = "failed" if code else "succeeded"

    def finish(self, outcome):
        self.outcome = outcome
        if self.counts_live_pods_as == outcome:
            self.results |= dict.fromkeys(self.live_replicas(), outcome)
        ending = [self.condition("Running", "False"), self.condition(outcome.capitalize())]
        self.status["conditions"][1:] = reversed(ending) if self.running_goes_last else ending
        self.status |= {"completionTime": self.now(), "terminalState": outcome.capitalize()}
        for action in self.draw(st.permutations([self.write_status, self.clean_up])):
            action()

    def clean_up(self):
        policy = self.shape.options.cleanup
        for replica in list(self.pods) if policy == "all" else self.live_replicas() if policy == "running" else []:
            self.remove_pod(self.pods.pop(replica))

    def write_status(self):
        running = [] if self.outcome else self.live_replicas()
        self.status["replicaStatuses"] = {
            role: {
                "active": sum(replica.role == role for replica in running),
                **{
                    outcome: sum(r.role == role and result == outcome for r, result in self.results.items())
                    for outcome in ("succeeded", "failed")
                },
            }
            for role in self.shape.roles
        }
        metadata = {"uid": "job", "name": "job", "labels": {JOB_LABEL: "1"}, "creationTimestamp": stamp(0)}
        self.store("job", {"metadata": metadata, "status": self.status})

    def create_pod(self, replica):
        self.made += 1
        labels = {JOB_LABEL: "1", f"{GROUP}/role": replica.role, f"{GROUP}/index": str(replica.number)}
        self.pods[replica] = {
            "metadata": {"uid": f"pod-{self.made}", "name": f"pod-{self.made}", "labels": labels},
            "spec": {"nodeName": "node", "containers": [{"name": "main"}]},
            "status": {"phase": "Running", "containerStatuses": [{"name": "main", "state": {"running": {}}}]},
        }
        self.store("pod", self.pods[replica])

    def end_pod(self, pod, code):
        state = {"terminated": {"exitCode": code, "finishedAt": self.now()}}
        pod["status"] = {
            "phase": "Failed" if code else "Succeeded",
            "containerStatuses": [{"name": "main", "state": state}],
        }
        self.store("pod", pod)

    def remove_pod(self, pod):
        pod["metadata"]["deletionTimestamp"] = self.now()
        self.store("pod", pod)
        if pod["status"]["phase"] == "Running":
            self.end_pod(pod, 143)
        self.store("pod", pod, deleted=True)

    def condition(self, name, status="True"):
        return {"type": name, "status": status, "reason": name, "lastTransitionTime": self.now()}

    def store(self, resource, raw, deleted=False):
        self.undelivered[resource].append(Observation(resource=resource, deleted=deleted, object=deepcopy(raw)))
        if eager := self.draw(st.sampled_from([None, "job", "pod"])):
            self.deliver(eager)

    def deliver(self, resource):
        while self.undelivered[resource]:
            self.record(self.undelivered[resource].pop(0))

    def step(self, action, replica, **details):
        self.deliver("pod")  # a case acts only on a pod that it has seen running
        self.seconds += self.draw(st.sampled_from([0, 0.7, 3]))
        self.record(Step(action=action, job=1, replica=replica, pod=self.pods[replica]["metadata"]["uid"], **details))

    def record(self, entry):
        self.seconds += 0.001
        self.entries.append(entry.model_copy(update={"seconds": self.seconds}))

    def now(self):
        return stamp(self.seconds)


def stamp(seconds):
    return datetime.fromtimestamp(EPOCH + seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
