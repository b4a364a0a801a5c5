"""Run each operator of a platform in turn, and keep the bundle whole after each."""

import subprocess
import sys
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from conformance.authoring.orphans import Orphan, in_cluster
from conformance.clusters.existing.marker import runs_in
from conformance.errors import SetupError, UsageError
from conformance.host import run_registry
from conformance.host.signals import Interruptions
from conformance.kube.client import Api
from conformance.model.platform import Platform, PlatformOperator
from conformance.model.results import Submitter
from conformance.model.settings import Settings
from conformance.platforms.bundle import assessed, front_files, reports_in
from conformance.platforms.discovery import of_other_kinds, served_profiles, why_unfit
from conformance.profiles.redaction import Redactor
from conformance.reports.command import arguments_for
from conformance.reports.digests import SUMS, suite_digest
from conformance.reports.folder import folder_for
from conformance.reports.progress import print_lines
from conformance.rules.catalogue import SPECIFICATION_VERSION
from conformance.verify.stored_run import Folder

NOT_YET = "The platform's runs have not come to this one."


def new_bundle_folder(out: Path | None, *, new_folder: bool) -> Path:
    """A bundle is made whole or not at all, so it never replaces another."""
    path = folder_for(Settings("", out=out, new_folder=new_folder or out is None), "platform")
    try:
        path.mkdir(parents=True, exist_ok=True)
        if any(path.iterdir()):
            raise UsageError(
                f"{path} is not empty, and a bundle replaces nothing. Choose another --out, or add --new-folder."
            )
    except OSError as error:
        raise UsageError(f"Cannot write to {path}: {error.strerror}. Choose another folder with --out.") from error
    return path


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    try:
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
    except OSError as error:
        raise SetupError(f"Cannot write to {folder}: {error.strerror}. Free some space, or change --out.") from error


def new_platform(api: Api, runs: list[Settings]) -> Platform:
    shared, clean = runs[0], Redactor().data
    return Platform(
        suite_version=version("job-conformance"),
        suite_digest=suite_digest(),
        specification_version=SPECIFICATION_VERSION,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        kubernetes=api.get("/version")["gitVersion"],
        submitter=Submitter(vendor=clean(shared.vendor), product=clean(shared.product), contact=clean(shared.contact)),
        operators=[PlatformOperator(profile=run.operator, why_no_run=why_unfit(run, api) or NOT_YET) for run in runs],
        not_selected=of_other_kinds(served_profiles(api), than=(run.operator for run in runs)),
    )


class PlatformRuns:
    """One operator may rest on another, as TrainJob does on JobSet, so no two run at once."""

    def __init__(self, api: Api, platform: Platform, folder: Path, at_once: int | None) -> None:
        self.platform = platform
        self._api, self._folder, self._at_once = api, folder, at_once

    def carry_out(self, runs: list[Settings], on_step: Callable[[str | None], None] = lambda _: None) -> None:
        """Those that the platform still lacks. `on_step` gets the folder that is new in the bundle, if one is."""
        due = {each.profile for each in self.platform.operators if each.why_no_run == NOT_YET}
        print_lines(
            f"{each.profile}: {each.why_no_run}"
            for each in self.platform.operators
            if each.why_no_run not in (None, NOT_YET)
        )
        with closing(Interruptions()):
            self._write_front()
            on_step(None)
            for number, run in enumerate(runs, 1):
                if run.operator in due:
                    print_lines([f"=== {run.operator}: operator {number} of {len(runs)} ==="])
                    on_step(run.operator if self._run(run) else None)

    def _run(self, run: Settings) -> bool:
        """In a process of its own, since pytest runs once in each. False if it left no results."""
        arguments = arguments_for(replace(run, out=self._folder / run.operator))
        arguments += [] if self._at_once is None else [f"--cases-at-once={self._at_once}"]
        dead_before = {each.run_id for each in run_registry.read_runs()[1]}
        sys.stdout.flush()
        process = subprocess.Popen([sys.executable, "-m", "conformance", "run", *arguments], stderr=subprocess.PIPE)
        complaint = b""
        try:
            complaint = process.communicate()[1]
        except KeyboardInterrupt:
            process.terminate()
            complaint = process.communicate()[1]
            raise
        finally:
            text = complaint.decode(errors="replace").strip()
            print(text, file=sys.stderr, end="\n" * bool(text))
            undo_killed_runs(self._api, {each.run_id for each in run_registry.read_runs()[1]} - dead_before)
            has_results = (self._folder / run.operator / SUMS).is_file()
            why = (
                None
                if has_results
                else f"Its run ended with status {process.returncode}, and no results. {text[-1000:]}"
            )
            ended = PlatformOperator(profile=run.operator, why_no_run=why and why.rstrip())
            operators = [ended if each.profile == run.operator else each for each in self.platform.operators]
            self.platform = self.platform.model_copy(update={"operators": operators})
            self._write_front()
        return has_results

    def _write_front(self) -> None:
        bundle = Folder(self._folder)
        reports = reports_in(bundle, self.platform)
        self.platform = assessed(self.platform, reports)
        write_files(self._folder, front_files(bundle, self.platform, reports))


def undo_killed_runs(api: Api, own: Collection[str] = ()) -> None:
    """These, and those of a pod that is gone. They may have left an operator stopped."""
    ours = {*own, *(run.id for run in runs_in(api) if run.pod)}
    for orphan in in_cluster(api, *run_registry.read_runs()):
        if isinstance(orphan, Orphan) and orphan.run_id in ours:
            orphan.undo()
            print_lines([f"After a killed run: {orphan.action}."])
