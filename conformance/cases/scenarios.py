"""Scenario files as cases."""

import json
import re
from collections.abc import Collection, Iterable
from functools import partial
from pathlib import Path

import yaml

from conformance.declaring import Case, with_faults
from conformance.errors import UsageError, nearest
from conformance.faults.of_steps import faults_of
from conformance.harness.scenario_player import play
from conformance.model.case import CaseInfo, Company, JobRequest, Requirement
from conformance.model.premise import Premise
from conformance.model.scenario import Scenario
from conformance.model.verdict import Level
from conformance.profiles.validation import mistake, validate
from conformance.profiles.yaml_source import read_document
from conformance.rules.catalogue import RULES

CASE_NAME = "scenario"
FAMILY = "Scenario files"
_SUFFIXES = (".yaml", ".yml", ".json")


def read_scenario(path: Path, policies: Collection[str] = ()) -> Scenario:
    """`policies` are the profile's. To one that has none, a scenario with a policy does not apply."""
    source = read_document(path)
    if not isinstance(source.value, dict):
        raise UsageError(f"{path} is not a scenario: it must hold the keys `job` and `steps`.")
    scenario = validate(Scenario, source.value, [source])
    for position, rule in enumerate(scenario.rules):
        if rule not in RULES:
            remedy = nearest(rule, RULES) or " `job-conformance list rules` names them."
            raise mistake([source], ["rules", position], f"there is no rule {rule!r}.{remedy}")
    if policies and (policy := scenario.job.policy) is not None and policy not in policies:
        remedy = nearest(policy, policies) or f" It has {', '.join(policies)}."
        raise mistake([source], ["job", "policy"], f"the profile has no policy {policy!r}.{remedy}")
    return scenario


def format_scenario(scenario: Scenario) -> str:
    return yaml.safe_dump(
        json.loads(json.dumps(scenario.to_file())), sort_keys=False, default_flow_style=None, width=120
    )


def scenario_case(scenario: Scenario, name: str) -> Case:
    info = CaseInfo(
        name=CASE_NAME,
        variant=re.sub(r"[^A-Za-z0-9_.-]", "_", name),
        summary=scenario.summary or "A scenario file.",
        family=FAMILY,
        headline=tuple(scenario.rules),
        needs=tuple(scenario.features()),
        stated_level=Level.CORE,  # so that `--level core` runs the files that the user has named
        company=Company.ALONE if scenario.is_unusable else Company.SHARED,  # it may crash the operator
        job=JobRequest(*[] if scenario.job.policy else [scenario.job_keys], longest_name=scenario.job.longest_name),
        applies=(Requirement.NO_WORKERS,) * (not scenario.job.workers)
        + (Requirement.CHILD_JOBS,) * any(step.do == "collect-child" for step in scenario.steps),
        premise=(Premise.EVERY_STEP_TAKEN, Premise.EVERY_FAULT_STRUCK),
    )
    return Case(with_faults(info, faults_of(scenario)), partial(play, scenario))


def scenario_cases(paths: Iterable[Path], policies: Collection[str] = ()) -> list[Case]:
    """Each path is a file, or a folder of them."""
    cases: dict[str, Case] = {}
    for path in paths:
        files = sorted(each for each in path.iterdir() if each.suffix in _SUFFIXES) if path.is_dir() else [path]
        if not files:
            raise UsageError(f"{path} holds no scenario. Put .yaml files in it, or leave out --scenarios.")
        for file in files:
            case = scenario_case(read_scenario(file, policies), file.stem)
            if cases.setdefault(case.info.id, case) is not case:
                raise UsageError(f"Two scenarios would be the case {case.info.id}. Rename {file}.")
    return list(cases.values())
