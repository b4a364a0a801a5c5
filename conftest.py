"""Lets plain pytest run the suite from a checkout: `pytest --operator batch-job`."""

pytest_plugins = ["conformance.plugin", "pytester"]
