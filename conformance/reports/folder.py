"""The output folder. A run replaces what an earlier run wrote there, and nothing else."""

import fcntl
import json
import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from conformance.errors import SetupError, UsageError
from conformance.model.text import listing
from conformance.reports.digests import SUMS, digest, parse_sums

FINDINGS = "findings.json"
TRY = "histories/try-{}.jsonl"
_FILE_LIST = ".job-conformance-files"
_RESERVE = ".job-conformance-reserve"


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def holds_only_scenarios(path: Path) -> bool:
    """Whether `explore` or `replay` wrote this folder. They write no report."""
    with suppress(OSError):
        return any((path / name).is_file() for name in (FINDINGS, TRY.format(1)))
    return False


def is_foreign(file: Path, mark: str) -> bool:
    """For a file that no file list lists: ours holds `mark`."""
    return os.path.lexists(file) and not (file.is_file() and mark.encode() in file.read_bytes())


class OutputFolder:
    """Its file list has a line for each written file, with its digest or, if it is a name alone, that of SHA256SUMS.

    A run holds a lock on the file list.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.digests: dict[str, str] = {}
        self._own: set[str] = set()
        self._file_list: BinaryIO | None = None

    def open(self, patterns: Collection[str], inputs: Collection[Path] = (), reserve: int = 0) -> None:
        """Raises UsageError, and removes nothing, if somebody else's file has a name that the run may write.

        `reserve` bytes are set aside until `free_reserve`, for what must be written even if the disk fills.
        """
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._file_list = file_list = (self.path / _FILE_LIST).open("a+b", buffering=0)
            fcntl.flock(file_list, fcntl.LOCK_EX | fcntl.LOCK_NB)
            earlier = self._earlier_files(file_list)
            self._refuse_to_lose(earlier, patterns, inputs)
            for file in earlier:
                file.unlink()
            file_list.truncate(0)
            if reserve:
                self.claim(_RESERVE, None)
                (self.path / _RESERVE).write_bytes(os.urandom(reserve))  # zeros would be compressed away
        except BlockingIOError as error:
            self.close()
            raise UsageError(f"Another run is writing to {self.path}. Wait for it, or choose another --out.") from error
        except OSError as error:
            self.free_reserve()
            self.close()
            raise UsageError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another folder with --out."
            ) from error
        except UsageError:
            self.close()
            raise

    def close(self) -> None:
        if self._file_list:
            self._file_list.close()

    def free_reserve(self) -> None:
        if _RESERVE in self._own:
            with suppress(OSError):
                (self.path / _RESERVE).unlink()

    def write(self, name: str, content: str | bytes, *, with_digest: bool = True) -> None:
        """Whole or not at all."""
        data = encoded(content) if isinstance(content, str) else content
        file, checksum = self.path / name, digest(data)
        draft = file.with_name(f".{file.name}.part")
        if name not in self._own and os.path.lexists(file):
            raise SetupError(f"{file} is not this run's, and is left as it is. Move it, or change --out.")
        try:
            self.claim(name, checksum)
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            draft.replace(file)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise SetupError(f"Cannot write {file}: {error.strerror}. Free some space, or change --out.") from error
        if with_digest:
            self.digests[name] = checksum

    def claim(self, name: str, checksum: str | None) -> None:
        """Mark a file as this run's, for the next run to remove if it still has this digest."""
        assert self._file_list, "the folder is not open"
        self._own.add(name)
        self._file_list.write(json.dumps([name, checksum]).encode() + b"\n")

    def _earlier_files(self, file_list: BinaryIO) -> set[Path]:
        """Those that are still as a run wrote them."""
        file_list.seek(0)
        sums = self.path / SUMS
        listed = parse_sums(sums.read_text(encoding="utf-8", errors="replace")) if sums.is_file() else {}
        files = set()
        for line in file_list.read().splitlines():
            with suppress(ValueError, TypeError):  # a full disk cut the line short
                entry = json.loads(line)
                name, checksum = (entry, listed.get(entry)) if isinstance(entry, str) else entry
                file = self.path / name
                is_inside = file.parent.resolve().is_relative_to(self.path.resolve())
                if is_inside and file.is_file() and checksum in (None, digest(file.read_bytes())):
                    files.add(file)
        return files

    def _refuse_to_lose(self, earlier: set[Path], patterns: Collection[str], inputs: Collection[Path]) -> None:
        for given in inputs:
            if any(given.resolve() in (file.resolve(), file.resolve().parent) for file in earlier):
                raise UsageError(f"This run would replace {given}. Give a copy of it, or choose another --out.")
        if foreign := sorted({file for pattern in patterns for file in self.path.glob(pattern)} - earlier):
            raise UsageError(
                f"This run would replace {listing(foreign)}, which no run wrote, or which was changed since. "
                "Nothing was replaced. Choose another folder with --out, or move what is in the way."
            )
