"""Requirements in install commands: in Dockerfiles, shell scripts, CI files and notebooks."""

import re
from collections.abc import Iterable, Iterator

from migrate_responses.pins.pin import NAME, PYTHON, SPECIFIER, Pin

_COMMAND = re.compile(r"^[ \t]*+(?!#)(?:\\[ \t]*+\r?\n(?:[ \t]*+#.*\n)*+|.)++", re.MULTILINE)
_INSTALLER = re.compile(r"\b(?:pip[3x]?|pipenv|conda|(?:micro)?mamba|uvx?|poetry|pdm|pixi|rye)\b")
_VERB = re.compile(r"""[\s"'](?:install|add|create|--with)(?=[\s"'=])""")
_SHELL_IN_CELL = re.compile(r"[ \t]*(?:[%!]|(?:pip3?|conda|uv|python3? -m pip) )")
_WORD = re.compile(
    rf"""(?<=[\s"'=]){NAME}(?:(?P<variable>[=~]=?\$[^\s"']+)"""
    rf"""|@?(?P<specifier>[ \t]*+{SPECIFIER}|(?<=@)[\^~]?\d[\w.]*+|))(?=[\s"';&)]|$)"""
)
_BASE_IMAGE = re.compile(r"^FROM\s(?:.*[ /])?python:(\d\.\d+)", re.MULTILINE)
_QUOTED = re.compile(rf"""["']{NAME}(?P<specifier>{SPECIFIER})["']""")


def in_commands(text: str) -> Iterator[Pin]:
    yield from _installed_by(_COMMAND.finditer(text))
    yield from (Pin(PYTHON, *image.span(1)) for image in _BASE_IMAGE.finditer(text))


def in_cell(text: str) -> Iterator[Pin]:
    return _installed_by(line for line in _COMMAND.finditer(text) if _SHELL_IN_CELL.match(line[0]))


def in_python_strings(text: str) -> Iterator[Pin]:
    """Such as `image.pip_install("openai==1.2")`. What a string is for is not sure."""
    for match in _QUOTED.finditer(text):
        yield Pin(match["name"], *match.span("specifier"), "manual")


def _installed_by(commands: Iterable[re.Match[str]]) -> Iterator[Pin]:
    for command in commands:
        text, (start, stop) = command.string, command.span()
        installer = _INSTALLER.search(text, start, stop)
        if installer and (verb := _VERB.search(text, installer.end(), stop)):
            is_in_string = text.count('"', start, installer.start()) % 2 == 1
            for word in _WORD.finditer(text, verb.end(), stop):
                yield _pin(word, is_in_string)


def _pin(word: re.Match[str], is_in_string: bool) -> Pin:
    if word["variable"]:
        return Pin(word["name"], *word.span("variable"), "manual")
    pin = Pin(word["name"], *word.span("specifier"))
    if word.string[word.start() - 1] in "\"'" or re.fullmatch(r"=*[\d.]*", word["specifier"]):
        return pin
    # A raised range may need quotes, which would end the string that holds the command.
    return pin._replace(kind="manual") if is_in_string else pin._replace(word=word.start())
