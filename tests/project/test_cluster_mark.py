"""`make test-fast` goes by the `cluster` mark, so a test must not get a cluster without it."""

from pathlib import Path

TESTS = """
import subprocess, sys, pytest

START = '''
from contextlib import closing, suppress
from pathlib import Path
from conformance.clusters.embedded.control_plane import ControlPlane
from conformance.host.workspace import Workspace
from conformance.model.timeouts import EMBEDDED
with closing(Workspace()) as workspace, suppress(Exception):
    ControlPlane(workspace, {"etcd": Path("nowhere/etcd")}, 34).start(EMBEDDED)
'''

@pytest.fixture(scope="module")
def hidden(): exec(START)

@pytest.fixture
def my_environment(): exec(START)

def test_itself(): exec(START)
def test_by_a_command(): subprocess.run([sys.executable, "-c", START])
def test_by_a_fixture(hidden): pass
def test_marked_by_its_fixture(my_environment): pass
@pytest.mark.cluster
def test_marked(): exec(START)
"""


def test_only_a_marked_test_may_start_a_cluster(pytester, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.delenv("REFUSED_CLUSTERS")
    pytester.makeini("[pytest]\nmarkers = cluster")
    pytester.makepyfile(TESTS)
    result = pytester.runpytest_subprocess("-p", "tests.no_cluster.plugin")
    result.assert_outcomes(passed=2, failed=2, errors=1)
    result.stdout.fnmatch_lines(["This test starts a cluster. Give it @pytest.mark.cluster."])
    assert pytester.runpytest_subprocess("-p", "tests.no_cluster.plugin", "-m", "cluster").ret == 0
