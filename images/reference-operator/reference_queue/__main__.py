import argparse

from reference_queue.defects import QUEUE_DEFECTS
from reference_queue.job import Job
from reference_queue.master import Master
from reference_queue.worker import Worker


def main() -> None:
    parser = argparse.ArgumentParser(prog="reference_queue")
    parser.add_argument(
        "--defect", default="none", metavar="NAME[,NAME...]", help="one of the operator's changes nothing here"
    )
    planted = [QUEUE_DEFECTS.get(name, (Master, Worker)) for name in parser.parse_args().defect.split(",")]
    master_type, worker_type = map(_combined, zip(*planted, strict=True))
    master_type(Job(), worker_type).run()


def _combined(parts: tuple[type, ...]) -> type:
    return type(parts[0].__name__, tuple(sorted(set(parts), key=lambda part: (-len(part.__mro__), part.__name__))), {})


main()
