"""The order and layout that a project's import sorter, isort or Ruff's, asks for."""

import re
from collections.abc import Iterator

from migrate_responses.rewrite.style import Style
from migrate_responses.rewrite.wrapping import Wrapper

_IMPORTS = re.compile(r"(?m)^(?:import [\w.]+\n|from [\w.]+ import (?:\([^)]*\)|.*)\n)+")


def name_order(name: str) -> tuple[bool, bool, str]:
    """Constants, classes, and then the rest."""
    return not name.isupper(), not name[0].isupper(), name.lower()


def statement_order(module: str, name: str | None, style: Style) -> tuple[object, ...]:
    """Within one section. `name` is the first that it imports, and None for `import module`."""
    is_from = name is not None
    by_name = name_order(name) if name and style.has_one_import_a_line else ()
    return is_from and not style.mixes_imports, module.lower(), is_from, by_name


def sort_imports(text: str, style: Style) -> str:
    """A generated module, whose imports suit the default settings, under the project's."""
    if not style.configures_imports:
        return text
    text = _IMPORTS.sub(lambda section: "".join(_sorted(section[0], style)), text)
    end = max((section.end() for section in _IMPORTS.finditer(text)), default=0)
    if end and style.has_two_lines_after_imports:
        return text[:end] + "\n\n" + text[end:].lstrip("\n")
    return text


def _sorted(section: str, style: Style) -> Iterator[str]:
    statements: list[tuple[str, list[str]]] = []
    for statement in re.split(r"\n(?=import|from)", section):
        _, module, *rest = re.findall(r"[\w.]+", statement)
        names = sorted(rest[1:], key=name_order)
        if names and style.has_one_import_a_line:
            statements += [(module, [name]) for name in names]
        else:
            statements.append((module, names))
    statements.sort(key=lambda each: statement_order(each[0], next(iter(each[1]), None), style))
    for module, names in statements:
        code = f"from {module} import {', '.join(names)}" if names else f"import {module}"
        yield from (f"{line}\n" for line in Wrapper(style).statement(code, ""))
