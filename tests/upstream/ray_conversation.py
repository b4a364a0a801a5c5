"""Puts the same requests to Ray's dashboard and to the workload, and prints the answers.

Ray listens on all interfaces, so this runs in a network of its own. Its arguments: `ray`, and the workload's file.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from urllib.error import HTTPError
from urllib.request import Request, urlopen

RAY, WORKLOAD = sys.argv[1:]
DASHBOARD, STAND_IN = 8265, 9000
ENTRYPOINTS = {"succeeded": "true", "failed": "false", "stopped": "sleep 600"}


def ask(port, method, path, body=None):
    request = Request(f"http://127.0.0.1:{port}{path}", body and json.dumps(body).encode(), method=method)
    try:
        with urlopen(request, timeout=60) as reply:
            text = reply.read()
            return [200, json.loads(text) if text.startswith(b"{") else None]
    except HTTPError as error:
        return [error.code, None]


def until(test):
    for _ in range(600):
        try:
            if test():
                return
        except OSError:
            pass
        time.sleep(0.1)
    raise TimeoutError


def converse(port, ending):
    path, job = f"/api/jobs/{ending}", {"submission_id": ending, "entrypoint": f"sleep 3; {ENTRYPOINTS[ending]}"}

    def state():
        return ask(port, "GET", path)[1]["status"]

    until(lambda: ask(port, "GET", path)[0] == 404)
    said = {"get before": ask(port, "GET", path), "stop before": ask(port, "POST", f"{path}/stop")}
    said |= {name: ask(port, "POST", "/api/jobs/", job) for name in ("submit", "submit again")}
    until(lambda: state() != "PENDING")
    said["get meanwhile"] = ask(port, "GET", path)
    if ending == "stopped":
        said["stop"] = ask(port, "POST", f"{path}/stop")
    elif port == STAND_IN:
        ask(port, "POST", f"/work-api/end/{ending}")
    until(lambda: state() != "RUNNING")
    return said | {"get after": ask(port, "GET", path), "stop after": ask(port, "POST", f"{path}/stop")}


def with_stand_in(ending):
    api = json.dumps(json.loads(os.environ["WORKLOAD_API"]) | {"port": STAND_IN})
    with subprocess.Popen([sys.executable, WORKLOAD], env={"WORKLOAD_API": api}) as workload:
        try:
            return converse(STAND_IN, ending)
        finally:
            workload.kill()


def main():
    options = ["--head", "--block", "--disable-usage-stats", "--node-ip-address=127.0.0.1", "--num-cpus=1"]
    options += ["--object-store-memory=100000000"]
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:  # its sockets' paths must be short
        head = subprocess.Popen([RAY, "start", *options, f"--temp-dir={folder}"], stdout=sys.stderr)
        try:
            real = {ending: converse(DASHBOARD, ending) for ending in ENTRYPOINTS}
            follow = [RAY, "job", "logs", f"--address=http://127.0.0.1:{DASHBOARD}", "--follow"]
            codes = [subprocess.run([*follow, each], stdout=sys.stderr, check=False).returncode for each in ENTRYPOINTS]
        finally:
            head.terminate()
            head.wait()
    print(json.dumps({"real": real, "codes": codes, "stand-in": {each: with_stand_in(each) for each in ENTRYPOINTS}}))


main()
