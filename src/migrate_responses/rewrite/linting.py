"""Exempt a generated module from the matters of taste that a project's Ruff settings enforce."""

import re
from collections.abc import Iterable
from typing import Any

from migrate_responses.rewrite.style import Style

# The rules that the adapter does not keep to. None of them is on by default.
_TASTES = "ANN401 C901 D212 D401 EM101 EM102 FBT001 PLR0911 PLR0912 PLR2004 SLF001 TRY003"
_OLD_IMPORT = "UP035"  # the adapter also runs on a Python older than the project's
_UNUSED_EXEMPTION = "RUF100"  # a module with few functions breaks fewer rules


def exempt(text: str, style: Style) -> str:
    """The module, under a `noqa` comment if the project selects any of these rules."""
    codes = [*_TASTES.split(), *([_OLD_IMPORT] if "typing_extensions" in text else [])]
    settings = style.ruff_lint
    if not (selected := [code for code in codes if _is_on(code, settings)]):
        return text
    selected += [_UNUSED_EXEMPTION] if _is_on(_UNUSED_EXEMPTION, settings) else []
    return f"# ruff: noqa: {', '.join(selected)}\n{text}"


def _is_on(code: str, settings: dict[str, Any]) -> bool:
    """The most specific selector decides."""

    def longest(*keys: str) -> int:
        lists = (settings[key] for key in keys if isinstance(settings.get(key), list))
        return max(_matches(code, (str(each) for listed in lists for each in listed)), default=-1)

    return longest("select", "extend-select") > longest("ignore", "extend-ignore")


def _matches(code: str, selectors: Iterable[str]) -> Iterable[int]:
    """The lengths of the selectors that cover the code. `E` does not cover `EM101`."""
    for selector in selectors:
        if selector == "ALL":
            yield 0
        elif code.startswith(selector):
            if selector == "PL" or re.fullmatch(r"\d*", code.removeprefix(selector)):
                yield len(selector)
