"""The master or the worker, with one decision made wrong. manifests/reference-defects.yaml describes each."""

from reference_queue.job import Task
from reference_queue.master import Master
from reference_queue.worker import Holding, Worker


class CarriesOn(Worker):
    def is_over(self, holding: Holding) -> bool:
        return holding.exhausted


class DropsError(CarriesOn):
    def account(self, in_batch: list[Holding], *, ok: bool) -> None:
        for holding in in_batch:
            holding.failed = not ok


class BlamesOneTask(Worker):
    def account(self, in_batch: list[Holding], *, ok: bool) -> None:
        super().account(in_batch[:1], ok=ok)


class DropsFailedTask(Master):
    def task_failed(self, task: Task) -> None:
        pass


class DropsHopelessTask(Master):
    def give_up(self) -> None:
        pass


class ForgetsDeadWorker(Master):
    def task_orphaned(self, task: Task) -> None:
        pass


class EndsWithItsWorkers(Master):
    def needs_a_worker(self) -> bool:
        return False


QUEUE_DEFECTS: dict[str, tuple[type[Master], type[Worker]]] = {
    "batch-error-dropped": (Master, DropsError),
    "batch-error-hits-one-task": (Master, BlamesOneTask),
    "worker-carries-on": (Master, CarriesOn),
    "task-not-queued-again": (DropsFailedTask, Worker),
    "hopeless-task-dropped": (DropsHopelessTask, Worker),
    "dead-workers-task-forgotten": (ForgetsDeadWorker, Worker),
    "success-with-tasks-left": (EndsWithItsWorkers, Worker),
}
