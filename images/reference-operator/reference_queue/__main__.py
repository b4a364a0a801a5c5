import argparse

from reference_queue.defects import QUEUE_DEFECTS
from reference_queue.job import Job
from reference_queue.master import Master
from reference_queue.worker import Worker


def main() -> None:
    parser = argparse.ArgumentParser(prog="reference_queue")
    parser.add_argument("--defect", default="none", metavar="NAME", help="one of the operator's changes nothing here")
    master_type, worker_type = QUEUE_DEFECTS.get(parser.parse_args().defect, (Master, Worker))
    master_type(Job(), worker_type).run()


main()
