"""Which of a sample's own settings may go into every job of a run."""

import re
from collections.abc import Collection
from typing import Any

from conformance.authoring.job_api import JobApi
from conformance.model.base import Json
from conformance.profiles.redaction import HIDDEN
from conformance.session.doctor import vocabulary
from conformance.session.doctor.paths import Place, at, walk

_URL = re.compile(r"\bhttps?://[^\s\"']+", re.IGNORECASE)


def pod_templates(value: Any) -> list[Place]:
    return [place for place, each in walk(value) if _is_pod_template(each)]


def _is_pod_template(value: Any) -> bool:
    return isinstance(at(value, ["spec", "containers", 0]), dict)


class SampleSettings:
    """The draft's contract describes a job with no policy of its own, and its jobs must notify nobody."""

    def __init__(self, api: JobApi, body: Json, roles: Collection[str]) -> None:
        self._api = api
        self._roles = list(roles)
        self.policies: list[Place] = []  # those that were left out
        self.body: Json = self._kept(body, ())
        if not self.body["metadata"]["annotations"]:
            del self.body["metadata"]

    def _kept(self, value: Any, place: Place) -> Any:
        if isinstance(value, str):
            return _URL.sub(HIDDEN, value)  # any part of one may be a credential
        if isinstance(value, list):
            return [self._kept(item, (*place, index)) for index, item in enumerate(value)]
        if not isinstance(value, dict) or _is_pod_template(value):
            return value
        kept = {}
        for key, item in value.items():
            if place[-1:] == ("annotations",) and not self._is_for_the_operator(key):
                continue
            if not self._is_policy(place, key, item):
                kept[key] = self._kept(item, (*place, key))
            elif "success" in key.lower() and (agreeing := self._for_all_work(item)):
                kept[key] = agreeing
            elif self._api.requires((*place, key)):
                kept[key] = self._kept(item, (*place, key))
            else:
                self.policies.append((*place, key))
        return kept

    def _is_for_the_operator(self, annotation: str) -> bool:
        prefix, spec = annotation.rpartition("/")[0], self._api.crd["spec"]
        domain = ".".join(spec["group"].split(".")[-2:])
        is_shared = domain.endswith("k8s.io")
        return spec["names"]["kind"].lower() in prefix.split(".") or (domain in prefix and not is_shared)

    def _is_policy(self, place: Place, key: str, item: Any) -> bool:
        if key == "restartPolicy":
            return isinstance(item, dict)  # a word is set to Never
        if key in ("parallelism", "completions"):
            return place == ("spec",) and bool(self._roles)  # elsewhere it is the size of a role
        return bool(vocabulary.POLICY.search(key.rpartition("/")[2])) and not pod_templates(item)

    def _for_all_work(self, policy: Any) -> Any:
        """As much of a success policy as says which roles do the work, and that all of it must succeed."""
        if isinstance(policy, str):
            return policy if policy in self._roles or re.fullmatch(r"All([A-Z]\w*)?", policy) else None
        if isinstance(policy, list):
            return policy if all(each in self._roles for each in policy) else None
        if isinstance(policy, dict):
            parts = {key: self._for_all_work("All" if each == "Any" else each) for key, each in policy.items()}
            return {key: each for key, each in parts.items() if each}
        return None
