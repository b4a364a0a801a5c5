"""Run one job on the system's task layer, and copy the driver's ledger into the history."""

import time
from contextlib import closing
from functools import cache

from pydantic import TypeAdapter, ValidationError

from conformance.errors import NotApplicable, SetupError
from conformance.expected.ledger import Ledger, read_ledgers
from conformance.harness.driver_runs import LEDGER_LIMIT_BYTES, DriverRun, start_driver
from conformance.harness.waiter import Waiter
from conformance.host.workspace import describe_exit, tail
from conformance.model.ledger import DriverEntry, DriverLine, WorkPlan

_POLL_SECONDS = 0.2


def run_task_job(waiter: Waiter, plan: WorkPlan) -> Ledger:
    """Returns a whole ledger. Whatever else the driver leaves is a SetupError, and so no evidence."""
    layer = waiter.run_client.tasks
    if layer is None:
        raise NotApplicable("The system has no task layer: its profile has no `tasks` section.")
    if layer.unavailable:
        raise NotApplicable(layer.unavailable)
    waiter.record(plan)
    with closing(start_driver(layer, plan, waiter.job_client)) as run:
        problem = _follow(run, waiter)
        ledger = read_ledgers(waiter.recorder.history.entries, waiter.job_client.profile.contract)[-1]
        if ledger.is_evidence and not problem:
            return ledger
        raise SetupError(f"{ledger.doubt or problem or next(ledger.gaps())} Its log ends:\n{tail(run.log_text())}")


def _follow(run: DriverRun, waiter: Waiter) -> str | None:
    """Record the ledger as it grows, until the driver exits. Returns what went wrong, if anything did."""
    patience = waiter.job_client.access.timeouts.startup
    deadline, recorded = time.monotonic() + patience, 0
    while True:
        status = run.exit_status()  # asked first, so that the last lines are not missed
        written = run.ledger()
        if len(written) > LEDGER_LIMIT_BYTES:
            return f"The driver's ledger is beyond the limit of {LEDGER_LIMIT_BYTES} bytes."
        lines = written.split(b"\n")
        for line in (lines if status == 0 else lines[:-1])[recorded:]:
            recorded += 1
            try:
                if line.strip():
                    waiter.record(_line_adapter().validate_json(line))
            except ValidationError as error:
                first = error.errors()[0]
                cause = ": ".join([*map(str, first["loc"]), first["msg"]])[:300]
                return f"Line {recorded} of the driver's ledger is not a ledger entry ({cause})."
        if status is not None:
            return f"The task driver {describe_exit(status)}." if status else None
        if time.monotonic() > deadline:
            return f"The task driver had not finished after {patience:.0f} s. `--timeout-scale` gives it longer."
        waiter.run_client.await_health()  # also fails once the run's own process has been killed
        time.sleep(_POLL_SECONDS)


@cache
def _line_adapter() -> TypeAdapter[DriverEntry]:
    return TypeAdapter(DriverLine)
