"""A canned completion becomes a response, a chunk an event, and a tool call an output item."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import libcst as cst

from migrate_responses.doubles.answers import contents, events, field_access, sdk_types
from migrate_responses.doubles.answers.contents import Contents
from migrate_responses.doubles.answers.response_fields import Writer
from migrate_responses.doubles.objects import assignments, members
from migrate_responses.doubles.objects.assignments import NAMESPACE, Assignment, Field
from migrate_responses.doubles.objects.nesting import Opener, Term
from migrate_responses.engine.context import Context
from migrate_responses.flow.libraries.mocks import Mock
from migrate_responses.flow.model import Instance, Value
from migrate_responses.queries.kinds import Kind
from migrate_responses.rewrite.edits import CannotRewrite, Edit, Operand, Replace
from migrate_responses.rules.common import annotations
from migrate_responses.syntax import nodes
from migrate_responses.syntax.tree import Node

_RESPONSES = ("result", "choice", "message")  # the kinds that all become a response


@dataclass
class Mended:
    edits: list[Edit]
    inner: list[tuple[Node, Kind]]  # the expressions for objects that are mended on their own


def mend(context: Context, value: Value, kind: Kind, reads: frozenset[str]) -> Mended:
    """All of the object's edits; raises CannotRewrite if any of them cannot be made."""
    built = members.sdk_call(value)
    if built and kind == "chunk" and len(built.args) == 1 and members.sdk_items(built) is None:
        if "usage" not in reads:  # the dict becomes the event's fields, wherever it is written
            data = built.args[0].value
            return Mended([Replace(built, (NAMESPACE, "(**", Operand(data), ")"))], [(data, kind)])
    writer = Writer(context, reads, built is not None)
    try:
        reply = _Reply(context, value, kind, writer)
        mended = reply.as_namespaces() if members.tuple_call(context, value) else reply.in_place()
    except CannotRewrite:
        if not isinstance(value, Instance):
            raise
        mended = _Reply(context, value, kind, writer).as_namespaces()
    spec = value.settings.get("spec") if isinstance(value, Mock) and kind != "chunk" else None
    if spec and spec.node:
        steps = annotations.renamed(context, spec.node, "result")
        mended.edits += [step for step in steps if isinstance(step, Replace)]
    return mended


def _are_distinct(each: list[Contents]) -> bool:
    """Whether no field is set twice, as it is when a test changes its reply half way."""
    names = [name for found in each for name in found.values]
    return len(names) == len(set(names))


class _Reply:
    def __init__(self, context: Context, value: Value, kind: Kind, writer: Writer) -> None:
        self.context, self.tree = context, context.tree
        self.value, self.kind, self.writer = value, kind, writer
        self.mended = Mended([], [])

    def in_place(self) -> Mended:
        context, value = self.context, self.value
        places = members.places(context, value)
        names = [name for name in contents.own_fields(self.kind) if name in places]
        found = [assignments.at(context, place, name) for name in names for place in places[name]]
        for step in field_access.chains(context, value, self.kind):
            if isinstance(step, Assignment):
                found.append(step)
            else:
                self.mended.edits.append(step)
        groups: dict[Node | None, list[Assignment]] = defaultdict(list)
        for setting in sorted(set(found), key=lambda each: self.tree.spot(each.node).start):
            groups[self.tree.enclosing(setting.node, cst.FunctionDef)].append(setting)
        home = self.tree.enclosing(value.node, cst.FunctionDef) if value.node else None
        if self.writer.is_sdk:
            sdk_types.check(context, value, found)
        for function, group in groups.items():
            self._group(group, function is home or home not in groups)
        return self.mended

    def as_namespaces(self) -> Mended:
        """A class that is given its fields as arguments gives way to a namespace at each call."""
        context, value = self.context, self.value
        for step in field_access.chains(context, value, self.kind):
            if isinstance(step, Assignment):
                raise CannotRewrite(step.node, "this reply is filled in after it is made")
            self.mended.edits.append(step)
        for call in self._constructions():
            opener, found, kept = Opener(context, call), Contents(), []
            for name, term in opener.fields(Term(call)).items():
                if name in contents.own_fields(self.kind):
                    contents.gather(opener, self.kind, name, term, found)
                else:
                    kept.append((name, (term.code,)))
            fields = [*self._fields([found], found, True, call)[0], *kept]
            self.mended.edits += [Replace(call, assignments.made(NAMESPACE, fields)), *opener.edits]
        return self.mended

    def _constructions(self) -> Iterator[Node]:
        context, value = self.context, self.value
        if not isinstance(value, Instance):
            yield from filter(None, [value.node])
            return
        for use in members.uses(context, value.of):
            if use.kind == "call":
                if not isinstance(use.node, cst.Call) or context.present(use.cell) != [value.of]:
                    raise CannotRewrite(use.node, "this may also make another object")
                yield use.node

    def _group(self, group: list[Assignment], is_first: bool) -> None:
        """The assignments in one function, which are taken to hold together."""
        context, edits, each, whole = self.context, self.mended.edits, [], Contents()
        for setting in group:
            opener = Opener(context, setting.node)
            found = contents.gather(opener, self.kind, setting.path[0], setting.term, Contents())
            if self.kind == "chunk" and not whole.values.keys().isdisjoint(found.values):
                raise CannotRewrite(setting.node, "this chunk is filled in more than once")
            whole.values.update(found.values)
            whole.delta = whole.delta or found.delta
            each.append(found)
            edits += opener.edits
        if collapsed := self._collapsed(group, each):
            edits.append(collapsed)
            return
        written = self._fields(each, whole, is_first, group[0].node)
        if self.writer.is_sdk:
            edits += sdk_types.rewrite(context, self.value, self.kind, group, written)
            return
        for setting, fields in zip(group, written, strict=True):
            edits.append(setting.become(context, fields))
            if isinstance(self.value, Mock) and isinstance(setting.node, cst.Arg):
                edits += self._with_a_name(setting.node, fields)

    def _fields(
        self, each: list[Contents], whole: Contents, is_first: bool, at: Node
    ) -> list[list[Field]]:
        """The fields that take the place of each assignment's contents."""
        writer, kind = self.writer, self.kind
        calls, usage = whole.values.get("tool_calls"), whole.values.get("usage")
        self.mended.inner += [(calls, "calls")] if calls else []
        self.mended.inner += [(usage, "usage")] if usage else []
        if kind == "chunk":
            return [*([] for _ in each[1:]), events.fields(writer, whole, at)]
        if any(found.is_empty for found in each) and "guard" not in writer.reads:
            raise CannotRewrite(at, "a reply without a choice has no equivalent")
        written = [[*self._copied(found), *writer.fields(found, whole)] for found in each]
        with_output = [fields for fields in written if any(name == "output" for name, _ in fields)]
        if _are_distinct(each):  # each `output` has all the items, so the last will do
            for fields in with_output[:-1]:
                fields[:] = [field for field in fields if field[0] != "output"]
        needed: list[Field] = [("type", ('"function_call"',))] * (kind == "call")
        if kind in _RESPONSES:
            needed = writer.defaults(whole)
            if isinstance(self.value, Mock):  # whose made-up status is as good as any
                needed = [field for field in needed if field[0] != "status"]
            has_text = isinstance(self.value, Mock) or writer.is_sdk
            if "content" in writer.reads and not has_text:
                needed.append(("output_text", ('""',)))
        given = {name for fields in written for name, _ in fields}
        missing = [field for field in needed if is_first and field[0] not in given]
        first = next((fields for fields in written if fields), written[0])
        first[:] = [*missing, *first] if kind == "call" else [*first, *missing]
        return written

    def _copied(self, found: Contents) -> list[Field]:
        if found.apart is None:
            return []
        source, kind = found.apart
        if self.writer.is_sdk or not isinstance(source, cst.Name):
            raise CannotRewrite(source, f"this {kind} is made apart from its reply")
        for value in self.context.present(source):
            home = self.tree.enclosing(value.node or source, cst.FunctionDef, cst.ClassDef)
            for place in (p for each in members.places(self.context, value).values() for p in each):
                is_later = self.tree.spot(place).start > self.tree.spot(source).start
                if (home and not self.tree.holds(home, place)) or (
                    is_later and home is self.tree.enclosing(source, cst.FunctionDef)
                ):
                    raise CannotRewrite(place, f"this {kind} is changed after it joins its reply")
        self.mended.inner.append(found.apart)
        return self.writer.copied(source, kind == "choice")

    def _collapsed(self, group: list[Assignment], each: list[Contents]) -> Edit | None:
        """A reply that only wraps a message made elsewhere is that message."""
        call, found = self.value.node, each[0]
        is_wrapper = isinstance(call, cst.Call) and list(call.args) == [s.node for s in group]
        reasons = {nodes.string(node) for node in found.values.values()}
        if (
            call
            and is_wrapper
            and len(group) == 1
            and found.apart
            and reasons <= {"stop", "tool_calls"}
        ):
            if not self.writer.is_sdk and len(members.places(self.context, self.value)) == 1:
                self.mended.inner.append(found.apart)
                return Replace(call, (found.apart[0],))
        return None

    def _with_a_name(self, argument: cst.Arg, fields: list[Field]) -> Iterator[Edit]:
        """A mock takes `name=` as its own, so a namespace has to hold that field."""
        call = self.tree.parent(argument)
        if isinstance(call, cst.Call) and any(name == "name" for name, _ in fields):
            assert isinstance(self.value, Mock)
            if self.value.settings or call is not self.value.node:
                raise CannotRewrite(call, "a mock cannot be given `name` as a keyword")
            yield Replace(call.func, (NAMESPACE,))
