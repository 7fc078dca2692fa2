"""Which call of the old program a request came from."""

import contextlib
import io
import re
import tokenize
from collections.abc import Callable, Sequence
from functools import cache

from migrate_responses.outcome import Place, SiteVerdict
from migrate_responses.verify.relay import Frame

UNKNOWN = Place("(outside the project's .py files)", 0)
_ADAPTER = re.compile(r"(^|/)responses_adapter(_\d+)?\.py$")


class Calls:
    def __init__(self, sites: Sequence[SiteVerdict], read: Callable[[str], bytes | None]) -> None:
        self._statements = cache(lambda path: _statements(read(path) or b""))
        self._lines: dict[str, list[int]] = {}
        for site in sites:
            self._lines.setdefault(site.place.path, []).append(site.place.line)

    def place(self, frames: Sequence[Frame]) -> Place:
        """The innermost known call on the way, or else the innermost line of the project."""
        for frame in frames:
            if (line := self._site_at(frame)) is not None:
                return Place(frame.path, line)
        own = calling_frames(frames)
        return Place(own[0].path, self._statement(own[0])[0]) if own else UNKNOWN

    def _site_at(self, frame: Frame) -> int | None:
        """Python may name any line of a call that spans several."""
        if frame.path not in self._lines:
            return None
        statement = self._statement(frame)
        lines = [line for line in self._lines[frame.path] if line in statement]
        above = [line for line in lines if line <= frame.line]
        return max(above) if above else min(lines, default=None)

    def _statement(self, frame: Frame) -> range:
        spans = (span for span in self._statements(frame.path) if frame.line in span)
        return next(spans, range(frame.line, frame.line + 1))


def calling_frames(frames: Sequence[Frame]) -> list[Frame]:
    return [frame for frame in frames if not _ADAPTER.search(frame.path)]


def _statements(source: bytes) -> list[range]:
    """The lines of each logical line."""
    spans, start = [], None
    layout = (tokenize.NL, tokenize.COMMENT, tokenize.INDENT, tokenize.DEDENT, tokenize.ENCODING)
    with contextlib.suppress(tokenize.TokenError, SyntaxError, ValueError):
        for token in tokenize.tokenize(io.BytesIO(source).readline):
            if token.type == tokenize.NEWLINE:
                spans.append(range(start or token.start[0], token.start[0] + 1))
                start = None
            elif token.type not in layout:
                start = start or token.start[0]
    return spans
