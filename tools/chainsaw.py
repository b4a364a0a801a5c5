"""The founding scenarios as Chainsaw tests, for the benchmark: the same jobs, steps and quiet windows."""

import json
from pathlib import Path

from conformance.model.base import Json
from conformance.model.history import Submission
from conformance.model.shape import JobShape
from conformance.profiles.loading import load_profile
from conformance.profiles.workload_pod import DEFAULT_PORT, Placement

_EVERY_ROLE = {"Coordinator": 1, "Server": 1, "Worker": 2}
_QUIET = {"sleep": {"duration": "1s"}}
_OPERATOR = "kubectl -n reference-operator"


def _shell(*lines: str) -> Json:
    return {"script": {"timeout": "120s", "content": "\n".join(["set -e", *lines])}}


def _tell(replica: str, command: str) -> Json:
    get = f"kubectl get --raw /api/v1/namespaces/$NAMESPACE/pods/job-{replica}-0:{DEFAULT_PORT}/proxy"
    return _shell(f"until {get}/ping; do sleep 0.1; done", f"{get}/{command}")


def _status(status: Json) -> Json:
    job = {"apiVersion": "reference.job-conformance.test/v1", "kind": "ReferenceJob", "metadata": {"name": "job"}}
    return {"assert": {"timeout": "120s", "resource": {**job, "status": status}}}


def _runs(roles: dict[str, int]) -> Json:
    return _status({"phase": "Running", "replicaStatuses": {role: {"active": size} for role, size in roles.items()}})


def _ends(phase: str, **workers: int) -> list[Json]:
    order = {"(conditions[].type)": ["Created", "Running", phase]}
    final = _status({"phase": phase, "replicaStatuses": {"Worker": workers}, **order})
    return [final, _QUIET, final]


_RESTART = _shell(
    f"{_OPERATOR} delete lease reference-operator",
    f"{_OPERATOR} delete pod -l app=reference-operator",
    f"{_OPERATOR} wait --for=condition=Ready pod -l app=reference-operator --timeout=100s",
    f"{_OPERATOR} wait --for=jsonpath='{{.spec.holderIdentity}}' lease reference-operator --timeout=100s",
)
_SUCCEEDS = [_tell("worker-0", "exit/0"), _tell("worker-1", "exit/0"), *_ends("Succeeded", succeeded=2)]
_FAILS = [_tell("worker-0", "read-missing-file"), *_ends("Failed", failed=1)]
_ONE_SUCCEEDS = [_tell("worker-0", "exit/0"), *_ends("Succeeded", succeeded=1)]

# By the id of our case: the job's roles, and what follows once it runs.
SCENARIOS: dict[str, tuple[dict[str, int], list[Json]]] = {
    "missing-data-file[first-worker]": (_EVERY_ROLE, _FAILS),
    "worker-only[others-omitted-succeeded]": ({"Worker": 1}, _ONE_SUCCEEDS),
    "worker-only[others-zero-succeeded]": ({"Coordinator": 0, "Server": 0, "Worker": 1}, _ONE_SUCCEEDS),
    "scheduler-exits-early[before-a-worker-fails]": (
        _EVERY_ROLE,
        [_tell("coordinator-0", "exit/0"), _QUIET, _status({"phase": "Running"}), *_FAILS],
    ),
    "counts-survive-completion[succeeded-cleanup-default]": (
        {**_EVERY_ROLE, "Worker": 3},
        [*(_tell(f"worker-{index}", "exit/0") for index in range(3)), *_ends("Succeeded", succeeded=3) * 2],
    ),
    "operator-restart-mid-job[SIGKILL-still-running]": (_EVERY_ROLE, [_QUIET, _RESTART, *_SUCCEEDS]),
    "operator-restart-after-completion[succeeded]": (
        _EVERY_ROLE,
        [*_SUCCEEDS, _RESTART, *_ends("Succeeded", succeeded=2)],
    ),
}


def write_tests(folder: Path, workload_image: str) -> None:
    profile = load_profile("reference")
    for number, (roles, steps) in enumerate(SCENARIOS.values()):
        submission = Submission(job=1, namespace="unused", name="job", shape=JobShape(roles=roles))
        job = profile.render(submission, Placement(image=workload_image)).job
        del job["metadata"]["namespace"]
        test = {
            "apiVersion": "chainsaw.kyverno.io/v1alpha1",
            "kind": "Test",
            "metadata": {"name": f"scenario-{number}"},
            "spec": {
                "concurrent": _RESTART not in steps,
                "steps": [{"try": [{"create": {"resource": job}}, _runs(roles), *steps]}],
            },
        }
        (folder / str(number)).mkdir()
        (folder / str(number) / "chainsaw-test.yaml").write_text(json.dumps(test))
