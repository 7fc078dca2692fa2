"""Write a helper's source in a file's style, and recognise one that an earlier run wrote."""

import re
from collections.abc import Callable

from migrate_responses.rewrite import quotes, statements
from migrate_responses.rewrite.style import Style
from migrate_responses.rewrite.wrapping import Wrapper
from migrate_responses.syntax.source import Source

_REFERENCE = re.compile(r"\$\{([\w.]+)(\??)\}")
_SDK_TYPE = re.compile(r"\$\{openai[\w.]+\}(?:\[\$\{[\w.]+\}\])?|\$\{openai[\w.]+\?\}")
_SDK_ERROR = re.compile(r"(?<!: )\$\{openai\.(\w+Error)\}")
_LAYOUT = re.compile(r"""[\s(),'"]""")


def write(template: str, name_of: Callable[[str, str], str], style: Style, is_lazy: bool) -> str:
    """`name_of` spells a name from a module. If `is_lazy`, the SDK may be missing on import."""

    def resolve(found: re.Match[str]) -> str:
        module, _, name = found[1].rpartition(".")
        name = name_of(module, name)
        if not found[2]:
            return name
        if style.has_unions:
            return f"{name} | None"
        # A dataclass with quoted types fails in a module that is loaded from its path.
        if style.has_optionals or "dataclasses.dataclass" in template:
            return f"{name_of('typing', 'Optional')}[{name}]"
        return f'"{name} | None"'  # runs on any Python, and linters for new ones accept it

    code = _REFERENCE.sub(resolve, _without_sdk(template) if is_lazy else template)
    lines = restyle(code, style).split("\n")
    broken = statements.fit(lines, style.width, Wrapper(style))
    return "\n".join(line for parts in broken for line in parts)


def restyle(code: str, style: Style) -> str:
    """Code that is written with four spaces and double quotes, in a file's own manner."""
    code = re.sub(r"(?m)^(    )+", lambda found: style.indent * (len(found[0]) // 4), code)
    return quotes.requote(code, '"', style.quote)


def is_defined(source: Source, name: str, code: str, offset: int) -> bool:
    """Whether the module defines just this, however laid out, before code at the offset runs."""
    parts = source.top.inner
    named = [part for part in parts if part.definition and part.definition.name == name]
    if len(named) != 1:
        return False
    start, end = named[0].start, named[0].end
    if _LAYOUT.sub("", source.text[start : source.line_end(end)]) != _LAYOUT.sub("", code):
        return False
    between = [part for part in parts if offset <= part.start < start]
    starts, ends = [offset, *(p.end for p in between)], [*(p.start for p in between), start]
    return not any(source.blanked[low:high].strip() for low, high in zip(starts, ends, strict=True))


def _without_sdk(template: str) -> str:
    """The SDK's types become `Any`, and its errors are imported when the function runs."""
    if errors := sorted(set(_SDK_ERROR.findall(template))):
        header = re.match(r'(?s).*?:\n(?: +""".*?"""\n)?', template)
        end = header.end() if header else 0
        late = f"    from openai import {', '.join(errors)}\n\n"
        template = template[:end] + late + _SDK_ERROR.sub(r"\1", template[end:])
    return _SDK_TYPE.sub("${typing.Any}", template)
