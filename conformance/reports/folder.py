"""The output folder. A run replaces what an earlier run wrote there, and nothing else."""

import json
import os
from contextlib import suppress
from pathlib import Path

from conformance.errors import SetupError, UsageError
from conformance.reports.digests import digest

FINDINGS = "findings.json"
TRY = "histories/try-{}.jsonl"
_LEDGER = ".job-conformance-files"
_RESERVE = ".job-conformance-reserve"


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def holds_only_scenarios(path: Path) -> bool:
    """Whether `explore` or `replay` wrote this folder. They write no report."""
    with suppress(OSError):
        return any((path / name).is_file() for name in (FINDINGS, TRY.format(1)))
    return False


class OutputFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.digests: dict[str, str] = {}

    def open(self, reserve: int = 0) -> None:
        """`reserve` bytes are set aside until `free_reserve`, for what must be written even if the disk fills."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            for name in self._earlier_files():
                file = self.path / name
                if file.parent.resolve().is_relative_to(self.path.resolve()) and not file.is_dir():
                    file.unlink(missing_ok=True)
            (self.path / _LEDGER).write_text("")
            if reserve:
                self.claim(_RESERVE)
                (self.path / _RESERVE).write_bytes(os.urandom(reserve))  # zeros would be compressed away
        except OSError as error:
            self.free_reserve()
            raise UsageError(
                f"Cannot write to {self.path}: {error.strerror}. Choose another folder with --out."
            ) from error

    def free_reserve(self) -> None:
        with suppress(OSError):
            (self.path / _RESERVE).unlink()

    def write(self, name: str, content: str | bytes, *, with_digest: bool = True) -> None:
        """Whole or not at all."""
        data = encoded(content) if isinstance(content, str) else content
        file = self.path / name
        draft = file.with_name(f".{file.name}.part")
        try:
            self.claim(name)
            file.parent.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(data)
            draft.replace(file)
        except OSError as error:
            with suppress(OSError):
                draft.unlink()
            raise SetupError(f"Cannot write {file}: {error.strerror}. Free some space, or change --out.") from error
        if with_digest:
            self.digests[name] = digest(data)

    def claim(self, name: str) -> None:
        """Mark a file as this run's, for the next run to remove."""
        with (self.path / _LEDGER).open("a") as ledger:
            ledger.write(json.dumps(name) + "\n")

    def _earlier_files(self) -> list[str]:
        names = []
        with suppress(FileNotFoundError, ValueError):
            for line in (self.path / _LEDGER).read_text().splitlines():
                names.append(str(json.loads(line)))
        return names
