"""Snapshots out of the histories of real runs."""

import json

from conformance.audit.judge import audit
from conformance.audit.kinds import Kinds
from conformance.audit.objects import Capture
from conformance.model.history import JOB_LABEL, Observation, Submission
from conformance.model.history_format import parse_history
from conformance.profiles.loading import load_profile


def snapshots(history):
    """What the API held after each write, and each version of a job beside a later listing of the pods.

    Watches run ahead of each other, so the history's order is not the API's. These clusters have one etcd,
    whose revisions give the true order.
    """
    seen = [entry for entry in history.entries if isinstance(entry, Observation) and entry.resource != "child"]
    # A run does not judge its canaries.
    canaries = {str(entry.job) for entry in history.entries if isinstance(entry, Submission) and entry.canary}
    seen = [entry for entry in seen if entry.object["metadata"].get("labels", {}).get(JOB_LABEL) not in canaries]
    held, moments = {}, []
    for entry in sorted(seen, key=lambda entry: int(entry.object["metadata"]["resourceVersion"])):
        uid = entry.object["metadata"]["uid"]
        if entry.deleted:
            held.pop(uid, None)
        else:
            held[uid] = entry
        if jobs := [each.object for each in held.values() if each.resource == "job"]:
            moments.append((jobs, [each.object for each in held.values() if each.resource != "job"]))
    for jobs, others in moments:
        yield [[*jobs, *others]]
    for jobs in {tuple(map(id, jobs)): jobs for jobs, _ in moments}.values():
        yield [jobs]
        yield [jobs, [each for each in moments[-1][1] if each["kind"] == "Pod"]]
    # A watch of the jobs, and the same with only its two ends.
    watched = [jobs for jobs, _ in moments]
    yield from ([watched, watched[:: len(watched) - 1]] if len(watched) > 1 else [])


def audited_cases(folder, verdicts=("pass", "fail")):
    """Each case of a run's report, with the findings of all its snapshots by rule."""
    report = json.loads((folder / "report.json").read_text())
    profiles = Kinds([load_profile(report["operator"]["name"])])
    for case in report["cases"]:
        if case.get("history") and case["verdict"] in verdicts:
            history = parse_history((folder / case["history"]).read_text(), case["history"])
            audits = [audit(Capture(case["id"], listings), profiles) for listings in snapshots(history)]
            yield case, audits


def accusations(audits):
    findings = (finding for each in audits for job in each.jobs for finding in job.findings)
    return {finding.rule: finding.message for finding in findings if finding.level != "advisory"}
