"""The options of a run, the same for the command and for plain pytest. Each fills a field of Settings."""

import math
from argparse import ArgumentError, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Collection
from dataclasses import fields
from pathlib import Path
from typing import Any

from conformance.errors import UsageError
from conformance.model.settings import Settings, flag_for
from conformance.profiles.given_job import profile_for

_PREFIX = "conformance_"
_MOST_AT_ONCE = 256
_MOST_NODES = 8


def positive_number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = 0
    if not 0 < number < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a number above 0")
    return number


def _cases_at_once(text: str) -> int:
    if not text.isdecimal() or int(text) > _MOST_AT_ONCE:
        raise ArgumentTypeError(f"{text!r} is not a number from 0 to {_MOST_AT_ONCE}")
    return int(text)


def _nodes(text: str) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= _MOST_NODES:
        raise ArgumentTypeError(f"{text!r} is not a number from 1 to {_MOST_NODES}")
    return int(text)


def assignment(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key, value


RUN_OPTIONS: dict[str, dict[str, Any]] = {
    "--operator": {"metavar": "NAME|FILE", "help": "a shipped profile, or the path of yours"},
    "--job": {
        "type": Path,
        "metavar": "FILE",
        "help": "make every case's job like this one of yours; it also chooses the profile",
    },
    "--cluster": {
        "choices": ["auto", "embedded", "kind", "existing"],
        "help": "default: auto, which is kind where Docker and kind work and no binary is set, or else embedded",
    },
    "--kubernetes": {"metavar": "VERSION", "help": "such as 1.33; kind needs a full version"},
    "--control-plane": {
        "type": Path,
        "metavar": "DIR",
        "help": "for embedded: take kube-apiserver, kube-controller-manager or etcd from this folder",
    },
    "--level": {"choices": ["core", "all"], "help": "default: all"},
    "--case": {
        "action": "append",
        "metavar": "NAME",
        "help": "only this case, or this NAME[variant]; repeatable",
    },
    "--strict": {"action": "store_true", "help": "advisory rules fail cases too"},
    "--set": {
        "action": "append",
        "type": assignment,
        "metavar": "KEY=VALUE",
        "help": "a variable of the profile: binary, image, manifests, defect, ...; repeatable",
    },
    "--upgrade-from": {
        "action": "append",
        "type": assignment,
        "metavar": "KEY=VALUE",
        "help": "the binary, image or manifests of an earlier build, under which some jobs start; repeatable",
    },
    "--kueue": {"action": "store_true", "help": "install Kueue's release, and run the cases that need it"},
    "--kueue-set": {
        "action": "append",
        "type": assignment,
        "metavar": "KEY=VALUE",
        "help": "the same, with Kueue's binary, image, manifests or version; repeatable",
    },
    "--out": {"type": Path, "metavar": "DIR", "help": "default: results/<operator>"},
    "--new-folder": {"action": "store_true", "help": "if that folder exists, add -2, -3, ... to its name"},
    "--timeout-scale": {
        "type": positive_number,
        "metavar": "FACTOR",
        "help": "multiply every time-out; below 1, a run cannot pass",
    },
    "--node-image": {"metavar": "REF", "help": "kind's node image"},
    "--nodes": {
        "type": _nodes,
        "metavar": "N",
        "help": "kind's nodes, if a case harms one; default: 3, and 1 leaves those cases out",
    },
    "--base-image": {"metavar": "REF", "help": "an image with python3, on which the suite's programs run"},
    "--kind-name": {"metavar": "NAME", "help": "use this kind cluster; one that exists is reused and left"},
    "--keep": {"action": "store_true", "help": "leave a cluster up, so that the next run with --keep starts at once"},
    "--context": {"metavar": "NAME", "help": "the kubeconfig context of --cluster existing"},
    "--allow-disruption": {
        "action": "store_true",
        "help": "run the cases that stop or may crash an installed operator",
    },
    "--workload-image": {"metavar": "REF", "help": "images/workload, in a registry that your nodes can pull from"},
    "--workload-port": {"type": int, "metavar": "PORT", "help": "the pods listen on it and the next; default: 8080"},
    "--pull-secret": {"action": "append", "metavar": "NAMESPACE/NAME", "help": "copied to each case; repeatable"},
    "--node-selector": {"action": "append", "metavar": "KEY=VALUE", "help": "for workload pods; repeatable"},
    "--toleration": {"action": "append", "metavar": "KEY[=VALUE][:EFFECT]", "help": "for workload pods; repeatable"},
    "--namespace-label": {"action": "append", "metavar": "KEY=VALUE", "help": "for the run's namespaces; repeatable"},
    "--deployment": {"metavar": "NAMESPACE/NAME", "help": "the installed operator, if not where its profile says"},
    "--allow-open-ports": {"action": "store_true", "help": "run a host process that listens on every interface"},
    "--proxy": {
        "choices": ["auto", "on", "off"],
        "help": "the fault proxy; default: auto, when a case needs it, but never on an existing cluster",
    },
    "--scenarios": {"action": "append", "type": Path, "metavar": "DIR", "help": "add these scenario files as cases"},
    "--own": {
        "action": "append",
        "type": Path,
        "metavar": "PATH",
        "help": "add the cases and rules of this Python file or folder",
    },
    "--shard": {"metavar": "I/N", "help": "run only the Ith of N parts of the cases"},
    "--known-failures": {"type": Path, "metavar": "FILE", "help": "failures that do not change the exit status"},
    "--known-defects": {"action": "store_true", "help": "nor do the defects that this Kubernetes release is known for"},
    "--operator-version": {"metavar": "VERSION", "help": "for certification.yaml; default: the image's tag"},
    "--vendor": {"metavar": "NAME", "help": "for certification.yaml"},
    "--product": {"metavar": "NAME", "help": "for certification.yaml"},
    "--contact": {"metavar": "ADDRESS", "help": "for certification.yaml"},
}


# It says how fast a run goes, and so is not among the Settings.
AT_ONCE_FLAG = "--cases-at-once"
AT_ONCE: dict[str, Any] = {
    "dest": f"{_PREFIX}at_once",
    "type": _cases_at_once,
    "metavar": "N",
    "help": "default: the profile's casesAtOnce; 0 is serial",
}


def add_run_options(add: Callable[..., object], without: Collection[str] = ()) -> None:
    field_of = {flag_for(field.name): field.name for field in fields(Settings)}
    for flag, details in RUN_OPTIONS.items():
        if flag not in without:
            add(flag, dest=_PREFIX + field_of[flag], default=None, **details)


def runs_among(arguments: list[str]) -> tuple[list[Settings], int | None]:
    """One for each operator on pytest's command line, and the cases at once.

    A flag that pytest or a conftest.py also has, such as --strict, serves both.
    """
    parser = ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    add_run_options(parser.add_argument, without=["--operator"])
    parser.add_argument("--operator", action="append", dest="operators")
    parser.add_argument(AT_ONCE_FLAG, **AT_ONCE)
    try:
        options = parser.parse_known_args(arguments)[0]
    except ArgumentError as error:
        raise UsageError(f"{error}. See `job-conformance run --help`.") from error
    operators = dict.fromkeys(options.operators or [None])
    runs = [settings_from(Namespace(**vars(options), conformance_operator=each)) for each in operators]
    return runs, options.conformance_at_once


def settings_from(options: Namespace) -> Settings:
    job = getattr(options, _PREFIX + "job", None)
    if not (options.conformance_operator or job):
        raise UsageError("Name the operator with --operator. `job-conformance list operators` shows those we ship.")
    given = {field.name: getattr(options, _PREFIX + field.name, None) for field in fields(Settings)}
    values: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    values |= {name: dict(values.get(name, ())) for name in ("variables", "upgrade_from", "kueue_set")}
    values |= {name: tuple(each) for name, each in values.items() if isinstance(each, list)}
    if job and not options.conformance_operator:
        values["operator"] = profile_for(job)
    return Settings(**values)
