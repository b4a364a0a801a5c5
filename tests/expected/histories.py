"""Short histories of the reference operator's API, written step by step."""

from dataclasses import replace

from conformance.model.history import JOB_LABEL, Action, Checkpoint, End, Header, History, Observation, Step, Submission
from conformance.model.shape import JobOptions, JobShape, ReplicaId
from conformance.model.symptom import Symptom
from conformance.profiles.loading import load_profile
from conformance.rules.judge import judge, replay

PROFILE = load_profile("reference")
GROUP = "reference.job-conformance.test"


class Story:
    def __init__(self, workers=2, terms=None, **options):
        self.contract = replace(PROFILE.contract, terms=PROFILE.contract.terms.model_copy(update=terms or {}))
        self.entries, self.seconds, self.attempts, self.jobs = [], 0, {}, 1
        self.add(Submission(job=1, namespace="n", name="job", shape=shape(workers, **options)))
        self.says()

    def add(self, entry):
        self.entries.append(entry.model_copy(update={"seconds": self.seconds}))
        return self

    def says(self, *true, job=1, more=None, **counts):
        conditions = [{"type": name, "status": "True", "reason": name, **(more or {})} for name in true]
        status = {"conditions": conditions, "replicaStatuses": {"Worker": counts}, "podsReady": "Running" in true}
        metadata = {"uid": f"job{job}", "name": "job", "labels": {JOB_LABEL: str(job)}}
        status["startTime"] = "2026-01-01T00:00:00Z"
        return self.add(Observation(resource="job", object={"metadata": metadata, "status": status}))

    def announces(self, reason, message=""):
        about = {"uid": "job1", "name": "job", "kind": "ReferenceJob"}
        raw = {"metadata": {"uid": f"event{len(self.entries)}"}, "involvedObject": about}
        return self.add(Observation(resource="event", object=raw | {"reason": reason, "message": message}))

    def gets_pod(self, *numbers, phase="Running", **spec):
        for number in numbers:
            self.attempts[number] = self.attempts.get(number, 0) + 1
            self.pod(number, phase, {"running": {}} if phase == "Running" else {}, **spec)
        return self

    def pod(self, number, phase, state, deleted=False, **spec):
        labels = {JOB_LABEL: "1", f"{GROUP}/role": "Worker", f"{GROUP}/index": str(number)}
        metadata = {"uid": self.uid(number), "name": self.uid(number), "labels": labels}
        status = {"phase": phase, "containerStatuses": [{"name": "main", "state": state}]}
        raw = {"metadata": metadata, "spec": {"containers": [{"name": "main"}], **spec}, "status": status}
        return self.add(Observation(resource="pod", object=raw, deleted=deleted))

    def exits(self, number, code=0):
        self.step(Action.EXIT, number, code=code)
        return self.pod(number, "Failed" if code else "Succeeded", {"terminated": {"exitCode": code}})

    def loses(self, number):
        return self.step(Action.DELETE_POD, number).pod_goes(number)

    def pod_goes(self, number):
        return self.pod(number, "Failed", {"terminated": {"exitCode": 143}}, deleted=True)

    def step(self, action, number=None, **details):
        of_pod = {} if number is None else {"replica": ReplicaId("Worker", number), "pod": self.uid(number)}
        return self.add(Step(action=action, job=1, **of_pod, **details))

    def canary(self, *, served=True):
        self.jobs += 1
        self.add(Submission(job=self.jobs, namespace="n", name="canary", shape=shape(1), canary=True))
        return self.says(job=self.jobs, succeeded=int(served))

    def window(self):
        return self.add(Checkpoint(job=1, proof="canary", quiet=1))

    def uid(self, number):
        return f"pod-{number}-{self.attempts[number]}"

    @property
    def history(self):
        return History(Header(case="any", level="core", operator="reference"), [*self.entries, End()])

    @property
    def job(self):
        return replay(self.history, self.contract, PROFILE.reader).jobs[1]

    @property
    def judgement(self):
        return judge(self.history, self.contract, PROFILE.reader)

    @property
    def broken(self):
        return {violation.rule for violation in self.judgement.violations}

    def symptom(self, rule):
        return next((str(Symptom.of(each)) for each in self.judgement.violations if each.rule == rule), None)


def shape(workers, **options):
    return JobShape(roles={"Worker": workers}, options=JobOptions(**options))


def running(workers=2, terms=None, **options):
    return Story(workers, terms, **options).gets_pod(*range(workers)).says("Running", active=workers)
