"""`doctor`: check the tools, and show what each of a profile's expressions reads from real jobs."""

from argparse import ArgumentParser, Namespace
from contextlib import closing
from functools import partial

from conformance.authoring.tools import check_tools
from conformance.errors import SetupError, UsageError
from conformance.host.signals import Interruptions
from conformance.model.status import OUTCOMES
from conformance.model.text import counted, one_line, printable
from conformance.plugin.options import add_run_options, settings_from
from conformance.profiles.redaction import Redactor
from conformance.reports.command import command_line
from conformance.session.case_runner import CaseRunner
from conformance.session.checkup.diagnosis import Diagnosis, Reading
from conformance.session.checkup.probe import probe
from conformance.session.coordinator import Coordinator
from conformance.session.environment import Environment
from conformance.session.plan import Plan, make_plan

_PROFILE_IS_WRONG = 1
_ONLY_FOR_CASES = (
    *("--level", "--case", "--strict", "--out", "--allow-disruption", "--proxy", "--scenarios", "--own", "--shard"),
    *("--new-folder", "--known-failures", "--known-defects", "--vendor", "--product", "--contact"),
)

say = partial(print, flush=True)


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument, without=_ONLY_FOR_CASES)


def execute(options: Namespace) -> int:
    if options.conformance_context and not options.conformance_operator:
        raise UsageError("Name the operator to try in that cluster with --operator.")
    plan = make_plan(settings_from(options)) if options.conformance_operator else None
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
        say(f"\n{counted(problems, 'expression')} read nothing or the wrong thing, or are missing.")
        say("Correct the profile. If an expression is right, the operator is not, and a run will say how.")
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
            say("Running one job whose pods all succeed, and one whose pods all fail\n")
            runner = CaseRunner(Coordinator(environment))
            sightings = [probe(runner, outcome) for outcome in OUTCOMES]
        finally:
            interruptions.ignore()  # so that the cluster is left clean
    return Diagnosis(plan.profile, sightings).readings()
