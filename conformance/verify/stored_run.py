"""A run's files, from its folder or from an archive of it."""

import json
from abc import ABC, abstractmethod
from pathlib import Path, PurePosixPath
from typing import TypeVar

from pydantic import ValidationError

from conformance.errors import UsageError
from conformance.model.base import Model
from conformance.model.results import REPORT_VERSION, Report
from conformance.profiles.yaml_source import decode
from conformance.reports.bundle import REPORT
from conformance.reports.folder import UNFINISHED
from conformance.verify.archive import MOST_FILE_BYTES, escapes, read_archive

PLATFORM = "platform.json"
_Document = TypeVar("_Document", bound=Model)


class DamagedReport(UsageError):
    """Bad input for most commands, and a finding for `verify`."""


class StoredRun(ABC):
    def __init__(self, path: Path) -> None:
        self.path = path

    @abstractmethod
    def read(self, name: str) -> bytes | None:
        """None unless the run itself holds such a file."""

    @abstractmethod
    def names_in(self, folder: str) -> list[str]: ...

    def inner(self, folder: str) -> "StoredRun":
        """One of a platform's runs."""
        return _Inner(self, folder)

    def report(self) -> Report:
        return self.document(REPORT, Report, REPORT_VERSION)

    def document(self, name: str, model: type[_Document], latest: int) -> _Document:
        where = f"{name} in {self.path}"
        try:
            value = json.loads(decode(self.read(name) or b"", where))
            version = value.get("schemaVersion") if isinstance(value, dict) else None
            if isinstance(version, int) and version > latest:
                raise UsageError(
                    f"{where} has format {version}, and this release reads up to {latest}. Upgrade job-conformance."
                )
            return model.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc'])) or 'its content'}: {first['msg']}"
        except (ValueError, RecursionError) as error:
            problem = str(error)
        raise DamagedReport(f"{where} is not a report ({problem}). Restore it, or run the suite again.")


def open_run(path: Path, *, or_platform: bool = False) -> StoredRun:
    marks = [*[PLATFORM] * or_platform, REPORT]
    if path.name in marks and path.is_file():
        path = path.parent
    if path.is_file():
        return _Archive(path, marks)
    if not path.is_dir():
        raise UsageError(f"There is no folder or archive {path}. Check the path.")
    if not any((path / mark).is_file() for mark in marks):
        inner = sorted(path.glob(f"*/{REPORT}"))
        remedy = f"Did you mean {inner[0].parent}?" if inner else "Give the folder that a run wrote."
        raise UsageError(f"{path} holds no {REPORT}. {remedy}")
    return Folder(path)


class Folder(StoredRun):
    def read(self, name: str) -> bytes | None:
        file = self.path / name
        try:
            if escapes(name) or not file.is_file() or not file.resolve().is_relative_to(self.path.resolve()):
                return None
            if file.stat().st_size > MOST_FILE_BYTES:
                raise UsageError(f"{file} is larger than the limit of {MOST_FILE_BYTES >> 20} MiB. No run writes that.")
            return file.read_bytes()
        except OSError as error:
            raise UsageError(f"Cannot read {file}: {error.strerror}. Check its permissions.") from error

    def names_in(self, folder: str) -> list[str]:
        return sorted(f"{folder}/{file.name}" for file in (self.path / folder).glob("*"))


class _Archive(StoredRun):
    def __init__(self, path: Path, marks: list[str]) -> None:
        """Its root is the folder of the first of these files that it has."""
        super().__init__(path)
        files = read_archive(path)
        mark = next((each for each in marks if any(PurePosixPath(name).name == each for name in files)), REPORT)
        roots = [name.removesuffix(mark) for name in files if PurePosixPath(name).name == mark]
        roots = [root for root in roots if root not in {f"{other}{UNFINISHED}/" for other in roots}]
        if len(roots) != 1:
            raise UsageError(f"{path} holds {len(roots) or 'no'} files named {mark}. Pack the folder of one run.")
        self._files = {name.removeprefix(roots[0]): data for name, data in files.items() if name.startswith(roots[0])}

    def read(self, name: str) -> bytes | None:
        return self._files[name].read() if name in self._files else None

    def names_in(self, folder: str) -> list[str]:
        return sorted(name for name in self._files if PurePosixPath(name).parent.as_posix() == folder)


class _Inner(StoredRun):
    def __init__(self, outer: StoredRun, folder: str) -> None:
        super().__init__(outer.path / folder)
        self._outer, self._prefix = outer, f"{folder}/"

    def read(self, name: str) -> bytes | None:
        return None if escapes(name) else self._outer.read(self._prefix + name)

    def names_in(self, folder: str) -> list[str]:
        return [name.removeprefix(self._prefix) for name in self._outer.names_in(self._prefix + folder)]
