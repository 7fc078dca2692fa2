"""IPython's own syntax, disguised as Python statements and restored afterwards.

A disguise spans as many lines as what it hides. It is a call of an undefined name on the
variables that the hidden text may use, so an analysis sees them go to unseen code.
"""

import ast
import keyword
import re
import warnings

_MARKER = re.compile(r"__magic_\d+__")
_PYTHON_CELLS = ("time", "timeit", "capture", "prun", "debug")
_WORTH_A_REPORT = re.compile("completions|choices|usage")

_CELL_MAGIC = re.compile(r"(?P<above>(?:[ \t]*(?:#.*)?\n)*+)[ \t]*%%(?P<name>\w+).*")
_MAGIC = re.compile(
    r"""(?P<indent>[ \t]*+)
    (?: (?P<target>[\w.]++(?:[ ]*,[ ]*[\w.]++)*+[ ]*=[ ]*)?
        (?: (?P<timer>%time(?:it)?(?:[ ]+-[nrp][ ]*\d+|[ ]+-[tcq]\b)*+[ ]+)(?=[^\s\#-])
            (?!(?:for|while|if|with|async)\b)
          | [%!](?:\\\n|.)* )
      | \?.* | [\w.*]++\?\??[ ]*$
      | (?:pip3?|conda|cd|ls|mkdir)[ ]+(?!(?:if|in|is|and|or|not)\b)[a-zA-Z].* )""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(
    r"""\#.* | \\\n | [\n()\[\]{}]
    | (?P<long>'''|\"\"\")(?s:\\.|.)*?(?:(?P=long)|\Z)
    | (?P<short>['"])(?:\\(?s:.)|.)*?(?:(?P=short)|$)""",
    re.VERBOSE | re.MULTILINE,
)
_INTERPOLATED = re.compile(r"\{[^{}]*\}|\$\w+|%(?:store|time|timeit|prun|debug)\b.*")
_NAME = re.compile(r"(?<![\w.%])[^\W\d]\w*")


class Disguised:
    """One cell's source, as Python in `text`."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._hidden: dict[str, tuple[str, str]] = {}  # marker: what is shown, what was written
        self._header = _CELL_MAGIC.match(source)
        self._whole = False
        if self._header and self._header["name"] not in _PYTHON_CELLS:
            self._hide_whole(_interpolated(source))
            return
        self.text = self._hide_magics()
        if not _WORTH_A_REPORT.search(source) and not _is_python(self.text):
            self._hide_whole(_MARKER.sub("", self.text))

    def restore(self, text: str) -> str:
        """The cell's source for an edited `text`."""
        if text == self.text:
            return self._source
        if self._whole:
            raise ValueError("an edit fell in a notebook cell that is not Python")
        if self._header and not text.startswith(self._header["above"] + "__magic_0__"):
            # A cell magic works only at the top of its cell.
            above, shown, below = text.partition(self._hidden["__magic_0__"][0] + "\n")
            text = shown + above + below
        pieces, done = [], 0
        for marker in _MARKER.finditer(text):
            if marker[0] not in self._hidden:
                continue
            shown, written = self._hidden[marker[0]]
            if not text.startswith(shown, marker.start()):
                raise ValueError(f"an edit fell in the notebook magic {written!r}")
            pieces += [text[done : marker.start()], written]
            done = marker.start() + len(shown)
            if shown.startswith(f"{marker[0]};"):
                # A line magic ends with its line, even inside brackets.
                end = _statement_end(text, done)
                pieces.append(re.sub(r"(?<!\\)\n", " \\\\\n", text[done:end]))
                done = end
        return "".join([*pieces, text[done:]])

    def _hide_whole(self, code: str) -> None:
        self._whole = True
        self.text = self._hide(self._source, _arguments(code, self._source))

    def _hide_magics(self) -> str:
        source, pieces, at = self._source, [], 0
        while at < len(source):
            if magic := _MAGIC.match(source, at):
                pieces += [magic["indent"], self._hide_magic(magic)]
                at = magic.end()
            end = _statement_end(source, at) + 1
            pieces.append(source[at:end])
            at = end
        return "".join(pieces)

    def _hide_magic(self, magic: re.Match[str]) -> str:
        target = magic["target"] or ""
        written = magic[0][len(magic["indent"]) :]
        if magic["timer"]:
            return self._hide(written, f"; {target}")
        return target + self._hide(
            written[len(target) :], _arguments(_interpolated(written), written)
        )

    def _hide(self, written: str, suffix: str) -> str:
        marker = f"__magic_{len(self._hidden)}__"
        self._hidden[marker] = (marker + suffix, written)
        return marker + suffix


def _interpolated(text: str) -> str:
    """The parts of a magic that IPython evaluates as Python."""
    return " ".join(_INTERPOLATED.findall(text))


def _arguments(code: str, written: str) -> str:
    """The names in `code` as an argument list that spans as many lines as `written`."""
    names = dict.fromkeys(_NAME.findall(code))
    variables = (name for name in names if name.isidentifier() and not keyword.iskeyword(name))
    return "(" + ", ".join(variables) + "\n" * written.count("\n") + ")"


def _statement_end(text: str, start: int) -> int:
    """The index of the first line end that is outside strings and brackets."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        if token[0] == "\n" and depth <= 0:
            return token.start()
        depth += (token[0] in ("(", "[", "{")) - (token[0] in (")", "]", "}"))
    return len(text)


def _is_python(text: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
