"""A finding that was confirmed is kept and reported, whenever the search is stopped."""

import json
import os
import signal

import pytest

from conformance.cases.scenarios import read_scenario
from conformance.cli import main
from conformance.reports.folder import OutputFolder
from tests.running.processes import started

pytestmark = pytest.mark.cluster

OPTIONS = ("--operator=reference", "--set=defect=counts-wiped", "--seed=1")
RULE = "counts-are-kept"


def only_finding(out, output):
    (finding,) = json.loads((out / "findings.json").read_text())["findings"]
    assert read_scenario(out / finding["scenario"]).rules == finding["rules"][:1] == [RULE]
    assert (out / f"histories/1-{RULE}.jsonl").is_file()
    assert f"Run it again: job-conformance replay {out / finding['scenario']}" in output
    assert "1 finding:" in output
    assert "--minutes" not in output
    return finding


@pytest.mark.slow
@pytest.mark.parametrize(("victim", "status"), [("explore", 130), ("kube-apiserver", 1)])
def test_a_search_that_ends_while_it_shrinks_keeps_the_finding(tmp_path, victim, status):
    with started(tmp_path, *OPTIONS, verb="explore") as run:
        run.await_line(" confirming ")
        os.kill(*((run.process.pid, signal.SIGINT) if victim == "explore" else (run.pid_of(victim), signal.SIGKILL)))
        assert run.end() == status, run.output
    assert only_finding(run.out, run.output)["shrunk"] is False


def test_ctrl_c_while_a_finding_is_saved_keeps_it_and_ctrl_c_at_the_next_start_does_too(tmp_path, monkeypatch, capsys):
    write = OutputFolder.write

    def interrupted(folder, name, *arguments):
        if name.startswith("scenarios/"):
            monkeypatch.undo()
            signal.raise_signal(signal.SIGINT)
        write(folder, name, *arguments)

    monkeypatch.setattr(OutputFolder, "write", interrupted)
    assert main(["explore", *OPTIONS, f"--out={tmp_path / 'out'}"]) == 130
    output = capsys.readouterr().out
    finding = only_finding(tmp_path / "out", output)
    assert finding["shrunk"] is True

    with started(tmp_path, *OPTIONS, verb="explore") as run:
        run.await_line("Starting the embedded cluster")
        run.process.send_signal(signal.SIGINT)
        assert run.end() == 130
    assert only_finding(run.out, output) == finding
