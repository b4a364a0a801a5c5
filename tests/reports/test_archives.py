import gzip
import io
import random
import shutil
import stat
import tarfile
import zipfile

import pytest

from conformance.verify import archive as limits
from tests.reports.runs import ARCHIVES


@pytest.mark.parametrize(("form", "inside"), [("zip", "."), ("zip", "run"), ("gztar", "."), ("tar", "run")])
def test_an_archive_verifies_with_or_without_a_top_folder(cli, run, tmp_path_factory, form, inside):
    root = run.path if inside == "." else run.path.parent
    status, output = cli("verify", shutil.make_archive(tmp_path_factory.mktemp("out") / "a", form, root, inside))
    assert status == 0, output


def tar_of(path, *members):
    with tarfile.open(path, "w:gz") as archive:
        for name, attributes in members:
            info = tarfile.TarInfo(name)
            for key, value in attributes.items():
                setattr(info, key, value)
            archive.addfile(info, io.BytesIO(bytes(info.size)))


@pytest.mark.parametrize(
    ("members", "refusal"),
    [
        ([("../escaped", {})], "lies outside"),
        ([("run/../../escaped", {})], "lies outside"),
        ([("/escaped", {})], "lies outside"),
        ([("..\\escaped", {})], "lies outside"),
        ([("C:escaped", {})], "lies outside"),
        ([("link", {"type": tarfile.SYMTYPE, "linkname": ".."})], "is a link"),
        ([("link", {"type": tarfile.LNKTYPE, "linkname": "report.json"})], "is a link"),
        ([("pipe", {"type": tarfile.FIFOTYPE})], "special file"),
        ([("report.json", {}), ("./report.json", {})], "is in it twice"),
        ([("a/report.json", {}), ("b/report.json", {})], "holds 2 files named report.json"),
        ([("other", {})], "holds no files named report.json"),
        ([("big", {"size": (1 << 20) + 1})], "larger than the limit of 1 MiB"),
        ([(name, {"size": 1 << 20}) for name in "abc"], "more than the limit of 2 MiB"),
        ([("header", {"pax_headers": {"comment": "x" * (3 << 20)}})], "more than the limit of 1 MiB of headers"),
        ([(str(number), {}) for number in range(11)], "limit of 10 files"),
    ],
)
def test_a_bad_tar_is_refused_and_nothing_is_unpacked(cli, tmp_path, monkeypatch, members, refusal):
    for name, value in {"MOST_FILES": 10, "MOST_FILE_BYTES": 1 << 20, "MOST_BYTES": 2 << 20}.items():
        monkeypatch.setattr(limits, name, value)
    (tmp_path / "inner").mkdir()
    monkeypatch.chdir(tmp_path / "inner")
    tar_of("bad.tgz", *members)
    status, output = cli("verify", "bad.tgz")
    assert status == 2
    assert refusal in output
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["bad.tgz", "inner"]


@pytest.mark.parametrize(("filler", "status"), [(bytes, 0), (random.Random(1).randbytes, 2)])
def test_the_limit_on_memory_is_on_what_does_not_compress(cli, run, tmp_path_factory, monkeypatch, filler, status):
    monkeypatch.setattr(limits, "MOST_COMPRESSED_BYTES", 1 << 20)
    (run.path / "filler").write_bytes(filler(2 << 20))
    seen, output = cli("verify", shutil.make_archive(tmp_path_factory.mktemp("out") / "a", "gztar", run.path))
    assert seen == status, output
    assert ("more than the limit of 1 MiB of compressed files" in output) == bool(status)


@pytest.mark.parametrize(
    ("name", "mode", "size", "refusal"),
    [
        ("../escaped", 0, 0, "lies outside"),
        ("link", stat.S_IFLNK, 0, "is a link"),
        ("bomb", 0, limits.MOST_FILE_BYTES + 1, "larger than the limit"),
    ],
)
def test_a_bad_zip_is_refused(cli, tmp_path, name, mode, size, refusal):
    info = zipfile.ZipInfo(name)
    info.external_attr = mode << 16
    with zipfile.ZipFile(tmp_path / "bad.zip", "w") as archive:
        archive.writestr(info, bytes(size), zipfile.ZIP_DEFLATED, 1)
    status, output = cli("verify", tmp_path / "bad.zip")
    assert status == 2
    assert refusal in output


@pytest.mark.parametrize(
    "content",
    [b"", b"words", b"PK\x03\x04", gzip.compress(b"words" * 200), ARCHIVES[0].read_bytes()[:5000]],
    ids=["empty", "text", "cut zip", "gzip without tar", "cut xz"],
)
def test_a_damaged_archive_is_bad_input(cli, tmp_path, content):
    (tmp_path / "file").write_bytes(content)
    status, output = cli("verify", tmp_path / "file")
    assert status == 2
    assert "no whole tar or zip archive" in output
