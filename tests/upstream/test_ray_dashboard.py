"""The work API of the profile rayjob answers as the real dashboard does."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from conformance.assets import WORKLOAD
from conformance.host import sandbox
from conformance.profiles.loading import load_profile

pytestmark = pytest.mark.upstream


@pytest.fixture(scope="module")
def said(upstream, tmp_path_factory):
    api = load_profile("rayjob").document.workload.api
    variables = {"WORKLOAD_API": json.dumps(api.to_json()), "HOME": str(tmp_path_factory.mktemp("home"))}
    variables["RAY_AUTH_MODE"] = "disabled"  # as in a cluster that KubeRay starts
    script = [Path(__file__).with_name("ray_conversation.py"), upstream / "ray", WORKLOAD / "workload.py"]
    command = [sys.executable, sandbox.__file__, "private", json.dumps(variables), sys.executable, *script]
    return json.loads(subprocess.check_output(command, timeout=600))


def comparable(answer, fields):
    """A time is in milliseconds, or null."""
    status, body = answer
    return status, {key: len(str(body[key])) if key.endswith("_time") else body[key] for key in fields or ()}


@pytest.mark.parametrize("ending", ["succeeded", "failed", "stopped"])
def test_each_answer_has_the_real_status_and_only_real_fields(said, ending):
    ours, real = said["stand-in"][ending], said["real"][ending]
    assert ours["get after"][1]["status"] == ending.upper()
    assert {name: comparable(answer, answer[1]) for name, answer in ours.items()} == {
        name: comparable(answer, ours[name][1]) for name, answer in real.items()
    }


def test_a_submitter_that_follows_the_log_exits_with_0_however_the_work_ends(said):
    assert said["codes"] == [0, 0, 0]
