"""`render`: print the job that a case would submit."""

import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterator

from conformance.authoring.case_jobs import first_jobs, objects_of
from conformance.authoring.kubectl_yaml import kubectl_yaml
from conformance.cases.catalogue import shipped_case
from conformance.model.case import CaseInfo
from conformance.model.premise import Premise
from conformance.model.text import one_line
from conformance.plugin.options import RUN_OPTIONS, add_run_options, settings_from
from conformance.profiles.loading import load_profile
from conformance.profiles.redaction import HIDDEN, Redactor

_EVERY_ROLE = "all-succeed[every-role]"


def add_arguments(parser: ArgumentParser) -> None:
    add_run_options(parser.add_argument, without=RUN_OPTIONS.keys() - {"--operator", "--set"})
    parser.add_argument("--case", default=_EVERY_ROLE, metavar="ID", help=f"a shipped case; default: {_EVERY_ROLE}")
    parser.add_argument("--name", type=_object_name, help="the job's; default: job")
    parser.add_argument("--namespace", type=_object_name, default="default", metavar="NAME", help="default: default")


def execute(options: Namespace) -> int:
    settings, case = settings_from(options), shipped_case(options.case).info
    profile = load_profile(settings.operator, settings.variables)
    jobs = first_jobs(case, profile, options.name, options.namespace)
    objects = objects_of(jobs)
    redacted = Redactor.for_run(profile).data(objects)
    for note in _notes(case, len(jobs), has_secrets=redacted != objects):
        print(f"# {one_line(note)}")
    print(kubectl_yaml(redacted), end="")
    return 0


def _notes(case: CaseInfo, jobs: int, *, has_secrets: bool) -> Iterator[str]:
    if Premise.SECOND_JOB in case.premise:
        yield f"Only the first job of {case.id}. It submits more while it runs, and those may differ."
    else:
        yield f"The {f'{jobs} jobs' if jobs > 1 else 'job'} that {case.id} submits."
    yield "A run chooses the name and the namespace. This is the job for --cluster embedded: on another cluster the"
    yield "workload's image and placement differ, and a deadline may be longer."
    if has_secrets:
        yield f"{HIDDEN} stands for a secret, which a run sends as it is."


def _object_name(text: str) -> str:
    if not re.fullmatch(r"[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?", text):
        raise ArgumentTypeError(f"{text!r} is not a Kubernetes name: up to 253 small letters, digits, - and .")
    return text
