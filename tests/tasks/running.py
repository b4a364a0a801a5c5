"""Run the task cases in this process, against a profile that has only a task layer and so starts no cluster."""

import json
from contextlib import closing

from conformance.assets import IMAGES
from conformance.cases.catalogue import all_cases
from conformance.model.features import Feature
from conformance.model.settings import Settings
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import make_plan
from tests.in_process import result_of

TASK_CASES = {case.info.id: case for case in all_cases() if Feature.TASK_ACCOUNTING in case.info.needs}
EVERY_TASK_CASE = [f"--case={name}" for name in TASK_CASES]
CONTROL = "all-batches-succeed"
QUEUE = {"command": ["{{ python }}", "-Bm", "reference_queue"], "env": {"PYTHONPATH": f"{IMAGES}/reference-operator"}}


def write_profile(folder, **tasks):
    path = folder / "system.yaml"
    profile = {
        "title": "A system with only a task layer",
        "roles": {"worker": {"does": "work"}},
        "contract": {"source": "this test"},
        "features": {"task-accounting": {"source": "this test"}},
        "tasks": {"privateNetwork": False, **tasks},
    }
    path.write_text(json.dumps(profile, indent=1))
    return path


def script_profile(folder, script, **tasks):
    (folder / "driver.py").write_text(script)
    return write_profile(folder, command=["{{ python }}", "-S", "{{ folder }}/driver.py"], **tasks)


def judge_in(environment, case_id):
    return result_of(Coordinator(environment), TASK_CASES[case_id])


def judge_case(profile, case_id=CONTROL, **settings):
    with closing(Environment(make_plan(Settings(operator=str(profile), **settings)))) as environment:
        environment.start()
        return judge_in(environment, case_id)


def read_report(folder):
    report = json.loads((folder / "report.json").read_text())
    return report, {case["id"]: case for case in report["cases"]}
