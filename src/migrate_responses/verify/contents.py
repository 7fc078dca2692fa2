"""What a database or an archive holds, as text. Its bytes differ even where that does not."""

import contextlib
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator

_MOST_BYTES = 2**26  # that are unpacked from one file
_UNREADABLE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, zipfile.BadZipFile)


def readable(data: bytes) -> bytes:
    """The data as it is, if it is of no known kind or is damaged."""
    for signature, read in _READERS.items():
        if data.startswith(signature):
            with contextlib.suppress(*_UNREADABLE):
                return b"\n".join(read(data))
    return data


def _rows(data: bytes) -> Iterator[bytes]:
    try:
        import sqlite3
    except ImportError as error:  # a Python that was built without it
        raise ValueError from error
    # Bytes 18 and 19 may ask for a write-ahead log, which a database in memory cannot have.
    image = data[:18] + b"\1\1" + data[20:]
    try:
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.deserialize(image)
            schema = database.execute("SELECT type, name, sql FROM sqlite_master").fetchall()
            for kind, name, definition in schema:
                yield str(definition).encode()
                quoted = name.replace('"', '""')
                rows = database.execute(f'SELECT * FROM "{quoted}"') if kind == "table" else ()
                yield from (f"{name}: {row!r}".encode() for row in rows)
    except (sqlite3.Error, AttributeError) as error:  # an old SQLite lacks `deserialize`
        raise ValueError from error


def _unzipped(data: bytes) -> Iterator[bytes]:
    """Office documents are such archives too."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = sorted(archive.infolist(), key=lambda member: member.filename)
        if sum(member.file_size for member in members) > _MOST_BYTES:
            raise ValueError
        for member in members:
            yield from (f"{member.filename}:".encode(), archive.read(member))


def _gunzipped(data: bytes) -> Iterator[bytes]:
    with gzip.open(io.BytesIO(data)) as file:
        yield file.read(_MOST_BYTES)
        if file.read(1):
            raise ValueError


_READERS = {b"SQLite format 3\0": _rows, b"PK\3\4": _unzipped, b"\x1f\x8b": _gunzipped}
