"""The output folder. A command replaces what it wrote there before, and only once it has something in its place."""

import fcntl
import json
import os
from collections.abc import Collection
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, Literal

from conformance.errors import SetupError, UsageError
from conformance.model.settings import Settings
from conformance.model.text import listing
from conformance.reports.digests import SUMS, digest, parse_sums

Writer = Literal["run", "explore", "replay", "matrix", "allure"]  # `merge` and plain pytest write as `run`

FINDINGS = "findings.json"
LATEST = "histories/latest.jsonl"
TRY = "histories/try-{}.jsonl"
UNFINISHED = "unfinished"
_FILE_LIST = ".job-conformance-files"
_RESERVE = ".job-conformance-reserve"
_SIGNS: dict[str, Writer] = {FINDINGS: "explore", LATEST: "explore", TRY.format(1): "replay"}


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def holds_scenarios(path: Path) -> bool:
    """Whether `explore` or `replay` wrote to this folder."""
    with suppress(OSError):
        return any((path / name).is_file() for name in _SIGNS)
    return False


def folder_for(settings: Settings, default_name: str) -> Path:
    path = settings.out or Path("results", default_name)
    if not (settings.new_folder and os.path.lexists(path)):
        return path
    named = path.resolve() if path.name in ("", "..") else path
    return next(each for number in count(2) if not os.path.lexists(each := Path(f"{named}-{number}")))


class OutputFolder:
    """Where `root` holds earlier results of the same writer, new ones go to a subfolder until `replace_earlier`.

    The file list has a line for each written file: its name, its digest and its writer. A command holds a lock on it.
    """

    def __init__(self, root: Path, writer: Writer = "run") -> None:
        self.root = root
        self.path = root  # where the new results are
        self.digests: dict[str, str] = {}
        self._writer = writer
        self._own: dict[str, str] = {}  # the digest of each file that was written
        self._abandoned: set[Path] = set()  # by an earlier command that did not finish either
        self._file_list: BinaryIO | None = None

    @property
    def keeps_earlier(self) -> bool:
        return self.path != self.root

    def open(self, patterns: Collection[str], inputs: Collection[Path] = (), reserve: int = 0) -> None:
        """Removes nothing. Raises UsageError if somebody else's file has a name that the command may write.

        `reserve` bytes are set aside until `free_reserve`, for what must be written even if the disk fills.
        """
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            self._lock()
            earlier = self._intact_files()
            self._abandoned = {file for file in earlier if file.is_relative_to(self.root / UNFINISHED)}
            self.path = self.root / UNFINISHED if earlier else self.root
            self._refuse_to_lose(earlier, patterns, inputs)
            self.free_reserve()
            if reserve:
                (self.root / _RESERVE).write_bytes(os.urandom(reserve))  # zeros would be compressed away
        except BlockingIOError as error:
            raise UsageError(f"Another run is writing to {self.root}. Wait for it, or choose another --out.") from error
        except OSError as error:
            self.close()
            raise UsageError(
                f"Cannot write to {self.root}: {error.strerror}. Choose another folder with --out."
            ) from error
        except UsageError:
            self.close()
            raise

    def close(self) -> None:
        if self._file_list:
            self.free_reserve()
            self._file_list.close()
            self._file_list = None

    def free_reserve(self) -> None:
        with suppress(OSError):
            (self.root / _RESERVE).unlink()

    @property
    def note_on_earlier(self) -> list[str]:
        """For the end of a command's output."""
        return [f"The earlier results in {self.root} are kept. The new ones are in {self.path}."] * self.keeps_earlier

    def is_taken(self, name: str) -> bool:
        """By a file that this writer did not write, or that was changed since."""
        there = {folder / name for folder in (self.root, self.path) if os.path.lexists(folder / name)}
        return bool(there and there - self._intact_files(name))

    def write(self, name: str, content: str | bytes, *, with_digest: bool = True) -> None:
        """Whole or not at all."""
        data = encoded(content) if isinstance(content, str) else content
        file, checksum = self.path / name, digest(data)
        draft = file.with_name(f".{file.name}.part")
        try:
            while self._abandoned:
                self._abandoned.pop().unlink(missing_ok=True)
            if name not in self._own and os.path.lexists(file):
                raise SetupError(f"{file} is not this run's, and is left as it is. Move it, or change --out.")
            self._list(file, checksum)
            self._own[name] = checksum
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            draft.replace(file)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise SetupError(f"Cannot write {file}: {error.strerror}. Free some space, or change --out.") from error
        if with_digest:
            self.digests[name] = checksum

    def replace_earlier(self) -> None:
        """Put the new results in the place of the earlier ones. If it is interrupted, a second call completes it."""
        if not self.keeps_earlier:
            return
        try:
            replaceable = self._intact_files()
            moves = {self.root / name: name for name in self._own if (self.path / name).exists()}
            if changed := sorted(file for file in moves.keys() - replaceable if os.path.lexists(file)):
                raise SetupError(f"{listing(changed)} changed meanwhile, so the new results stay in {self.path}.")
            for file, name in moves.items():
                self._list(file, self._own[name])
                file.parent.mkdir(parents=True, exist_ok=True)
                (self.path / name).replace(file)
            for file in replaceable - {self.root / name for name in self._own}:
                file.unlink(missing_ok=True)
            self._shorten_list()
        except OSError as error:
            raise SetupError(f"Cannot move the results from {self.path} to {self.root}: {error.strerror}.") from error
        for folder in [*sorted(self.path.glob("*"), reverse=True), self.path]:
            with suppress(OSError):
                folder.rmdir()
        self.path = self.root

    def _lock(self) -> None:
        file_list = (self.root / _FILE_LIST).open("a+b", buffering=0)
        try:
            fcntl.flock(file_list, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            file_list.close()
            raise
        self._file_list = file_list

    def _list(self, file: Path, checksum: str) -> None:
        assert self._file_list, "the folder is not open"
        # The line break comes first, since a full disk may have cut the last line short.
        self._file_list.write(f"\n{json.dumps([str(file.relative_to(self.root)), checksum, self._writer])}".encode())

    def _shorten_list(self) -> None:
        assert self._file_list, "the folder is not open"
        kept = [entry for entry in self._entries() if entry[2] != self._writer]
        kept += [(name, checksum, self._writer) for name, checksum in self._own.items()]
        self._file_list.truncate(0)
        self._file_list.write("\n".join(map(json.dumps, kept)).encode())

    def _entries(self) -> list[tuple[str, str | None, str]]:
        """Earlier releases listed no writer, and before that no digest but that of SHA256SUMS."""
        assert self._file_list, "the folder is not open"
        self._file_list.seek(0)
        sums = self.root / SUMS
        listed = parse_sums(sums.read_text(encoding="utf-8", errors="replace")) if sums.is_file() else {}
        entries = []
        for line in self._file_list.read().splitlines():
            with suppress(ValueError, TypeError):
                entry = json.loads(line)
                name, checksum, *writer = (entry, listed.get(entry)) if isinstance(entry, str) else entry
                entries.append((str(name), checksum, "".join(writer)))
        unnamed = next((_SIGNS[name] for name, _, writer in entries if not writer and name in _SIGNS), "run")
        return [(name, checksum, writer or unnamed) for name, checksum, writer in entries if name != _RESERVE]

    def _intact_files(self, only: str = "") -> set[Path]:
        """This writer's, that are still as it wrote them."""
        checksums: dict[Path, list[str | None]] = {}
        for name, checksum, writer in self._entries():
            if writer == self._writer and name.endswith(only):
                checksums.setdefault(self.root / name, []).append(checksum)
        return {
            file
            for file, written in checksums.items()
            if file.parent.resolve().is_relative_to(self.root.resolve())
            and file.is_file()
            and (None in written or digest(file.read_bytes()) in written)
        }

    def _refuse_to_lose(self, earlier: set[Path], patterns: Collection[str], inputs: Collection[Path]) -> None:
        for given in inputs:
            if any(given.resolve() in (file.resolve(), file.resolve().parent) for file in earlier):
                raise UsageError(f"This would replace {given}. Give a copy of it, or choose another --out.")
        there = {file for folder in {self.root, self.path} for pattern in patterns for file in folder.glob(pattern)}
        if foreign := sorted(there - earlier):
            raise UsageError(
                f"This would replace {listing(foreign)}, which this command did not write, or which was changed since. "
                "Nothing was replaced. Choose another folder with --out, or move what is in the way."
            )
