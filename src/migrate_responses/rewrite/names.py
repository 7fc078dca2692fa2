"""The imports and private helpers that a file's edits call for, under names that are free."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from migrate_responses.rewrite import layout
from migrate_responses.rewrite.edits import Edit, Helper, Imported
from migrate_responses.rewrite.imports import (
    Imports,
    Insertion,
    Statement,
    above_comments,
    aliases,
    module_of,
)
from migrate_responses.syntax.tree import Node

_REFERENCE = re.compile(r"\$\{([\w.]+)(\??)\}")


def mentions(text: str, name: str) -> int:
    """How often the name stands as a variable, or within a string or comment."""
    return len(re.findall(rf"{name}(?<![\w.]{name})(?!\w)", text))


class Names:
    def __init__(self, imports: Imports) -> None:
        self.imports = imports
        self.tree, self.source = imports.tree, imports.source
        self._first_use = len(self.source.text)
        self._new: dict[tuple[str, Statement | None], dict[str, str]] = defaultdict(dict)
        self._helpers: dict[str, tuple[Helper, Node]] = {}
        self._helper_names: dict[str, str] = {}

    def __call__(self, piece: Imported | Helper, at: Node) -> str:
        statement = [at, *self.tree.ancestors(at)][-2]
        self._first_use = min(self._first_use, self.tree.spot(statement).start)
        if isinstance(piece, Imported):
            return self._imported(piece, at)
        known, first = self._helpers.get(piece.name, (piece, statement))
        for needed in piece.needs:
            self(needed, at)
        needs = tuple(dict.fromkeys(known.needs + piece.needs))
        merged = replace(known, features=known.features | piece.features, needs=needs)
        first = min(first, statement, key=lambda node: self.tree.spot(node).start)
        self._helpers[piece.name] = merged, first
        return self._helper_names.setdefault(piece.name, piece.name)

    def additions(self) -> Iterator[Edit | Insertion]:
        """The helpers and imports asked for so far. After this, names are final."""
        definitions: dict[int, list[str]] = defaultdict(list)
        for name, (helper, first) in list(self._helpers.items()):
            code = self._definition(helper, first)
            if code not in self.source.text:
                self._helper_names[name] = self._free(name)
                code = code.replace(f" {name}", f" {self._helper_names[name]}", 1)
                definitions[above_comments(self.tree, first)].append(code)
        lines: dict[int, list[str]] = defaultdict(list)
        for (module, beside), local in sorted(self._new.items(), key=lambda item: item[0][0]):
            names = [
                name if name == alias else f"{name} as {alias}" for name, alias in local.items()
            ]
            if beside:
                yield self.imports.add_beside(module, names, beside)
                continue
            for addition in self.imports.add(module, names, self._first_use):
                if isinstance(addition, tuple):
                    lines[addition[0]].append(addition[1])
                else:
                    yield addition
        for offset, added in lines.items():
            yield offset, _joined(added)
        for offset, codes in definitions.items():
            before = self.source.text[max(offset - 3, 0) : offset]
            blanks = len(before) - len(before.rstrip("\n")) - 1
            opens = not offset or self.source.opens_cell(offset)
            space = "" if opens and offset not in lines else "\n" * (2 - max(blanks, 0))
            yield offset, space + "".join(f"{code}\n\n" for code in codes)

    def _free(self, name: str, prefix: str = "") -> str:
        candidates = (name, f"{prefix}{name}", *(f"{name}_{n}" for n in range(2, 100)))
        code = self.source.blanked
        return next(each for each in candidates if not mentions(code, each))

    def _imported(self, piece: Imported, at: Node) -> str:
        wanted = f"{piece.module}.{piece.name}"
        old = self.imports.binding(piece.replaces) if piece.replaces else []
        beside = next((s for s in old if s not in self.imports.top), None)
        for statement in self.imports.before(self._first_use):
            for _, local, dotted in aliases(statement):
                if dotted in (wanted, piece.module) and len(self.imports.binding(local)) == 1:
                    return local if dotted == wanted else f"{local}.{piece.name}"
        new = self._new[piece.module, beside]
        prefix = "OpenAI" if piece.name[0].isupper() else "responses_"
        return new.setdefault(piece.name, self._free(piece.name, prefix))

    def _is_optional(self, module: str) -> bool:
        """Whether the file imports this package only conditionally, as it may be missing."""
        package = module.partition(".")[0]
        if any(module_of(s).partition(".")[0] == package for s in self.imports.top):
            return False
        return bool(re.search(rf"\n[ \t]+(from|import) {package}\b", self.source.blanked))

    def _definition(self, helper: Helper, at: Node) -> str:
        modern = re.search(r"\| None\b|import annotations", self.source.blanked)

        def resolve(found: re.Match[str]) -> str:
            module, _, name = found[1].rpartition(".")
            line = code[code.rfind("\n", 0, found.start()) + 1 : found.start()]
            if module and module.startswith("openai") and self._is_optional(module):
                if line.lstrip().startswith("raise "):
                    late.add(f"from {module} import {name}")
                    return name
                return self._imported(Imported("typing", "Any"), at)
            name = self._imported(Imported(module, name), at) if module else name
            name = self._helper_names.get(name, name)
            if found[2] and not modern:
                return f"{self._imported(Imported('typing', 'Optional'), at)}[{name}]"
            return f"{name} | None" if found[2] else name

        late: set[str] = set()
        code = helper.source(helper.features)
        if self._is_optional("openai"):
            code = re.sub(r"(\$\{openai[\w.]+\})\[\$\{[\w.]+\}\]", r"\1", code)
        header, _, body = _REFERENCE.sub(resolve, code).partition(":\n")
        code = f"{header}:\n" + "".join(f"    {line}\n\n" for line in sorted(late)) + body
        unit = layout.indent_unit(self.source)
        code = re.sub(r"(?m)^(    )+", lambda found: unit * (len(found[0]) // 4), code)
        return re.sub(r'(?<!")"(?!")', layout.usual_quote(self.source), code)


def _joined(lines: list[str]) -> str:
    """New import lines at one place share the blank lines that set their section apart."""
    groups: dict[tuple[bool, bool], list[str]] = defaultdict(list)
    for line in lines:
        groups[line.startswith("\n"), line.endswith("\n\n")].append(line.strip("\n"))
    return "".join(
        "\n" * before + "\n".join(group) + "\n" * (1 + after)
        for (before, after), group in sorted(groups.items(), key=lambda g: (g[0][0], not g[0][1]))
    )
