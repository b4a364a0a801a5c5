"""Which cases a run takes. `verify` repeats this choice, so a released way of choosing must never change."""

import re
from collections.abc import Collection, Iterable

from conformance.errors import UsageError
from conformance.model.results import Shard


def name_of(case_id: str) -> str:
    return case_id.partition("[")[0]


def is_named(case_id: str, names: Collection[str]) -> bool:
    """No names stand for every case."""
    return not names or case_id in names or name_of(case_id) in names


def parse_shard(text: str | None) -> Shard | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise UsageError(f"--shard {text}: expected I/N, with I from 1 to N. The first of three is 1/3.")
    return Shard(number=int(match[1]), of=int(match[2]))


def dealt(shard: Shard | None, shipped: Iterable[str], added: Iterable[str] = ()) -> set[str]:
    """Dealt like cards, so that a slow case's variants spread out. Cases that a user adds move no shipped one."""
    ids = [*sorted(shipped), *sorted(added)]
    return set(ids[shard.number - 1 :: shard.of] if shard else ids)
