import sys
from contextlib import closing
from pathlib import Path

import pytest

from conformance.host import conda
from conformance.host.workspace import Workspace

PACKAGES = ["ray[default]==2.61.0", "pyspark==4.0.4"]  # the Spark in spark-operator's image


@pytest.fixture(scope="session")
def upstream():
    """The folder with the programs `ray` and `spark-submit`. The second needs Java 17 or later."""
    folder = conda.cache_folder() / "upstream"
    with closing(Workspace()) as workspace:
        workspace.run("venv", [sys.executable, "-m", "venv", folder])
        workspace.run("pip", [folder / "bin/python", "-m", "pip", "install", *PACKAGES])
    return Path(folder, "bin")
