"""The driver's pod is bound to a node that is not there, so its log is a 404, as before a kubelet hears of a pod."""

from contextlib import closing

import pytest

from conformance.harness import driver_runs
from conformance.kube.client import PODS, ApiError
from conformance.model.ledger import WorkPlan
from conformance.profiles.workload_pod import workload_pod
from conformance.tasks.layer import TaskLayer


@pytest.fixture
def run(reference_environment, monkeypatch):
    def bound_elsewhere(*arguments):
        return {"spec": workload_pod(*arguments)["spec"] | {"nodeName": "elsewhere"}}

    monkeypatch.setattr(driver_runs, "workload_pod", bound_elsewhere)
    layer, plan = TaskLayer("driver", ["true"], image="driver"), WorkPlan(records=1, task_size=1, batch_size=1)
    with closing(driver_runs.start_driver(layer, plan, reference_environment.new_job_client())) as run:
        yield run


def test_a_container_that_has_not_started_has_written_nothing(run):
    assert (run.exit_status(), run.ledger(), run.log_text()) == (None, b"", "Its pod is Pending.")


@pytest.mark.parametrize("state", [{"running": {}}, {"terminated": {"exitCode": 0}}])
def test_the_log_of_a_started_container_is_read_while_its_pod_is_still_pending(reference_environment, run, state):
    """A kubelet holds back the last phase until it has cleaned up, so a quick driver is never seen Running."""
    status = {"phase": "Pending", "containerStatuses": [{"name": "driver", "state": state}]}
    reference_environment.cluster.api.patch(PODS.path_of(run._pod, "status"), {"status": status})
    with pytest.raises(ApiError, match=r"404 to GET \S+/log"):
        run.ledger()
