"""YAML that kubectl reads as it was meant."""

import re

import yaml

from conformance.model.base import Json

# kubectl takes more for a boolean or a number than PyYAML does, such as y, 1e3 and 0o17.
_MAY_BE_NO_TEXT = re.compile(r"[yYnN]$|[-+]?\.?\d")


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style='"' if _MAY_BE_NO_TEXT.match(text) else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def kubectl_yaml(objects: list[Json]) -> str:
    ordered = [{key: each[key] for key in ("apiVersion", "kind", "metadata") if key in each} | each for each in objects]
    return yaml.dump_all(ordered, Dumper=_Dumper, sort_keys=False, width=1_000_000)
