"""Lay a program out at random, without changing what it means."""

import ast
import itertools
import random
import re

from migrate_responses.syntax.blanking import blank, literals

COMMENT = re.compile(r"# note \d+")
_JOINT = re.compile(r"[][(){},\n]|(?<=[])])\.|(?<=\S)(?<!async) (?=(?:and|or|if|for) )")


def plain(code: str) -> str:
    """One line for each statement, and no comments."""
    return ast.unparse(ast.parse(code)) + "\n"


def shuffled(code: str, seed: str) -> str:
    """A `plain` program with other commas, line breaks, comments, quotes and indentation."""
    chance = random.Random(seed)
    unit = chance.choice(["  ", "    ", "\t"])
    text = _with_commas(code, chance, chance.choice([0, 0.5, 1]))
    text = _requoted(text) if chance.random() < 0.5 else text
    text = _broken(text, chance, unit, chance.choice([0, 0.3, 1]), chance.choice([0, 0.3, 1]))
    assert ast.dump(ast.parse(text)) == ast.dump(ast.parse(code))
    return text


def _with_commas(code: str, chance: random.Random, share: float) -> str:
    lines = code.encode().split(b"\n")
    nodes = list(ast.walk(ast.parse(code)))
    quoted = {n for outer in nodes if isinstance(outer, ast.JoinedStr) for n in ast.walk(outer)}
    ends = [(n.end_lineno, n.end_col_offset) for n in nodes if n not in quoted and _takes_comma(n)]
    for number, column in sorted(ends, reverse=True):
        if chance.random() < share:
            line = lines[number - 1]
            lines[number - 1] = line[: column - 1] + b"," + line[column - 1 :]
    return b"\n".join(lines).decode()


def _takes_comma(node: ast.AST) -> bool:
    if isinstance(node, ast.Call):
        return bool(node.args or node.keywords)
    return isinstance(node, ast.List | ast.Dict) and len(list(ast.iter_child_nodes(node))) > 1


def _requoted(code: str) -> str:
    for start, end, fields in list(literals(code)):
        inside = code[start + 1 : end - 1]
        if not fields and not re.search("['\"]", inside):
            code = f'{code[:start]}"{inside}"{code[end:]}'
    return code


def _broken(code: str, chance: random.Random, unit: str, breaks: float, notes: float) -> str:
    numbers = itertools.count()

    def line_end(level: int) -> str:
        beside, above = (f"# note {next(numbers)}" * (chance.random() < notes) for _ in range(2))
        return (
            f"{beside and '  '}{beside}\n{above and unit * level + above + chr(10)}{unit * level}"
        )

    pieces, done, level, depth = [], 0, 0, 0
    for joint in _JOINT.finditer(blank(code)):
        at = joint.start() if joint[0] in ")]}. \n" else joint.end()
        pieces.append(code[done:at])
        done, was_inside = at, depth > 0
        depth += (joint[0] in "([{") - (joint[0] in ")]}")
        spaces = re.compile(r"\n? *").match(code, at)[0]
        is_empty = code[at - 1 : at + 1] in ("()", "[]", "{}")
        if joint[0] == "\n":
            level = len(spaces) // 4
            pieces.append(line_end(level))
            done += len(spaces)
        elif (
            (depth or was_inside)
            and not is_empty
            and "\n" not in spaces
            and chance.random() < breaks
        ):
            pieces.append(line_end(level + depth))
            done += len(spaces)
    return "".join([*pieces, code[done:]])
