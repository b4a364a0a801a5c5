import argparse
import os
import signal

from reference_queue.defects import QUEUE_DEFECTS

from reference_operator.client import Client
from reference_operator.controller import Controller
from reference_operator.defects import DEFECTS
from reference_operator.reconciler import Parts, Reconciler
from reference_operator.styles import POLL_SECONDS, STYLES


def main() -> None:
    parser = argparse.ArgumentParser(prog="reference_operator")
    parser.add_argument("--defect", default="none", metavar="NAME[,NAME...]")
    parser.add_argument("--style", choices=list(STYLES), default="plain")
    options = parser.parse_args()
    names = dict.fromkeys(options.defect.split(","))
    if unknown := names.keys() - {"none", *DEFECTS, *QUEUE_DEFECTS}:
        parser.error(f"unknown defects: {', '.join(sorted(unknown))}")
    parts = Parts().replacing([*STYLES[options.style], *(part for name in names for part in DEFECTS.get(name, []))])
    # Process 1 of a container has no default action for SIGTERM. Nothing needs saving: it is all in the API.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    client = Client.from_environment()
    Controller(client, Reconciler(client, parts)).run(POLL_SECONDS if options.style == "polling" else None)


main()
