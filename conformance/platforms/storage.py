"""A bundle in ConfigMaps, where it outlives its pod and needs no volume.

Each step of the platform's runs stores one archive: the front files as they then are, and the run that has ended.
"""

import base64
import io
import tarfile
from pathlib import Path

from conformance.errors import SetupError
from conformance.kube.client import CONFIG_MAPS, Api
from conformance.model.base import Json
from conformance.platforms.bundle import FRONT_FILES
from conformance.platforms.rights import NAME
from conformance.platforms.runs import write_files
from conformance.reports.digests import SUMS, digest, parse_sums
from conformance.verify.archive import escapes

_JOB = "job-conformance/results-of"
_PART_BYTES = 700_000  # a ConfigMap holds 1 MiB


class Storage:
    def __init__(self, api: Api, job_uid: str) -> None:
        self._api, self._job_uid = api, job_uid
        self._steps = 0

    def store(self, bundle: Path, run: str | None) -> None:
        names = [*FRONT_FILES, SUMS]
        if run:
            names += [
                f"{run}/{name}" for name in [*parse_sums((bundle / run / SUMS).read_text(encoding="utf-8")), SUMS]
            ]
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:xz") as archive:
            for name in names:
                archive.add(bundle / name, name)
        data, self._steps = buffer.getvalue(), self._steps + 1
        about = {"step": str(self._steps), "digest": digest(data)}
        for offset in range(0, len(data), _PART_BYTES):
            part = {
                "metadata": {"generateName": "results-", "labels": {_JOB: self._job_uid}},
                "immutable": True,
                "data": about | {"offset": str(offset)},
                "binaryData": {"part": base64.b64encode(data[offset : offset + _PART_BYTES]).decode()},
            }
            self._api.create(CONFIG_MAPS.path(NAME), part)

    def load(self, bundle: Path) -> bool:
        """False if there is nothing. A step whose pod was killed while it stored it is passed over."""
        steps: dict[tuple[int, str], dict[int, bytes]] = {}
        for each in self._api.items(CONFIG_MAPS.path(NAME), labelSelector=f"{_JOB}={self._job_uid}"):
            try:
                parts = steps.setdefault((int(each["data"]["step"]), each["data"]["digest"]), {})
                parts[int(each["data"]["offset"])] = base64.b64decode(each["binaryData"]["part"])
            except (KeyError, ValueError) as error:
                name = f"{NAME}/{each['metadata']['name']}"
                raise SetupError(f"The ConfigMap {name} holds no results. Take the label {_JOB} off it.") from error
        for (step, checksum), parts in sorted(steps.items()):
            self._steps, data = step, b"".join(parts[offset] for offset in sorted(parts))
            if digest(data) == checksum:
                _unpack(data, bundle)
        return (bundle / SUMS).exists()


def _unpack(data: bytes, bundle: Path) -> None:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:xz") as archive:
        for member in archive:
            if member.isreg() and not escapes(member.name) and (content := archive.extractfile(member)):
                write_files(bundle, {member.name: content.read()})


def latest_job_uid(api: Api) -> str | None:
    """Among those that have stored results."""
    parts: list[Json] = [each["metadata"] for each in api.items(CONFIG_MAPS.path(NAME), labelSelector=_JOB)]
    return max(parts, key=lambda each: each["creationTimestamp"])["labels"][_JOB] if parts else None
