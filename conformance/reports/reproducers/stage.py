"""A script while it is being written: its lines, and its names for the history's namespaces, jobs and pods."""

import hashlib
import shlex
from dataclasses import dataclass, field

from conformance.expected.pod_life import PodLife
from conformance.expected.trace import JobTrace, Trace
from conformance.model.history import JOB_LABEL, OWN_ROLE_LABEL, History, Observation, Submission
from conformance.model.shape import JobShape
from conformance.profiles.schema import DeploymentName
from conformance.reports.reproducers.shell import NoReproducer
from conformance.reports.reproducers.stock_jobs import StockJobs

LIVE = "Pending|Running"


@dataclass
class Stage:
    history: History
    trace: Trace
    jobs: StockJobs
    deployment: DeploymentName | None  # the operator's
    rule: str
    lines: list[str] = field(default_factory=list)
    clean_up: list[str] = field(default_factory=list)  # before the namespaces go
    namespaces: list[str] = field(default_factory=list)
    stops_operator: bool = False
    shapes: dict[int, JobShape] = field(default_factory=dict)  # of the jobs so far, as last edited
    variables: dict[str, str] = field(default_factory=dict)  # by a pod's uid, the one that holds its name
    _namespace: str | None = None

    def run(self, *lines: str) -> None:
        self.lines += lines

    def submission(self, job: JobTrace) -> Submission:
        """In the script's own namespace, which no run and no other finding has."""
        digest = hashlib.sha256(f"{job.submission.namespace} {self.rule}".encode()).hexdigest()
        return job.submission.model_copy(update={"namespace": f"reproducer-{digest[:6]}"})

    def enter(self, job: JobTrace) -> None:
        """The following commands are in this job's namespace."""
        namespace = self.submission(job).namespace
        if namespace != self._namespace:
            self._namespace = namespace
            self.run(f"ns={namespace}")
        if namespace not in self.namespaces:
            self.namespaces.append(namespace)
            self.run("retry k get serviceaccount default")  # a pod that comes before it is refused

    def reference(self, job: JobTrace) -> str:
        resource = self.jobs.profile.document.resource
        kind = ".".join(filter(None, [resource.plural, resource.api_version.rpartition("/")[0]]))
        return shlex.quote(f"{kind}/{job.submission.name}")

    def pod(self, job: JobTrace, pod: PodLife, at: int) -> str:
        """Its name as a word of the shell. The first use waits until the pod is as far as it was at that entry."""
        if pod.uid not in self.variables:
            self.variables[pod.uid] = f"pod{len(self.variables) + 1}"
            status = job.moment_at(at).expected.pods[pod.uid].status
            phase = LIVE if status.phase == "Pending" else status.phase
            self.run(f"retry find_pod {self.selector(job, pod)} {shlex.quote(phase)}; {self.variables[pod.uid]}=$found")
        return f'"${self.variables[pod.uid]}"'

    def selector(self, job: JobTrace, pod: PodLife | None = None) -> str:
        """Of the job's pods, or of those of one pod's replica."""
        chosen = {JOB_LABEL: str(job.submission.job)}
        if pod:
            reader, labels = self.jobs.profile.reader, self._labels()
            expressions = " ".join(
                [OWN_ROLE_LABEL, *(each.text for each in (reader.pod_role, reader.pod_index) if each)]
            )
            chosen |= {key: value for key, value in labels[pod.uid].items() if key in expressions}
            others = (labels[each.uid] for each in job.pods.values() if each.replica != pod.replica)
            if any(chosen.items() <= each.items() for each in others):
                raise NoReproducer(f"no label tells the pod of {pod.replica} from the job's other pods")
            if len(chosen) > 1 and len(self.trace.judged_jobs) == 1:
                del chosen[JOB_LABEL]
        return shlex.quote(",".join(f"{key}={value}" for key, value in sorted(chosen.items())))

    def _labels(self) -> dict[str, dict[str, str]]:
        """As each pod was created."""
        pods = (e.object for e in reversed(self.history.entries) if isinstance(e, Observation) and e.resource == "pod")
        return {pod["metadata"]["uid"]: pod["metadata"].get("labels") or {} for pod in pods}
