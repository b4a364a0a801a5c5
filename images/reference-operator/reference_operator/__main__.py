import argparse
import os
import signal

from reference_queue.defects import QUEUE_DEFECTS

from reference_operator.client import Client
from reference_operator.controller import Controller
from reference_operator.defects import DEFECTS
from reference_operator.reconciler import Parts, Reconciler


def main() -> None:
    parser = argparse.ArgumentParser(prog="reference_operator")
    parser.add_argument("--defect", choices=["none", *DEFECTS, *QUEUE_DEFECTS], default="none", metavar="NAME")
    defect = DEFECTS.get(parser.parse_args().defect)
    # Process 1 of a container has no default action for SIGTERM. Nothing needs saving: it is all in the API.
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))
    client = Client.from_environment()
    Controller(client, Reconciler(client, Parts().replacing(defect) if defect else Parts())).run()


main()
