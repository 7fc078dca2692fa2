"""Problems for a value that comes from unseen code, or goes to it."""

from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.model import Cell, Instance, Outside, Use, Value
from migrate_responses.flow.queries import paths
from migrate_responses.syntax.tree import Node

CLOSED_WORLD = "--allow closed-world"
_SERIALISERS = ("json", "pickle.", "yaml.", "orjson.", "dill.", "joblib.", "shelve.")
# Outside code that only looks at what it is given.
_READERS = (
    "print", "str", "repr", "format", "sum", "any", "all", "max", "id", "hash", "open", "json.",
    "logging.", "pprint.", "pickle.", "yaml.", "orjson.", "pandas.", "jinja2.",
    "loguru.", "structlog.", "rich.", "wandb.",
    "streamlit.", "gradio.", "chainlit.", "flask.", "quart.", "django.", "fastapi.", "starlette.",
    "requests.", "httpx.", "redis.", "pymongo.", "sqlalchemy.", "sqlite3.",
    "openai.", "tiktoken.", "anthropic.", "ollama.", "mistralai.", "cohere.", "groq.", "together.",
    "google.", "transformers.", "mem0.", "langchain.", "langchain_core.", "langchain_openai.",
)  # fmt: skip


def source(
    context: Context, value: Value, at: Cell, code: str, what: str, flag: str | None = None
) -> Iterator[Problem]:
    """Problems for a value that comes from out of sight; `what` names the thing it is used as."""
    causes = context.graph.causes(value)
    trail = paths.trail(value, at)
    for cause in causes[:3]:
        node = cause.node or at.node
        assert node is not None
        reason = cause.reason if isinstance(cause, Outside) else "unseen"
        named = context.code(node)
        if reason == "exported" and not any(map(is_hidden, causes)):
            message = f"{what} may come from {named}, which users of the package can supply"
            yield Problem("public-api", node, message, CLOSED_WORLD, trail=trail)
        elif isinstance(node, cst.Param):
            callers = (
                "nothing in the project calls" if reason == "uncalled" else "unseen code calls"
            )
            message = f"{what} may come from the parameter {named} of a function that {callers}"
            lifts = flag or (CLOSED_WORLD if not any(map(is_hidden, causes)) else None)
            yield Problem(code, node, message, lifts, trail=trail)
        else:
            message = f"{what} may come from {named}, whose value the source does not show"
            yield Problem(code, node, message, flag, trail=trail)


def is_hidden(cause: Value) -> bool:
    """Whether the value is unseen even if nothing outside the project uses its code."""
    return not isinstance(cause, Outside) or cause.reason == "unseen"


def is_only_from_other_projects(context: Context, value: Value) -> bool:
    return not any(map(is_hidden, context.graph.causes(value)))


def escape(context: Context, use: Use, code: str, what: str) -> Problem:
    """The problem of a value whose shape would change in code that is out of sight."""
    node: Node = use.node
    inside = " inside another value" if use.nested else ""
    if use.kind == "exported" or use.key == "exported":
        message = f"{what} is part of the package's public interface, through {context.code(node)}"
        return Problem("public-api", node, message, CLOSED_WORLD)
    if use.kind == "returned" and use.key == "uncalled":
        message = f"{what} is returned by {context.code(node)}, which nothing in the project calls"
        return Problem("public-api", node, message, CLOSED_WORLD)
    if use.kind == "returned":
        return Problem(
            code, node, f"{what} is returned{inside} to unseen code by {context.code(node)}"
        )
    if use.kind == "argument":
        callee = getattr(node, "func", node)
        return Problem(code, node, f"{what} is handed{inside} to {context.code(callee)}")
    if use.kind == "unmodelled" and use.key:
        return Problem(code, node, f"{what} may be used in {use.key}, which cannot be parsed")
    verb = {"format": "is shown as text", "stored": "is stored in an unseen object"}
    return Problem(
        code, node, f"{what} {verb.get(use.kind, 'is used whole')} at {context.code(node)}"
    )


def uses_of(context: Context, value: Value, unreached: frozenset[Cell] = frozenset()) -> list[Use]:
    """The value's uses, and those that hand unseen code an object with the value in a field."""
    graph, carried = context.graph, []
    for cell in graph.cells(value):
        if isinstance(cell.owner, Instance) and cell not in unreached:
            name = next(key for key, slot in cell.owner.slots.items() if slot is cell)
            leaving = [use for use in graph.uses(cell.owner) if use.kind in ("argument", "stored")]
            comes_back = bool(leaving) and _is_read_unseen(context, str(name))
            carried += _reads_of_any_error(context, cell.owner, str(name))
            carried += [use for use in leaving if comes_back or _looks_inside(context, use)]
    return [*graph.uses(value, unreached), *carried]


@remembered
def _reads_of_any_error(context: Context, owner: Instance, name: str) -> list[Use]:
    """Where a handler for a library's class, such as `Exception`, reads this field of an error."""
    graph = context.graph
    if not any(base.endswith(("Exception", "Error")) for base in graph.lineage(owner.of).outside):
        return []
    graph.search(name, rf"""[."']{name}\b""")
    return [
        replace(read, kind="unmodelled", key=None)
        for read in graph.named("attribute", name)
        if any(isinstance(v.node, cst.ExceptHandler) for v in graph.origins(read.cell))
    ]


def _is_read_unseen(context: Context, name: str) -> bool:
    """Whether the attribute is read from something that may be any object at all."""
    reads = (
        use
        for use in context.graph.named("attribute", name)
        if not context.graph.is_receiver(use.cell)
    )
    owners = (owner for use in reads for owner in context.graph.origins(use.cell))
    return any(
        isinstance(o, Outside) and not o.path and "openai" not in (o.root or "") for o in owners
    )


def _looks_inside(context: Context, use: Use) -> bool:
    is_template = bool(
        use.given and use.given.maker and use.given.maker.key in ("format", "render")
    )
    return is_template or any(root.startswith(_SERIALISERS) for root in callee_roots(context, use))


def callee_roots(context: Context, use: Use) -> set[str]:
    """The imports that the function given an argument comes from; "" for any other source."""
    values = context.present(use.given) if use.kind == "argument" and use.given else []
    return {value.root or "" for value in values if isinstance(value, Outside)} or {""}


def may_modify(context: Context, use: Use) -> bool:
    """Whether unseen code gets this very list or dict, and might add to it."""
    if use.nested or use.kind not in ("argument", "stored", "unmodelled"):
        return False
    if use.given and use.given.maker and use.given.maker.key in ("append", "insert", "extend"):
        return False
    return not all(
        any(
            root == reader or (reader[-1] == "." and root.startswith(reader)) for reader in _READERS
        )
        for root in callee_roots(context, use)
    )
