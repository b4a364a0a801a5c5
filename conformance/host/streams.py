"""Standard output and error that outlive their reader. A closed pipe must not end a run, or change its exit status."""

import errno
import io
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class _Descriptor(io.FileIO):
    failure: OSError | None = None

    def write(self, data: "ReadableBuffer", /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # A reader that has seen enough, and a terminal that has hung up, miss nothing.
            if error.errno not in (errno.EPIPE, errno.EIO):
                _Descriptor.failure = error
            return memoryview(data).nbytes


def protect_streams() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is not None and stream is getattr(sys, f"__{name}__"):
            buffer = io.BufferedWriter(_Descriptor(stream.fileno(), "w", closefd=False))
            # Not every terminal has our marks, or a user's letters.
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True))


def lost_output() -> OSError | None:
    """Why something that was wanted could not be written, as on a full disk."""
    if sys.stdout:
        sys.stdout.flush()
    return _Descriptor.failure
