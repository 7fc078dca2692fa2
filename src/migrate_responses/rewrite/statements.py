"""Lay out an edited statement in the manner of the one that it replaces."""

import re
from functools import lru_cache

from migrate_responses.rewrite import brackets
from migrate_responses.rewrite.brackets import CLOSERS, OPENERS, indent_of
from migrate_responses.rewrite.comments import MARK, PRAGMA
from migrate_responses.rewrite.indentation import realign, realign_comments, shift
from migrate_responses.rewrite.precedence import Precedence, precedence_of
from migrate_responses.rewrite.style import Style
from migrate_responses.rewrite.wrapping import Wrapper, parts_of, split_at
from migrate_responses.syntax.blanking import blank, literals

_CHAINED = re.compile(r"\n([ \t]*)\.[^\W\d]")
# An annotation or subscript that a formatter opened, because the value's first line was too long.
_SPLIT_TARGET = re.compile(r"\A([\w.: ]+\[)\n *([^\n#\0]*[^\n#\0,])\n *(?=\] = )")
_TOLERANCE = 24  # columns by which a line that was too long already may grow


@lru_cache(maxsize=1024)  # most files are rendered twice
def lay_out(new: str, old: str, indent: str, beside: str, style: Style) -> str:
    """`new` and `old` start after `indent` and end before the comment `beside` them.

    A statement that reads as a formatter left it is formatted again. In any other, only the
    lines that lost their alignment or grew too long change.
    """
    if MARK.sub("", new) == old:
        return new
    wrapper, room = Wrapper(style), 0 if PRAGMA.search(beside) else len(beside.rstrip())
    is_pinned = bool(PRAGMA.search(beside)) and "\n" not in old
    flat_old, flat_new = _flat(old), _flat(new)
    if flat_old and flat_new and style.may_be_formatted and not is_pinned:
        was_chain = _CHAINED.search(old) and not _CHAINED.search(new)
        if was_chain or "\n".join(wrapper.statement(flat_old, indent, room)) == indent + old:
            return "\n".join(wrapper.statement(flat_new, indent, room))[len(indent) :]
    bare_old, bare_new = (_unparenthesised(code, indent) for code in (old, new))
    if bare_old == old or _length(indent + bare_new) <= style.width < _length(indent + bare_old):
        new = bare_new
    new = _rechained(new, old)
    joined_old, joined_new = (_SPLIT_TARGET.sub(r"\1\2", code) for code in (old, new))
    if _length(indent + joined_new) <= style.width < _length(indent + joined_old):
        new = joined_new
    marked, before = brackets.lines(indent + new), brackets.lines(indent + old)
    lines = realign([MARK.sub("", line) for line in marked], before)
    lines = list(realign_comments(lines, before))
    longest = max((_length(line) for line in before if not _is_one_atom(line)), default=0)
    limit = style.width if longest <= style.width else longest + _TOLERANCE
    result = []
    broken = [[line] for line in lines] if is_pinned else fit(lines, limit, wrapper)
    for line, (first, *others) in zip(marked, broken, strict=True):
        marks = "".join(found[0] for found in MARK.finditer(line))
        result += [indent_of(first) + marks + first[len(indent_of(first)) :], *others]
    return "\n".join(result)[len(indent) :]


def reflow(text: str, style: Style) -> str:
    """Lay out again each statement that spans lines and has no comment in it."""
    wrapper = Wrapper(style)
    result: list[str] = []
    pending: list[str] = []
    for line in brackets.lines(text):
        pending.append(line)
        code = "\n".join(pending)
        if brackets.depth_change(blank(code)) == 0:
            flat = _flat(code.lstrip()) if len(pending) > 1 else None
            result += wrapper.statement(flat, indent_of(code)) if flat else pending
            pending = []
    return "\n".join([*result, *pending])


def fit(lines: list[str], limit: int, wrapper: Wrapper) -> list[list[str]]:
    """Each line, broken if its code is past the limit and there is a tidy way."""
    blanked = [blank(line).strip() for line in lines]
    result, depth, previous = [], 0, ""
    for number, (line, outline) in enumerate(zip(lines, blanked, strict=True)):
        indent, parts = indent_of(line), [line]
        if _length(line) > limit and "\n" not in line and "\\" not in previous[-1:] + outline:
            code, comment = line[len(indent) :][: len(outline)], line[len(indent + outline) :]
            following = next(filter(None, blanked[number + 1 :]), "")
            if PRAGMA.search(comment):
                parts = [indent + code]
            elif not depth:
                parts = wrapper.statement(code, indent) if _is_whole(code) else [indent + code]
            elif previous.endswith(OPENERS) and following.startswith(CLOSERS) and _is_whole(code):
                parts = wrapper.body(code, indent, previous)
            else:
                parts = _filled(code, indent, limit, wrapper)
            parts[-1] += comment
        result.append(parts)
        depth, previous = depth + brackets.depth_change(outline), outline or previous
    return result


def _filled(code: str, indent: str, limit: int, wrapper: Wrapper) -> list[str]:
    """A line of items among others: as many to a line as fit."""
    own = re.match(r"(?:[^][(){}]|[([{]_*[])}]?)*", brackets.outermost(code))
    end = own.end() if own else 0
    first, *others = split_at(code[:end], "(?<=,) ")
    if not others:
        return wrapper.bracketed(code, indent) if end == len(code) else [indent + code]
    others[-1] += code[end:]
    lines = [indent + first]
    for item in others:
        if _length(f"{lines[-1]} {item}") > limit:
            lines.append(indent + item)
        else:
            lines[-1] += f" {item}"
    return lines


def _flat(statement: str) -> str | None:
    """The statement on one line, if that loses nothing but its layout."""
    for start, end, _ in literals(statement):
        if statement[start] == "#" or "\n" in statement[start:end]:
            return None
    if "\0" in statement or "\\\n" in statement or not _is_whole(statement):
        return None
    lead, value, colon = parts_of(statement)
    if re.match(r"\(\n", value) and (inside := _inside_parentheses(value)):
        statement = lead + inside.strip() + colon
    return re.sub(r"\n\s*", " ", re.sub(r"(?<=[([{])\n\s*|\n\s*(?=[])}]|\.[^\W\d])", "", statement))


def _unparenthesised(statement: str, indent: str) -> str:
    """Without the parentheses that hold a value on a line of its own, if it can do without."""
    lead, value, colon = parts_of(statement)
    inside = _inside_parentheses(value) or ""
    found = re.fullmatch(r"\n([ \t]*)([^#\s].*?)\n[ \t]*", inside, re.DOTALL)
    if not found or brackets.spans_lines(found[2]) or blank(found[2]).endswith(" "):
        return statement
    return lead + shift(found[2], found[1], indent) + colon


def _rechained(new: str, old: str) -> str:
    """In a chain of one method to a line, none follows a closing bracket."""
    if (chained := _CHAINED.search(blank(new))) is None:
        return new
    link = re.compile(rf"(?<=\n{chained[1]}[])])(?=\.)")
    spans = [found.span() for found in link.finditer(blank(new)) if not link.search(old)]
    return f"\n{chained[1]}".join(brackets.cut(new, spans))


def _inside_parentheses(value: str) -> str | None:
    if not re.fullmatch(r"\(_+\)", brackets.outermost(value)):
        return None
    return value[1:-1] if precedence_of(value[1:-1]) > Precedence.WALRUS else None


def _is_one_atom(line: str) -> bool:
    """Whether the line holds just a string, perhaps under a key. No formatter can shorten that."""
    return re.fullmatch(r'(?:\w+=|"+: )?\w*"+,?', blank(line).strip()) is not None


def _is_whole(code: str) -> bool:
    """Whether this is one statement, header or run of items, with all its brackets."""
    outline = re.sub(r"[([{]_*[])}]", "", brackets.outermost(code))
    is_suite = re.match(r"(?:if|elif|else|while|for|with|async|try|def)\b.*:[^=]", outline)
    return not is_suite and not re.search(r"[][(){};\n\\]", outline)


def _length(line: str) -> int:
    """Of the code, and of a multi-line string's first line."""
    return len(line[: len(blank(line).rstrip())].partition("\n")[0].expandtabs(4))
