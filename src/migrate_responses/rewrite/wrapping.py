"""Break one line of code as Black and Ruff would, for the shapes that edits produce."""

import re

from migrate_responses.rewrite import brackets
from migrate_responses.rewrite.precedence import Precedence, precedence_of
from migrate_responses.rewrite.style import Style
from migrate_responses.syntax.blanking import blank

_LEAD = re.compile(
    r"(?:return|assert|if|elif|while) |(?:async )?for .+? in |(?!(?:async|def|with)\b)"
    r"(?:[^=]+? [-+*/|]?= )+"
)
_IMPORT = re.compile(r"(from \S+ import )\(?([^()]+)\)?")
_MAGIC_COMMA = re.compile(r",[])}]")
_ONE_TUPLE = re.compile(r"(?<![])\w])\([^(),]*,\)")
_OPERATORS = {
    Precedence.CONDITIONAL: r" (?=(?:if|else) )",
    Precedence.OR: r" (?=or )",
    Precedence.AND: r" (?=and )",
    Precedence.COMPARISON: r"(?<! not) (?=(?:[=!]=|[<>]=?|not in|in|is) )",
}
_CLAUSES = r"(?<!async) (?=(?:async for|for|if) )"


def parts_of(statement: str) -> tuple[str, str, str]:
    """A statement's keyword or targets, the value that may take parentheses, and its colon."""
    lead = _LEAD.match(brackets.outermost(statement))
    end = len(statement) - statement.endswith(":")
    start = lead.end() if lead else end
    return statement[:start], statement[start:end], statement[end:]


def split_at(code: str, pattern: str) -> list[str]:
    """Split where the pattern matches outside brackets and strings."""
    return brackets.cut(code, [m.span() for m in re.finditer(pattern, brackets.outermost(code))])


def _links(code: str) -> list[str]:
    """The links of a chain such as `a().b().c`, if it has enough to get a line for each."""
    links = split_at(code, r"(?<=[])])(?=\.)") if code.count(".") > 1 else []
    return (
        links
        if len(links) > 2 and precedence_of(code.removesuffix(",")) >= Precedence.AWAIT
        else []
    )


class Wrapper:
    def __init__(self, style: Style) -> None:
        self._width, self._unit = style.width, style.indent
        self._has_magic_commas = style.has_magic_commas

    def statement(self, code: str, indent: str, beside: int = 0) -> list[str]:
        """The lines of a statement or header, with room for a comment `beside` the last."""
        if not self._has_magic_commas:
            code = "".join(brackets.cut(code, _spare_commas(code)))
        if self._fits(indent + code, beside):
            return [indent + code]
        inner = indent + self._unit
        if found := _IMPORT.fullmatch(code):
            names = [f"{inner}{name}," for name in re.split(", ?", found[2]) if name]
            return [f"{indent}{found[1]}(", *names, f"{indent})"]
        lead, value, colon = parts_of(code)
        if value and self._needs_parentheses(value, indent + lead, inner):
            return [f"{indent}{lead}(", *self._operands(value, inner), f"{indent}){colon}"]
        return self.bracketed(code, indent, beside, len(lead) if value else 0)

    def bracketed(self, code: str, indent: str, beside: int = 0, start: int = 0) -> list[str]:
        """Open the first bracket from `start` on that cannot stay closed."""
        if self._fits(indent + code, beside):
            return [indent + code]
        groups = [pair for pair in _breakable(code) if pair[0] >= start]
        is_def = code.startswith(("def ", "async def "))
        stops = [opening + 1 for opening, _ in groups[1:] if not is_def]
        for (opening, closing), stop in zip(groups, [*stops, len(code)], strict=False):
            if not self._fits(indent + code[:stop], beside if stop == len(code) else 0):
                head, body = code[: opening + 1], code[opening + 1 : closing]
                return [
                    indent + head,
                    *self.body(body, indent + self._unit, head),
                    *self.bracketed(code[closing:], indent, beside),
                ]
        return [indent + code]

    def body(self, code: str, indent: str, head: str) -> list[str]:
        """The lines between a bracket, which ends `head`, and its partner."""
        outline = brackets.outermost(code)
        if re.search(r" for ", outline):
            if self._fits(indent + code):
                return [indent + code]
            at = outline.index(" async for " if " async for " in outline else " for ")
            clauses = [code[:at], *split_at(code[at + 1 :], _CLAUSES)]
            return [line for clause in clauses for line in self.bracketed(clause, indent)]
        items = split_at(code, ", ?") if "lambda" not in outline else [code]
        is_call = re.search(r'(?:(?<!\bin)(?<!\bif)\w|[])"\'])[([]\Z', head) is not None
        if items[-1] and (is_call or len(items) == 1) and self._fits(indent + code):
            return [indent + code]
        if len(items) == 1 and not head.startswith(("def ", "async def ")):
            return self._operands(code, indent)
        return [line for item in items if item for line in self._operands(f"{item},", indent)]

    def _operands(self, code: str, indent: str) -> list[str]:
        """One item, broken before its loosest operators if it must be."""
        operators = _OPERATORS.get(precedence_of(code.removesuffix(",")))
        if self._fits(indent + code):
            return [indent + code]
        parts = split_at(code, operators) if operators else _links(code) or [code]
        return [line for part in parts for line in self.bracketed(part, indent)]

    def _needs_parentheses(self, value: str, before: str, inner: str) -> bool:
        level, groups = precedence_of(value), _breakable(value)
        if level == Precedence.TUPLE:
            return False
        opens = bool(groups) and self._fits(before + value[: groups[0][0] + 1])
        if level in _OPERATORS:
            is_pair = len(split_at(value, _OPERATORS[level])) == 2
            is_last = bool(groups) and groups[-1][1] == len(value) - 1
            if is_pair and is_last and self._fits(before + value[: groups[-1][0] + 1]):
                return False
            return not (is_pair and value.startswith("(") and not self._fits(inner + value))
        return bool(_links(value)) or (not opens and self._fits(inner + value))

    def _fits(self, line: str, beside: int = 0) -> bool:
        """Whether the code may stay on one line. A comma before a bracket forbids that."""
        if len(line.expandtabs(4)) + beside > self._width:
            return False
        return not self._has_magic_commas or not (
            _MAGIC_COMMA.search(line) and _MAGIC_COMMA.search(_ONE_TUPLE.sub("", blank(line)))
        )


def _spare_commas(code: str) -> list[tuple[int, int]]:
    """The commas before closing brackets, less those that may make a tuple of one item."""
    blanked, spans = blank(code), []
    stack: list[tuple[int, int]] = []  # each open bracket, and the commas in it
    for found in re.finditer(r"[][(){},]", blanked):
        at = found.start()
        if found[0] in brackets.OPENERS:
            stack.append((at, 0))
        elif found[0] == "," and stack:
            stack[-1] = stack[-1][0], stack[-1][1] + 1
        elif stack:
            opening, commas = stack.pop()
            follows_a_value = re.search(r"[])\w]", blanked[opening - 1 : opening])
            may_be_tuple = blanked[opening] == ("[" if follows_a_value else "(") and commas == 1
            if blanked[at - 1] == "," and not may_be_tuple:
                spans.append((at - 1, at))
    return spans


def _breakable(code: str) -> list[tuple[int, int]]:
    """The outermost brackets, less those that are empty or hold one short index."""
    return [
        (opening, closing)
        for opening, closing in brackets.pairs(blank(code))
        if closing < len(code) and not re.fullmatch(r"\(|\{|\[-?\d*", code[opening:closing])
    ]
