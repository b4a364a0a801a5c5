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
    parser.add_argument("--defect", choices=["none", *DEFECTS, *QUEUE_DEFECTS], default="none", metavar="NAME")
    parser.add_argument("--style", choices=list(STYLES), default="plain")
    options = parser.parse_args()
    parts = Parts().replacing([*STYLES[options.style], *DEFECTS.get(options.defect, [])])
    # Process 1 of a container has no default action for SIGTERM. Nothing needs saving: it is all in the API.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    client = Client.from_environment()
    Controller(client, Reconciler(client, parts)).run(POLL_SECONDS if options.style == "polling" else None)


main()
