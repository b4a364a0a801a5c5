"""`doctor`: check the tools, and show what each of a profile's expressions reads from real jobs."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from functools import partial

from conformance.authoring.prerequisites import check_tools
from conformance.errors import SetupError, UsageError
from conformance.host.signals import Interruptions
from conformance.model.features import Feature
from conformance.model.status import OUTCOMES
from conformance.model.text import counted, one_line, printable
from conformance.plugin.options import add_run_options, settings_from
from conformance.profiles.redaction import Redactor
from conformance.reports.command import command_line
from conformance.session.case_runner import CaseRunner
from conformance.session.coordinator import Coordinator
from conformance.session.doctor.contract_trials import try_contract
from conformance.session.doctor.diagnosis import Diagnosis, Reading
from conformance.session.doctor.probe import probe
from conformance.session.environment import Environment
from conformance.session.plan import Plan, make_plan

_PROFILE_IS_WRONG = 1
_ONLY_FOR_CASES = (
    *("--level", "--upgrade-from", "--case", "--strict", "--out", "--allow-disruption"),
    *("--proxy", "--scenarios", "--own", "--shard", "--new-folder", "--known-failures"),
    *("--known-defects", "--vendor", "--product", "--contact", "--nodes", "--kueue", "--kueue-set"),
)

say = partial(print, flush=True)


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument, without=_ONLY_FOR_CASES)


def execute(options: Namespace) -> int:
    is_named = options.conformance_operator or options.conformance_job
    if options.conformance_context and not is_named:
        raise UsageError("Name the operator to try in that cluster with --operator.")
    plan = make_plan(settings_from(options)) if is_named else None
    checks = [] if plan and plan.can.is_shared else list(check_tools())
    for check in checks:
        say(printable(f"{'ok' if check.works else 'missing':8} --cluster {check.cluster:9} {check.detail}"))
    if plan is None:
        say("To try a profile, add --operator NAME|FILE.")
        return 0 if any(check.works for check in checks) else SetupError.exit_status

    readings, redactor = _try(plan), Redactor.for_run(plan.profile)
    width = max((len(each.key) for each in readings), default=0)
    for each in readings:
        parts = [each.read, f"write  {each.fix}" if each.fix else each.advice]
        say(one_line(f"{each.mark:8} {each.key:{width}}  {redactor.text('; '.join(filter(None, parts)))}").rstrip())
    if problems := sum(each.is_problem for each in readings):
        say(f"\nThe profile is not ready: it has {counted(problems, 'problem')}.")
        say("Correct it. Where it is right, the operator is not, and a run will say how.")
        return _PROFILE_IS_WRONG
    say(
        printable(
            f"\nThe profile is ready. Judge the operator with:\n  {command_line(plan.resolved_settings, redactor)}"
        )
    )
    return 0


def _try(plan: Plan) -> list[Reading]:
    with closing(Interruptions()) as interruptions, Environment(plan) as environment:
        try:
            environment.start(say)
            if not plan.profile.document.has_job_api:
                return []
            say("Running a few jobs, to see what the profile reads and how they end\n")
            return _examine(CaseRunner(Coordinator(environment)))
        finally:
            interruptions.ignore()  # so that the cluster is left clean


def _examine(runner: CaseRunner) -> list[Reading]:
    sightings = [probe(runner, outcome) for outcome in OUTCOMES]
    suspended = probe(runner, "suspended") if Feature.SUSPEND in runner.profile.contract.features else None
    readings = Diagnosis(runner.profile, sightings, suspended).readings()
    if any(each.mark in ("NOTHING", "WRONG") for each in readings):
        return [*readings, Reading("contract", "untried", "it needs expressions that read what they should")]
    return [*readings, *try_contract(runner)]
