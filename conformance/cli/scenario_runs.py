"""What `explore` and `replay` share: their options, and how they show a failure."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Literal

from conformance.errors import SetupError, UsageError
from conformance.explore.scenario_runner import Attempt, ScenarioRunner
from conformance.operators.installation import runs_on_host_as_given
from conformance.plugin.options import RUN_OPTIONS, add_run_options, settings_from
from conformance.profiles.loading import load_profile
from conformance.reports.command import command_line, in_a_new_folder
from conformance.reports.explanation import explanation, story_of
from conformance.reports.run_result import short_windows
from conformance.session.case_runner import CaseRun
from conformance.session.plan import Plan, make_plan

_OPTIONS = (
    *("--operator", "--job", "--cluster", "--kubernetes", "--control-plane", "--set", "--strict"),
    *("--out", "--new-folder", "--timeout-scale", "--node-image", "--base-image", "--kind-name"),
    *("--keep", "--allow-open-ports", "--upgrade-from", "--nodes", "--kueue", "--kueue-set"),
)


def add_environment_options(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument, without=RUN_OPTIONS.keys() - set(_OPTIONS))


def whole_number(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def plan_from(options: Namespace, proxy: Literal["auto", "on"] = "on") -> Plan:
    settings = replace(settings_from(options), proxy=proxy)
    if settings.cluster == "existing":
        raise UsageError("Scenarios crash the operator again and again. Use --cluster embedded or kind.")
    # A host process restarts many times faster than a pod, and the Job controller gets the fault proxy only there.
    if settings.cluster == "auto" and runs_on_host_as_given(load_profile(settings.operator, settings.variables)):
        settings = replace(settings, cluster="embedded")
    plan = make_plan(settings)
    if not plan.profile.document.has_job_api:
        raise UsageError(f"{plan.profile.name} has no job API to which a scenario could submit. Use `run`.")
    return plan


def explain_with_replay(attempt: Attempt | CaseRun, scenario_runner: ScenarioRunner, *what: str | Path) -> str:
    plan = scenario_runner.plan
    settings = replace(plan.resolved_settings, proxy="auto")
    story = story_of(attempt.result, attempt.history, plan.profile.reader)
    command = command_line(settings, scenario_runner.redactor, verb=("replay", *map(str, what)))
    return explanation(attempt.result, story, in_a_new_folder(command))


def status_without_failure(plan: Plan) -> int:
    if doubt := short_windows(plan.settings.timeout_scale):
        print(doubt)
    return SetupError.exit_status if doubt else 0
