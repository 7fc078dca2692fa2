"""The fields of a fake response or tool call, for the contents of its chat counterpart."""

from dataclasses import dataclass

import libcst as cst

from migrate_responses.doubles.answers.contents import Contents
from migrate_responses.doubles.objects.assignments import NAMESPACE, Field, joined, made
from migrate_responses.engine.context import Context
from migrate_responses.rewrite.edits import CannotRewrite, Imported, Operand, Piece, Template
from migrate_responses.rules.common import helpers
from migrate_responses.rules.common.annotations import TYPES
from migrate_responses.rules.results.usage import RENAMED as RENAMED_USAGE
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

RENAMED = {
    "content": "output_text",
    "parsed": "output_parsed",
    "created": "created_at",
    "id": "call_id",
    **RENAMED_USAGE,
    **{name: name for name in ("name", "arguments", "parsed_arguments")},
}
_CONSTANTS = {"object": '"response"', "type": '"function_call"'}
_COMPLETE = {"stop", "tool_calls", "function_call"}
_READS_OUTPUT = {"tool_calls", "function_call", "refusal", "guard", "kept", "items"}
_NONE: Template = ("None",)


@dataclass(frozen=True)
class Writer:
    context: Context
    reads: frozenset[str]  # what the program reads of the result
    is_sdk: bool = False  # the object is one of the SDK's, which validates its fields

    def fields(self, contents: Contents, whole: Contents) -> list[Field]:
        """For one assignment's contents; `whole` has those of the others in its function too."""
        found: list[Field] = []
        for name, node in contents.values.items():
            if name in _CONSTANTS:
                found.append((name, (_CONSTANTS[name],)))
            elif name == "content" and (self.is_sdk or self._stands_by_calls(node, whole)):
                found += [] if self.is_sdk else [("output_text", ('""',))]
            elif name in RENAMED:
                found.append((RENAMED[name], (node,)))
        if contents.is_empty:
            return [
                *found,
                *([] if self.is_sdk else [("output_text", ('""',))]),
                ("output", ("[]",)),
            ]
        given = [self.given(contents, name) for name in ("tool_calls", "refusal")]
        resets = "tool_calls" in contents.values and not _READS_OUTPUT.isdisjoint(self.reads)
        has_items = "content" in contents.values and (self.is_sdk or "items" in self.reads)
        if any(given) or resets or has_items:
            found.append(("output", self._output(whole)))
        reason = contents.values.get("finish_reason")
        details = self.details(reason) if reason else _NONE
        if details != _NONE or (reason and "finish_reason" in self.reads and not self.is_sdk):
            found.append(("incomplete_details", details))
        return found

    def defaults(self, whole: Contents) -> list[Field]:
        """What migrated code reads of any response."""
        found: list[Field] = []
        if self.is_sdk or not _READS_OUTPUT.isdisjoint(self.reads):
            found.append(("output", self._output(whole)))
        if "status" in self.reads and not self.is_sdk:
            found.append(("status", ('"completed"',)))
        if "finish_reason" in self.reads and not self.is_sdk:
            found.append(("incomplete_details", _NONE))
        return found

    def copied(self, source: Node, has_reason: bool) -> list[Field]:
        """The same fields as another fake response has."""
        names = [RENAMED[name] for name in ("content", "parsed") if name in self.reads]
        names += [name for name, _ in self.defaults(Contents()) if has_reason or name == "output"]
        return [(name, (Operand(source), f".{name}")) for name in names]

    def given(self, contents: Contents, name: str) -> Node | None:
        node = contents.values.get(name)
        is_blank = node is None or nodes.is_none(node) or self.context.tree.text(node) == "[]"
        return None if is_blank else node

    def _stands_by_calls(self, content: Node, whole: Contents) -> bool:
        return nodes.is_none(content) and any(
            self.given(whole, n) for n in ("tool_calls", "refusal")
        )

    def _output(self, whole: Contents) -> Template:
        content, calls, refusal = (
            self.given(whole, n) for n in ("content", "tool_calls", "refusal")
        )
        may_lack_calls = calls is None or self.context.may_be_absent(calls)
        is_read = "items" in self.reads or "guard" in self.reads
        parts = [self._part("refusal", refusal)] if refusal else []
        if content and (self.is_sdk or "items" in self.reads):
            parts.insert(
                0, self._part("output_text", content if self.is_sdk else self.twice(content))
            )
        said = whole.values.get("content")
        if self.is_sdk and "exact" in self.reads and not (calls or refusal):
            if said is None or self.context.may_be_absent(said):
                parts = [self._text_or_refusal(content)]
        if not parts and not (is_read and may_lack_calls):
            return ("[]",) if calls is None else (calls, *[" or []"] * may_lack_calls)
        message = self._message(parts)
        if calls and not self.is_sdk and not refusal:
            return (Operand(calls), " or [", *message, "]") if may_lack_calls else (calls,)
        items = [message]
        if calls:
            items.append(("*(", calls, " or [])") if may_lack_calls else ("*", Operand(calls)))
        if self.is_sdk:
            return ("[\n\t", *joined(items, ",\n\t"), ",\n]")
        return ("[", *joined(items, ", "), "]")

    def _part(self, kind: str, text: Node) -> Template:
        name = "refusal" if kind == "refusal" else "text"
        may_be_none = self.context.may_be_absent(text)
        value: Template = (text, ' or ""') if may_be_none and name == "text" else (text,)
        fields: list[Field] = [("type", (f'"{kind}"',)), (name, value)]
        maker: Piece = NAMESPACE
        if self.is_sdk:
            maker = Imported(
                TYPES, "ResponseOutputText" if name == "text" else "ResponseOutputRefusal"
            )
            fields += [("annotations", ("[]",))] * (name == "text")
        part = made(maker, fields)
        if may_be_none and name == "refusal":
            return ("*([", *part, "] if ", Operand(self.twice(text)), " else [])")
        return part

    def _text_or_refusal(self, text: Node | None) -> Template:
        """The SDK computes the text, and only a refusal makes the program take it for None."""
        fields: list[Field] = [("type", ('"refusal"',)), ("refusal", ('""',))]
        refusal = made(Imported(TYPES, "ResponseOutputRefusal"), fields)
        if text is None:
            return refusal
        said = self._part("output_text", self.twice(text))
        return (*refusal, " if ", Operand(text), " is None else ", *said)

    def _message(self, parts: list[Template]) -> Template:
        content = ("[", *joined(parts, ", "), "]")
        if not self.is_sdk:
            return made(NAMESPACE, [("type", ('"message"',)), ("content", content)])
        written = ('id="msg_test"', 'type="message"', 'status="completed"', 'role="assistant"')
        lines = "".join(f"\n\t\t{item}," for item in written)
        return (
            Imported(TYPES, "ResponseOutputMessage"),
            f"({lines}\n\t\tcontent=",
            *content,
            ",\n\t)",
        )

    def details(self, reason: Node) -> Template:
        maker = Imported(f"{TYPES}.response", "IncompleteDetails") if self.is_sdk else NAMESPACE
        texts = self.context.graph.strings(reason) - _COMPLETE
        cases = {
            old: made(maker, [("reason", (f'"{new}"',))])
            for old, new in helpers.CUT_SHORT.items()
            if old in texts or not texts <= helpers.CUT_SHORT.keys()
        }
        if not cases or nodes.is_literal(reason):
            return cases.get(nodes.string(reason) or "", _NONE)
        if len(cases) == 1:
            old, details = cases.popitem()
            return (*details, " if ", Operand(reason), f' == "{old}" else None')
        table = joined([(f'"{old}": ', *details) for old, details in cases.items()], ",\n\t")
        return ("{\n\t", *table, ",\n}.get(", reason, ")")

    def _is_pure(self, node: Node) -> bool:
        return not any(self.context.tree.within(node, cst.Call, cst.NamedExpr, cst.Await))

    def twice(self, node: Node) -> Node:
        if not self._is_pure(node):
            raise CannotRewrite(node, "this would have to be computed twice")
        return node
