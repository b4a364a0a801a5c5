import subprocess
import sys

# In a new interpreter, which has not imported the kubernetes package yet.
SCRIPT = """
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from conformance.kube.client import Endpoint
from conformance.kube.kubeconfig import read_kubeconfig, write_kubeconfig
path = write_kubeconfig(Endpoint("http://127.0.0.1:1", authorization="Bearer mine"), Path("config"))
with ThreadPoolExecutor(8) as pool:
    print(len(list(pool.map(lambda _: read_kubeconfig(path, None, Path()), range(8)))))
"""


def test_several_threads_can_read_the_first_kubeconfig(tmp_path):
    done = subprocess.run([sys.executable, "-c", SCRIPT], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.stdout, done.stderr) == ("8\n", "")
