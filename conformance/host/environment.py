"""The environment variables of this process."""

import os


def inherited_environment() -> dict[str, str]:
    """For any thread. `dict(os.environ)` raises if pytest removes its own variable meanwhile, as after each test."""
    return {name: value for name in os.environ if (value := os.environ.get(name)) is not None}
