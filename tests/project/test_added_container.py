"""The container that the style `added-container` adds ends after the program, however short that is."""

import subprocess
from importlib import import_module

import pytest

from conformance.assets import IMAGES


@pytest.fixture
def commands(monkeypatch):
    monkeypatch.syspath_prepend(IMAGES / "reference-operator")
    return import_module("reference_operator.added_container").commands


def test_it_ends_though_the_program_was_over_before_it_started(commands, tmp_path):
    main, wait = commands(["sh", "-c", "exit 7"], str(tmp_path))
    assert subprocess.run(main, check=False).returncode == 7
    assert subprocess.run(wait, check=False, timeout=60).returncode == 0


def test_it_runs_until_the_program_has_started_and_ended(commands, tmp_path):
    main, wait = commands(["cat"], str(tmp_path))
    with subprocess.Popen(wait) as added:
        with subprocess.Popen(main, stdin=subprocess.PIPE), pytest.raises(subprocess.TimeoutExpired):
            added.wait(1)
        assert added.wait(60) == 0
