"""Keeps a test that lacks the `cluster` mark from starting one. Each Python that the test starts imports this too."""

import os
import subprocess
from pathlib import Path

VARIABLE = "REFUSED_CLUSTERS"  # the file in which each refusal is noted
_start = subprocess.Popen.__init__


def _start_unless_cluster(self, args, *more, **options):
    words = [Path(each).name for each in args[:2]] if isinstance(args, list | tuple) else []
    if VARIABLE in os.environ and (words[:1] == ["etcd"] or words == ["kind", "create"]):
        with Path(os.environ[VARIABLE]).open("a") as refusals:
            print(*words, file=refusals)
        raise PermissionError(0, "this test lacks the `cluster` mark")
    _start(self, args, *more, **options)


subprocess.Popen.__init__ = _start_unless_cluster
