"""Lines that fit a terminal. A style adds nothing that the words do not say."""

import re
import textwrap
import unicodedata
from typing import NamedTuple

from migrate_responses.outcome import Place
from migrate_responses.report.safe import harmless, inert

Line = tuple[str, str]  # text, and its style in rich's notation
BLANK: Line = ("", "")
_UNBROKEN = re.compile(
    r"(--(?:allow|allow-host|ignore-host|drop)|`#|migrate-responses:|\(\d+|`--write|--mark) "
)
_GLUE = "\N{NO-BREAK SPACE}"


class Layout(NamedTuple):
    width: int

    def heading(self, title: str) -> list[Line]:
        return [BLANK, (f"== {title} ".ljust(self.width, "="), "bold")]

    def wrapped(self, label: str, text: str, style: str = "") -> list[Line]:
        """Paths and flags are never broken, so that they can be clicked and copied."""
        rows = textwrap.wrap(
            _UNBROKEN.sub(rf"\1{_GLUE}", harmless(" ".join(text.split()))),
            self.width,
            initial_indent=label,
            subsequent_indent=" " * len(label),
            break_long_words=False,
            break_on_hyphens=False,
        )
        return [(row.replace(_GLUE, " "), style) for row in rows]

    def source(self, indent: str, place: Place) -> list[Line]:
        source = harmless(place.source.strip().expandtabs(4))
        return [(self._clipped(inert(f"{indent}| {source}")), "blue")] if source else []

    def _clipped(self, text: str) -> str:
        columns = fits = 0
        for character in text:
            columns += 2 if unicodedata.east_asian_width(character) in "WF" else 1
            if columns > self.width:
                return text[:fits] + "..."
            fits += columns <= self.width - 3
        return text
