"""Standard output and error, which may be a closed pipe or know only ASCII."""

import errno
import os
from typing import TextIO


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def emit(stream: TextIO | None, data: str | bytes) -> None:
    """Write bytes as they are, and text in the stream's encoding. A reader may leave early."""
    if stream is None:
        return
    if isinstance(data, str):
        data = data.encode(stream.encoding, "backslashreplace")
    try:
        stream.flush()
        rest = memoryview(data)
        while rest:  # an unbuffered stream may take only a part
            rest = rest[stream.buffer.write(rest) :]
        stream.buffer.flush()
    except OSError as error:
        # Otherwise the interpreter's last flush fails again and changes the exit code.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if error.errno not in (errno.EPIPE, errno.EINVAL):  # the second is Windows' closed pipe
            raise
