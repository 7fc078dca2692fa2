"""Standard output and error, which may be a closed pipe or know only ASCII."""

import errno
import os
from contextlib import suppress
from typing import TextIO

WIDTH = 80  # where there is no terminal
_NARROWEST, _WIDEST = 50, 160


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def width_of(stream: TextIO | None) -> int:
    """The columns that a report may fill: `COLUMNS`, or else the terminal's."""
    given = os.environ.get("COLUMNS", "")
    columns = int(given) if given.isdecimal() else 0
    if stream and not columns:
        with suppress(OSError, ValueError):
            columns = os.get_terminal_size(stream.fileno()).columns
    return min(max(columns or WIDTH, _NARROWEST), _WIDEST)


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
