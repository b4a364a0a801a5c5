"""Real bundles from kind: one of three operators, of which KubeRay is an older release, and one of JobSet alone."""

import json
import shutil
import tarfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

from conformance.errors import UsageError
from conformance.platforms import verification
from conformance.platforms.bundle import assessed, front_files, reports_in
from conformance.platforms.runs import new_bundle_folder, write_files
from conformance.platforms.verification import read_platform
from conformance.reports.digests import SUMS, digest, parse_sums, sums_text
from conformance.verify.stored_run import Folder
from tests.reports.runs import HOSTILE, call

STORED = Path(__file__).with_name("stored")


def write_front(path, **changes):
    """As this build would."""
    platform = read_platform(bundle := Folder(path)).model_copy(update=changes)
    reports = reports_in(bundle, platform)
    write_files(path, front_files(bundle, assessed(platform, reports), reports))


def mend_digests(path):
    names = [name for name in parse_sums((path / SUMS).read_text()) if (path / name).exists()]
    (path / SUMS).write_text(sums_text({name: digest((path / name).read_bytes()) for name in names}))


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


def unpack(name, path):
    with tarfile.open(STORED / name) as archive:
        write_files(path, {each.name: archive.extractfile(each).read() for each in archive if each.isreg()})
    write_front(path)
    return path


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    return unpack("older-kuberay.tar.xz", tmp_path_factory.mktemp("bundle"))


@pytest.fixture
def bundle(unpacked, tmp_path, monkeypatch):
    monkeypatch.setattr(verification, "suite_digest", lambda: read_platform(Folder(unpacked)).suite_digest)
    return shutil.copytree(unpacked, tmp_path / "platform")


@pytest.mark.parametrize(("name", "match"), [("older-kuberay", "DIFFERS FROM UPSTREAM"), ("jobset", "UNDECIDED")])
def test_a_stored_bundle_verifies_and_does_not_match(capsys, name, match):
    status, output = call(capsys, "verify", STORED / f"{name}.tar.xz", "--matches-upstream")
    assert (status, output.startswith("VERIFIED"), match in output) == (1, True, True), output


def test_the_front_page_names_what_the_older_release_adds(capsys, bundle):
    assert call(capsys, "verify", bundle)[0] == 0
    operators = json.loads((bundle / "platform.json").read_text())["operators"]
    own = {each["profile"]: each["statement"]["ownFindings"] for each in operators if each["statement"]["ownFindings"]}
    assert {name: {each.partition("/")[0] for each in ids} for name, ids in own.items()} == {
        "rayjob": {"hosted-work-is-submitted", "reaches-a-verdict"}
    }
    page = (bundle / "index.html").read_text()
    assert all(each in page for each in [*own["rayjob"], "This run is of another release, v1.3.2."])
    failed = ElementTree.parse(bundle / "platform.xml").findall(".//testcase[failure]")
    assert {each.get("classname") for each in failed} == {"rayjob"}


def test_each_point_of_the_evidence_cites_a_line_that_shows_it(tmp_path):
    bundle = unpack("jobset.tar.xz", tmp_path)
    page = (bundle / "ai-conformance.md").read_text()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in page.splitlines() if "| shown |" in line]
    seen = set()
    for claim, _, _, source in rows:
        name, _, line = source.replace("\\", "").partition(", line ")
        entry = json.loads((bundle / name).read_text().splitlines()[int(line) - 1])
        seen.add((claim, entry.get("action") or entry.get("resource") or entry["type"]))
    assert seen == {
        ("The operator's pods run", "checkpoint"),
        ("Its CRD is registered", "job"),
        ("Its webhook rejects an invalid spec", "refused"),
        ("A valid resource is reconciled", "job"),
    }
    (entry,) = yaml.safe_load(page.partition("```yaml")[2].partition("```")[0])
    assert (entry["id"], entry["status"], "JobSet" in entry["notes"]) == ("robust_controller", "Implemented", True)


def test_no_status_is_claimed_without_an_operator_that_shows_all_four(bundle):
    assert "status: ''" in (bundle / "ai-conformance.md").read_text()


def drop_from_the_list(path):
    document = json.loads((path / "platform.json").read_text())
    document["operators"] = [each for each in document["operators"] if each["profile"] != "rayjob"]
    (path / "platform.json").write_text(json.dumps(document))


def borrow_a_worse_baseline(path):
    replace(path / "rayjob/report.json", '"shippedProfile": "rayjob"', '"shippedProfile": "volcano-job"')
    mend_digests(path / "rayjob")
    write_front(path)


def put_another_run_in_its_place(path):
    shutil.rmtree(path / "rayjob")
    shutil.copytree(path / "jobset", path / "rayjob")


@pytest.mark.parametrize(
    ("forge", "problem"),
    [
        (lambda path: replace(path / "index.html", "Differs from", "Matches"), "index.html is not what the runs give"),
        (lambda path: replace(path / "platform.json", "differs-from-", "matches-"), "platform.json is not what"),
        (lambda path: replace(path / "ai-conformance.md", "NOT SHOWN", "shown"), "ai-conformance.md is not what"),
        (lambda path: next((path / "rayjob/histories").iterdir()).unlink(), "rayjob: histories/"),
        (lambda path: shutil.rmtree(path / "rayjob"), "rayjob: report.json"),
        (drop_from_the_list, "rayjob/SHA256SUMS belongs to no run"),
        (borrow_a_worse_baseline, "rayjob: it is compared with another profile"),
        (put_another_run_in_its_place, "rayjob: its run is of jobset"),
        (lambda path: write_front(path, kubernetes="v1.99.0"), "another release of Kubernetes"),
        (lambda path: (path / "platform.json").write_text("{"), "is not a report"),
    ],
)
def test_a_forgery_is_found_although_its_digests_were_mended(capsys, bundle, forge, problem):
    forge(bundle)
    mend_digests(bundle)
    status, output = call(capsys, "verify", bundle)
    assert (status, problem in output) == (1, True), output


def test_a_vendors_text_stays_text(bundle):
    submitter = read_platform(Folder(bundle)).submitter.model_copy(update=dict.fromkeys(("vendor", "contact"), HOSTILE))
    write_front(bundle, submitter=submitter)
    assert "<script>alert" not in (bundle / "index.html").read_text()
    assert "](https://a.test)" not in (bundle / "summary.md").read_text()


def test_a_bundle_replaces_nothing(bundle, monkeypatch):
    monkeypatch.chdir(bundle.parent)
    (new_bundle_folder(None, new_folder=False) / "mine").touch()
    assert new_bundle_folder(None, new_folder=False) == Path("results/platform-2")
    with pytest.raises(UsageError, match="is not empty"):
        new_bundle_folder(bundle, new_folder=False)
