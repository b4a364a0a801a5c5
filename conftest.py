"""`pytest` runs the project's own tests, and `pytest --operator NAME` runs the conformance cases instead.

The options and the `run_conformance_case` fixture come from conformance.plugin, which pytest finds by its entry point.
"""

collect_ignore = ["images", "results"]
