"""Where the files that ship with the suite are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A wheel carries these folders inside the package; a checkout keeps them beside it.
_ROOT = _PACKAGE if (_PACKAGE / "manifests").is_dir() else _PACKAGE.parent

MANIFESTS = _ROOT / "manifests"
IMAGES = _ROOT / "images"
PROFILES = MANIFESTS / "operators"
WORKLOAD = IMAGES / "workload"
CASES = _PACKAGE / "cases"
BASELINES = MANIFESTS / "baselines"
KNOWN_DEFECTS = MANIFESTS / "known-defects.yaml"
