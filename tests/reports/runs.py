"""A real run, unpacked, and ways to change it: by hand, or with the suite's own code as a careful forger would."""

import json
import tarfile
from pathlib import Path

import yaml

from conformance.cli import main
from conformance.model.history_format import format_history, parse_history
from conformance.model.results import Report
from conformance.profiles.profile import Profile
from conformance.profiles.schema import ProfileDocument
from conformance.reports.bundle import REPORT, views, write_bundle
from conformance.reports.case_view import case_view
from conformance.reports.digests import SUMS, digest, parse_sums, suite_digest, sums_text
from conformance.reports.explanation import story_of
from conformance.reports.folder import OutputFolder
from conformance.reports.run_result import concluded
from conformance.rules.judge import judge
from conformance.verify.specifications import current_specification

ARCHIVES = sorted(Path(__file__).with_name("stored").glob("*.tar.xz"))
FAILING = "scheduler-exits-early[before-a-worker-fails]"
PASSING = "all-succeed[one-worker]"
RULE = "success-needs-finished-work"
FINDING = f"{RULE}/cleanup+cleanup-none+support-success"
HOSTILE = (
    '</title></pre>"><img src=x onerror=alert(1)><script>alert(2)</script> \x1b[31m\x07\u202e'
    "\n```\n::error::x | [a](https://a.test) ![b](b) @someone ]]> {{ 7*7 }}"
)


def call(capsys, *arguments):
    status = main([str(each) for each in arguments])
    output = capsys.readouterr()
    return status, output.out + output.err


class Run:
    def __init__(self, path, stored=ARCHIVES[-1]):
        with tarfile.open(stored) as archive:
            for member in archive:
                file = path / member.name.removeprefix("run/")
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_bytes(archive.extractfile(member).read())
        self.path = path
        self.report = json.loads(self.text("report.json"))

    def text(self, name):
        return (self.path / name).read_text()

    def case(self, case_id):
        return next(case for case in self.report["cases"] if case["id"] == case_id)

    def history(self, case_id):
        return self.path / self.case(case_id)["history"]

    def replace(self, name, old, new):
        assert old in self.text(name)
        (self.path / name).write_text(self.text(name).replace(old, new))

    def drop(self, case_id):
        self.history(case_id).unlink()
        self.report["cases"].remove(self.case(case_id))

    def save(self):
        """Writes `report` as it stands, and makes every digest right again."""
        self.report["profileDigest"] = digest((self.path / "profile.yaml").read_bytes())
        (self.path / "report.json").write_text(json.dumps(self.report))
        (self.path / "SHA256SUMS").write_text(sums_text(self._digests()))

    def rewrite(self, *, judge_again=True):
        """Writes the folder as this build would from the histories and the facts in `report`."""
        self.save()
        report = Report.model_validate({"rules": {}, **self.report, "suiteDigest": suite_digest()})
        document = ProfileDocument.model_validate(yaml.safe_load(self.text("profile.yaml")))
        profile = Profile(report.operator.name, document, report.operator.overrides)
        cases, case_views = [], {}
        for case in report.cases:
            history = parse_history(self.text(case.history), case.history)
            (self.path / case.history).write_text(format_history(history))
            if judge_again:
                case = case.model_copy(update=dict(judge(history, profile.contract, profile.reader)))
            story = story_of(case, history, profile.reader)
            case_views[case.id] = case_view(case, history, story, profile, report.command)
            cases.append(case)
        folder, digests = OutputFolder(self.path), self._digests()
        findings = [name for name in digests if name.startswith("findings/")]
        for name in (REPORT, SUMS, *views(report.model_copy(update={"findings": []}), {}, ""), *findings):
            (self.path / name).unlink(missing_ok=True)
            digests.pop(name, None)
        folder.open([])
        folder.digests = digests
        log = self.text("operator.log") if "operator.log" in digests else ""
        report = concluded(report.model_copy(update={"cases": cases}), current_specification().cases)
        write_bundle(folder, report, case_views, log)
        folder.close()
        self.report = json.loads(self.text("report.json"))
        return self

    def make_hostile(self):
        """Puts HOSTILE wherever an operator or a user can put text."""
        entries = [json.loads(line) for line in self.history(FAILING).read_text().splitlines()]
        for raw in (entry["object"] for entry in entries if "object" in entry):
            for condition in raw.get("status", {}).get("conditions", []):
                condition |= {"message": HOSTILE, "reason": HOSTILE}
            if raw.get("kind") == "ReferenceJob" and raw.get("status", {}).get("conditions"):
                raw["status"]["conditions"].append({"type": HOSTILE, "status": "False"})
            if "involvedObject" in raw:
                raw["message"] = HOSTILE
        self.history(FAILING).write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        with self.history(PASSING).open("a") as file:
            file.write(json.dumps({"type": "trouble", "detail": HOSTILE}) + "\n")
        self.report["submitter"] = dict.fromkeys(("vendor", "product", "contact"), HOSTILE)
        self.report["operator"] |= {"title": HOSTILE, "version": HOSTILE, "identity": HOSTILE, "departures": [HOSTILE]}
        self.case(FAILING)["summary"] = HOSTILE
        return self.rewrite()

    def _digests(self):
        files = {name: self.path / name for name in parse_sums(self.text("SHA256SUMS"))}
        return {name: digest(file.read_bytes()) for name, file in files.items() if file.exists()}
