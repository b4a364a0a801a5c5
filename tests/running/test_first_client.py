import subprocess
import sys

# In a new interpreter, which has not imported the kubernetes package yet.
SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from conformance.kube.client import Api, Endpoint
with ThreadPoolExecutor(8) as pool:
    print(len(list(pool.map(Api, [Endpoint("https://127.0.0.1:1")] * 8))))
"""


def test_several_threads_can_make_the_first_client():
    done = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("8\n", "")
