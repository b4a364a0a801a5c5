"""Time two or more ways to run the suite, in turns, so that a drift in the machine's speed meets each alike.

A way is a commit or a folder that holds the source, and then any options of its own:

    make compare ARGS="HEAD~1 . -- --operator=reference --cluster=embedded"
    make compare ARGS="'. -n8' '. -n24' -- --operator=reference --level=core"
"""

import argparse
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from tools.measuring import run_suite

_MOST_MINUTES = 15


def source_of(name: str, scratch: Path) -> Path:
    if Path(name, "conformance").is_dir():
        return Path(name).resolve()
    archive = subprocess.run(["git", "archive", name], capture_output=True, check=False)
    if archive.returncode:
        sys.exit(f"{name} is neither a commit nor a folder with the source.")
    folder = Path(tempfile.mkdtemp(dir=scratch))
    subprocess.run(["tar", "-xC", folder], input=archive.stdout, check=True)
    return folder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("ways", nargs="+", help="the first is the baseline")
    parser.add_argument("--turns", type=int, default=3, help=f"fewer, if they would take over {_MOST_MINUTES} minutes")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    options, shared = parser.parse_args(sys.argv[1:split]), sys.argv[split + 1 :]
    seconds: dict[str, list[float]] = {way: [] for way in options.ways}
    with tempfile.TemporaryDirectory() as scratch:
        sources = {way: source_of(shlex.split(way)[0], Path(scratch)) for way in seconds}
        for source in sources.values():
            subprocess.run([sys.executable, "-m", "compileall", "-q", source / "conformance"], check=True)
        started = time.monotonic()
        for turn in range(options.turns):
            if turn and (time.monotonic() - started) * (turn + 1) / turn > _MOST_MINUTES * 60:
                break
            for way, source in sources.items():
                run = run_suite([*shared, *shlex.split(way)[1:]], source=source)
                seconds[way].append(run.seconds)
                print(f"  {way}: {run.seconds:.1f} s, {dict(run.verdicts)}", flush=True)
    baseline = median(seconds[options.ways[0]])
    for way, times in seconds.items():
        print(f"{median(times) / baseline:.2f}  {way}  ({min(times):.1f} to {max(times):.1f} s in {len(times)} runs)")


if __name__ == "__main__":
    main()
