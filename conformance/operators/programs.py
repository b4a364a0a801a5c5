"""A profile's host processes, with their templates filled."""

import json
import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from conformance.assets import IMAGES
from conformance.clusters.base import Launch
from conformance.errors import UsageError
from conformance.model.base import Json
from conformance.profiles.profile import Profile
from conformance.profiles.schema import HostProcess
from conformance.profiles.templates import TemplateMistake, fill
from conformance.profiles.validation import mistake


@dataclass(frozen=True)
class ProcessPaths:
    """What a process's templates can name. The defaults serve to try them out before there is a cluster."""

    kubeconfig: Path = Path("kubeconfig")
    files: Path = Path("files")
    cert_dir: Path = Path("certs")
    webhook_port: int = 0
    server: str = "https://127.0.0.1:6443"

    def context(self) -> Json:
        paths = {"kubeconfig": self.kubeconfig, "files": self.files, "certDir": self.cert_dir, "images": IMAGES}
        return {key: str(path) for key, path in paths.items()} | {
            "python": sys.executable,
            "webhookPort": self.webhook_port,
            "apiHost": urlsplit(self.server).hostname,
            "apiPort": urlsplit(self.server).port,
        }


@dataclass(frozen=True)
class Program:
    profile: Profile
    process: HostProcess
    helper: str | None = None  # None for the operator itself

    @property
    def name(self) -> str:
        return self.helper or "operator"

    @property
    def key(self) -> list[str]:
        return ["helpers", self.helper] if self.helper else ["process"]

    def launch(self, process_paths: ProcessPaths) -> Launch:
        context = self._context(process_paths)
        arguments = fill_install(self.profile, self.process.command[1:], context, *self.key, "command")
        env = fill_install(self.profile, self.process.env, context, *self.key, "env")
        env |= {} if self.helper else extra_variables(self.profile)
        return Launch(
            [self.executable(), *map(str, arguments), *([] if self.helper else extra_arguments(self.profile))],
            {"KUBECONFIG": str(process_paths.kubeconfig), **{name: str(value) for name, value in env.items()}},
        )

    def files(self, process_paths: ProcessPaths) -> dict[str, str]:
        filled = fill_install(self.profile, self.process.files, self._context(process_paths), *self.key, "files")
        return {name: each if isinstance(each, str) else json.dumps(each) for name, each in filled.items()}

    def executable(self) -> str:
        template = self.process.command[0]
        program = fill_install(self.profile, template, self._context(ProcessPaths()), *self.key, "command")
        variable = template.strip("{} ") if template.strip("{} ") in self.profile.variables else "binary"
        whose = f"the program of its helper {self.helper}" if self.helper else "the operator's program"
        if not program:
            raise UsageError(
                f"{self.profile.name} runs here as a host process, so it needs {whose}. "
                f"Give it with --set {variable}=PATH."
            )
        path = Path(str(program)).expanduser()
        found = shutil.which(path) or shutil.which(path.absolute())
        if not found:
            problem = "is not an executable file" if path.exists() else "does not exist"
            raise UsageError(f"{whose.capitalize()} {program} {problem}. Check `--set {variable}=PATH`.")
        # Not resolved: a virtual environment's Python is a link, and must be run as that.
        return os.path.abspath(found)  # noqa: PTH100

    def _context(self, process_paths: ProcessPaths) -> Json:
        """The program runs in a folder of the run's, so a path that the user gave from here is made absolute."""
        given = {
            key: value
            for key, value in self.profile.overrides.items()
            if "/" in value or key.lower().endswith("binary")
        }
        paths = {key: Path(value).expanduser().absolute() for key, value in given.items() if value}
        folder = self.profile.folder_of("install", *self.key, "command").absolute()
        return {
            **{key: str(path) for key, path in paths.items() if os.path.exists(path)},  # noqa: PTH110 - pathlib raises on a long name
            **process_paths.context(),
            "profileDir": str(folder),
        }


def programs_of(profile: Profile) -> list[Program]:
    """The operator first, then its helpers."""
    install = profile.document.install
    helpers = [Program(profile, process, name) for name, process in install.helpers.items()]
    return [Program(profile, install.process), *helpers] if install.process else []


def extra_arguments(profile: Profile) -> list[str]:
    return [str(each) for each in fill_install(profile, profile.document.install.args, {}, "args")]


def extra_variables(profile: Profile) -> dict[str, str]:
    return {name: str(value) for name, value in fill_install(profile, profile.document.install.env, {}, "env").items()}


def fill_install(profile: Profile, template: object, context: Json, *key: str | int) -> Any:
    try:
        return fill(template, {**profile.variables, **context}, ["install", *key])
    except TemplateMistake as error:
        raise mistake(profile.sources, error.location, str(error)) from error
