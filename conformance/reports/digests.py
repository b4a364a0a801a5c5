"""SHA-256 digests, and the list of them in the form that `sha256sum -c` reads."""

import hashlib
from collections.abc import Mapping
from functools import cache

from conformance.assets import BASELINES, CASES, KNOWN_DEFECTS

SUMS = "SHA256SUMS"


def digest(data: bytes) -> str:
    return f"sha256:{hashlib.sha256(data).hexdigest()}"


def sums_text(digests: Mapping[str, str]) -> str:
    return "".join(f"{digests[name].removeprefix('sha256:')}  {name}\n" for name in sorted(digests))


def parse_sums(text: str) -> dict[str, str]:
    pairs = (line.partition(" ") for line in text.splitlines() if line.strip())
    return {name[1:]: f"sha256:{value}" for value, _, name in pairs}  # a space or a * comes before the name


@cache
def suite_digest() -> str:
    """The same for a checkout and for the wheel that was built from it."""
    package = CASES.parent
    files = [*package.rglob("*.py"), *(package / "reports" / "templates").iterdir()]
    names = {file.relative_to(package).as_posix(): file for file in files}
    names |= {
        file.relative_to(BASELINES.parent).as_posix(): file for file in [KNOWN_DEFECTS, *BASELINES.glob("*/*.json")]
    }
    own = {name: digest(file.read_bytes()) for name, file in names.items() if not name.startswith("images/")}
    return digest(sums_text(own).encode())
