"""`audit`: judge jobs that someone saved, or those in one namespace."""

import json
import re
from argparse import ArgumentParser, Namespace

from conformance.audit.judge import audit
from conformance.audit.kinds import Kinds
from conformance.audit.kubectl_output import read_saved
from conformance.audit.live import audit_live
from conformance.audit.text_report import describe
from conformance.errors import UsageError
from conformance.profiles.loading import load_profile
from conformance.profiles.redaction import Redactor
from conformance.reports.progress import print_lines

_NAMESPACE = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", metavar="FILE|-", help="what `kubectl get KIND,pods -o yaml` printed")
    parser.add_argument("--context", metavar="NAME", help="read from this kubeconfig context; nothing is written")
    parser.add_argument("--namespace", "-n", metavar="NAME", help="the namespace to read with --context")
    parser.add_argument(
        "--operator",
        action="append",
        default=[],
        metavar="NAME|FILE",
        help="use this profile for its kind of job, and for a bare status; repeatable",
    )
    parser.add_argument("--strict", action="store_true", help="advisory findings exit with 1 too")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def execute(options: Namespace) -> int:
    _check_source(options)
    kinds = Kinds(load_profile(name) for name in options.operator)
    if options.context:
        result = audit_live(options.context, options.namespace, kinds)
    else:
        result = audit(read_saved(options.file, kinds), kinds)
    redactor = Redactor.for_command([])
    if options.json:
        print(json.dumps(redactor.data(result.to_json()), indent=2))
    else:
        print_lines(map(redactor.text, describe(result, strict=options.strict)))
    if result.failing(strict=options.strict):
        return 1
    return UsageError.exit_status if result.unreadable else 0


def _check_source(options: Namespace) -> None:
    live = options.context is not None or options.namespace is not None
    if live == (options.file is not None):
        raise UsageError("Give either a file (- for standard input), or --context and --namespace.")
    if live and not (options.context and options.namespace):
        raise UsageError("Give both --context and --namespace. `kubectl config get-contexts` shows your contexts.")
    if live and not _NAMESPACE.fullmatch(options.namespace):
        raise UsageError(f"{options.namespace!r} is not a namespace's name. `kubectl get namespaces` shows them.")
