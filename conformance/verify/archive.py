"""Read a tar or zip archive into memory, within limits. Nothing is ever unpacked to disk."""

import bz2
import gzip
import io
import lzma
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO, Any, NamedTuple, cast

from conformance.errors import UsageError

MOST_FILES = 20_000
MOST_FILE_BYTES = 64 << 20
MOST_BYTES = 2048 << 20  # the whole runs of a dozen operators
MOST_COMPRESSED_BYTES = 256 << 20

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    b"BZh": bz2.open,
}
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, ValueError, RuntimeError)


class _Member(NamedTuple):
    name: str
    size: int
    is_folder: bool
    is_file: bool
    open: Callable[[], IO[bytes] | None]


class ArchivedFile:
    """Kept compressed, so that a platform's histories fit in memory."""

    def __init__(self, content: bytes) -> None:
        self._compressed = zlib.compress(content, zlib.Z_BEST_SPEED)

    @property
    def compressed_size(self) -> int:
        return len(self._compressed)

    def read(self) -> bytes:
        return zlib.decompress(self._compressed)


def read_archive(path: Path) -> dict[str, ArchivedFile]:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise _too_large(path, MOST_BYTES)
        with path.open("rb") as file:
            start = file.read(6)
            file.seek(0)
            return _contents(path, _zip(file) if start.startswith(b"PK") else _tar(path, file, start))
    except (*_DAMAGE, OSError) as error:
        problem = getattr(error, "strerror", None) or f"it is no whole tar or zip archive ({error})"
        raise UsageError(f"Cannot read {path}: {problem}. Give a run's folder, or an archive of it.") from error


def escapes(name: str) -> bool:
    """On any system: the archive may be unpacked elsewhere once it has been verified."""
    path = PureWindowsPath(name)
    return bool(path.anchor) or ".." in path.parts


def _contents(path: Path, members: Iterator[_Member]) -> dict[str, ArchivedFile]:
    files: dict[str, ArchivedFile] = {}
    total = compressed = 0
    for number, member in enumerate(members, 1):
        name, total = PurePosixPath(member.name.replace("\\", "/")).as_posix(), total + member.size
        faults = {
            "lies outside the archive's folder": escapes(member.name),
            "is a link or a special file": not (member.is_file or member.is_folder),
            "is in it twice": name in files,
            f"is larger than the limit of {MOST_FILE_BYTES >> 20} MiB": member.size > MOST_FILE_BYTES,
            f"is past the limit of {MOST_FILES:,} files": number > MOST_FILES,
        }
        for fault in filter(faults.get, faults):
            raise UsageError(f"{path} is refused: {member.name[:200]!r} {fault}. Pack the run's folder alone.")
        if total > MOST_BYTES:
            raise _too_large(path, MOST_BYTES)
        if member.is_file and (content := member.open()):
            files[name] = ArchivedFile(content.read(member.size))
            compressed += files[name].compressed_size
            if compressed > MOST_COMPRESSED_BYTES:
                raise _too_large(path, MOST_COMPRESSED_BYTES, " of compressed files")
    return files


def _zip(file: IO[bytes]) -> Iterator[_Member]:
    with zipfile.ZipFile(file) as archive:
        for info in archive.infolist():
            # Python sets no bound on what one read of the other methods expands to.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("only Deflate is supported")
            is_folder = info.filename.endswith(("/", "\\"))
            is_file = stat.S_IFMT(info.external_attr >> 16) in (0, stat.S_IFREG) and not is_folder
            yield _Member(info.filename, info.file_size, is_folder, is_file, partial(archive.open, info))


def _tar(path: Path, file: IO[bytes], start: bytes) -> Iterator[_Member]:
    stream = next((opener(file) for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), file)
    metered = _Metered(path, stream)
    with tarfile.open(fileobj=cast("IO[bytes]", metered), mode="r|") as archive:
        for info in archive:
            metered.allowance += info.size * info.isreg()
            yield _Member(info.name, info.size, info.isdir(), info.isreg(), partial(archive.extractfile, info))


class _Metered(io.RawIOBase):
    """tarfile reads an extended header whole, before it shows a member whose size could be refused."""

    def __init__(self, path: Path, stream: IO[bytes]) -> None:
        self._path, self._stream = path, stream
        self.allowance = MOST_FILE_BYTES

    def read(self, size: int = -1) -> bytes:
        data = self._stream.read(size)
        self.allowance -= len(data)
        if self.allowance < 0:
            raise _too_large(self._path, MOST_FILE_BYTES, " of headers")
        return data


def _too_large(path: Path, limit: int, of_what: str = "") -> UsageError:
    return UsageError(
        f"{path} holds more than the limit of {limit >> 20} MiB{of_what}. "
        "Pack one run, without its allure-results, or unpack it and give the folder."
    )
