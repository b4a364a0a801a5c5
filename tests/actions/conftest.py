import sysconfig
import venv

import pytest

from conformance.host.conda import cache_folder
from tests.actions.runner import Runner


@pytest.fixture(scope="session")
def installed_runner():
    """Makes a runner as the step `install` leaves it, in no time: its environment borrows this one's packages."""

    def make(folder, inputs):
        runner = Runner(folder, inputs, JOB_CONFORMANCE_CACHE=str(cache_folder()), PIP_NO_INDEX="1")
        venv.create(folder / "venv", symlinks=True)
        (site,) = folder.glob("venv/lib/*/site-packages")
        (site / "borrowed.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})\n")
        program = folder / "venv/bin/job-conformance"
        program.write_text('#!/bin/sh\nexec "$(dirname "$0")/python" -P -m conformance "$@"\n')
        program.chmod(0o755)
        runner.context["steps.install.outputs.program"] = str(program)
        return runner

    return make
