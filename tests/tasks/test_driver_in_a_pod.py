from contextlib import closing

from conformance.harness import driver_runs
from conformance.model.ledger import WorkPlan
from conformance.operators.task_layer import TaskLayer
from conformance.profiles.workload_pod import workload_pod


def test_a_pod_that_its_node_has_not_heard_of_has_written_nothing_yet(reference_environment, monkeypatch):
    """Its log is a 404, as it is between a pod's binding and the kubelet's learning of it."""

    def bound_elsewhere(*arguments):
        return {"spec": workload_pod(*arguments)["spec"] | {"nodeName": "elsewhere"}}

    monkeypatch.setattr(driver_runs, "workload_pod", bound_elsewhere)
    layer, site = TaskLayer("driver", ["true"], image="driver"), reference_environment.new_site()
    with closing(driver_runs.start_driver(layer, WorkPlan(records=1, task_size=1, batch_size=1), site)) as run:
        assert (run.exit_status(), run.ledger(), run.log_text()) == (None, b"", "Its pod is Pending.")
