import os
from contextlib import closing

import pytest

from conformance.model.settings import Settings
from conformance.session.environment import Environment
from conformance.session.plan import make_plan


@pytest.fixture(scope="session")
def kind_environment():
    """A kind cluster with the reference operator, shared because it takes a minute to start."""
    images = {"node_image": os.environ.get("OFFLINE_NODE_IMAGE"), "base_image": os.environ.get("OFFLINE_BASE_IMAGE")}
    with closing(Environment(make_plan(Settings("reference", "kind", **images)))) as environment:
        environment.start()
        yield environment
