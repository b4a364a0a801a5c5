"""A run's files, from its folder or from an archive of it."""

import json
from abc import ABC, abstractmethod
from pathlib import Path, PurePosixPath

from pydantic import ValidationError

from conformance.errors import UsageError
from conformance.model.results import REPORT_VERSION, Report
from conformance.profiles.yaml_source import decode
from conformance.reports.bundle import REPORT
from conformance.reports.folder import UNFINISHED
from conformance.verify.archive import MOST_FILE_BYTES, escapes, read_archive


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

    def report(self) -> Report:
        where = f"{REPORT} in {self.path}"
        try:
            value = json.loads(decode(self.read(REPORT) or b"", where))
            version = value.get("schemaVersion") if isinstance(value, dict) else None
            if isinstance(version, int) and version > REPORT_VERSION:
                raise UsageError(
                    f"{where} has format {version}, and this release reads up to {REPORT_VERSION}. "
                    "Upgrade job-conformance."
                )
            return Report.model_validate(value)
        except ValidationError as error:
            first = error.errors()[0]
            problem = f"{'.'.join(map(str, first['loc'])) or 'its content'}: {first['msg']}"
        except (ValueError, RecursionError) as error:
            problem = str(error)
        raise DamagedReport(f"{where} is not a report ({problem}). Restore it, or run the suite again.")


def open_run(path: Path) -> StoredRun:
    if path.name == REPORT and path.is_file():
        path = path.parent
    if path.is_file():
        return _Archive(path)
    if not path.is_dir():
        raise UsageError(f"There is no folder or archive {path}. Check the path.")
    if not (path / REPORT).is_file():
        inner = sorted(path.glob(f"*/{REPORT}"))
        remedy = f"Did you mean {inner[0].parent}?" if inner else "Give the folder that a run wrote."
        raise UsageError(f"{path} holds no {REPORT}. {remedy}")
    return _Folder(path)


class _Folder(StoredRun):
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
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        files = read_archive(path)
        roots = [name.removesuffix(REPORT) for name in files if PurePosixPath(name).name == REPORT]
        roots = [root for root in roots if root not in {f"{other}{UNFINISHED}/" for other in roots}]
        if len(roots) != 1:
            raise UsageError(f"{path} holds {len(roots) or 'no'} files named {REPORT}. Pack the folder of one run.")
        self._files = {name.removeprefix(roots[0]): data for name, data in files.items() if name.startswith(roots[0])}

    def read(self, name: str) -> bytes | None:
        return self._files.get(name)

    def names_in(self, folder: str) -> list[str]:
        return sorted(name for name in self._files if PurePosixPath(name).parent.as_posix() == folder)
