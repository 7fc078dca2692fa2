"""Which LangChain a project runs on, and the floors that it can rise to.

A pin rises within 0.x or within 1.x, but never from one to the other: 1.0 removes most modules.
"""

import re
from collections.abc import Mapping
from typing import Literal

from packaging.version import Version

from migrate_responses import pins
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.steps import Floor, Problem, Steps
from migrate_responses.sdk import floors, langchain
from migrate_responses.syntax import imports
from migrate_responses.syntax.tree import Node

Era = Literal["0.x", "1.x", "either"]
_RELATIVES = re.compile(r"\b(?:langchain[-_][\w-]+|langgraph(?![-_])|langserve)\b")


def era(context: Context, node: Node) -> Era:
    return _era(context, context.tree.source(node).path)


@remembered
def _era(context: Context, path: str) -> Era:
    for package, (_, first) in langchain.FAMILY.items():
        allowed = pins.allowed(context.project, path, package)
        if _is_below(allowed, first):
            return "0.x"
        if allowed.oldest and allowed.oldest >= Version(first):
            return "1.x"
    for package, partner in langchain.PARTNERS.items():
        if _is_below(pins.allowed(context.project, path, package), partner.for_1):
            return "0.x"
    return _by_imports(context)


@remembered
def _by_imports(context: Context) -> Era:
    names = [f"{each.dotted}." for _, each in imported(context) if each.package]
    modules = {name.split(".")[1] for name in names if name.startswith("langchain.")}
    if modules - langchain.MODULES_OF_1 - {""} or any(".pydantic_v1." in name for name in names):
        return "0.x"
    return "1.x" if any(name.startswith(langchain.NAMES_OF_1) for name in names) else "either"


@remembered
def imported(context: Context) -> list[tuple[str, imports.Import]]:
    """Each import from LangChain or LangGraph, with its file."""
    project = context.project
    paths = sorted({*project.containing(b"langchain"), *project.containing(b"langgraph")})
    found = ((path, each) for path in paths for each in imports.in_file(project, path))
    return [pair for pair in found if langchain.short_name(pair[1].dotted)]


def _is_below(allowed: pins.Allowed, version: str) -> bool:
    """Whether a requirement or a lock keeps the package below this version."""
    is_locked = allowed.locked is not None and allowed.locked < Version(version)
    return is_locked or allowed.holding_below(Version(version)) is not None


def _allowed(context: Context, node: Node, package: str = langchain.PACKAGE) -> pins.Allowed:
    return pins.allowed(context.project, context.tree.source(node).path, package)


def has(context: Context, node: Node, version: str) -> bool:
    """Whether the project runs on this langchain-openai, or a later one, already."""
    oldest = _allowed(context, node).oldest
    return oldest is not None and oldest >= Version(version)


def has_text_property(context: Context, node: Node, needs_1: bool) -> bool:
    """Whether the code surely runs on LangChain 1: it does today, or a stated bound rises to it."""
    if era(context, node) == "either":
        return needs_1 and _allowed(context, node).oldest is not None
    return era(context, node) == "1.x"


def has_old_defaults(context: Context, node: Node) -> bool:
    """Whether its own pin holds langchain-openai below 0.3, or the pin of another package does."""
    firsts = {langchain.PACKAGE: langchain.NEW_DEFAULTS, "openai": langchain.SDK_FOR_NEW_DEFAULTS}
    if has(context, node, langchain.NEW_DEFAULTS):
        return False
    return _holds_any(context, node, firsts) or _is_before_0_3(context, node)


def _holds_any(context: Context, node: Node, firsts: Mapping[str, str]) -> bool:
    """Whether the project keeps one of these packages below its version."""
    return any(_is_below(_allowed(context, node, name), first) for name, first in firsts.items())


def _is_before_0_3(context: Context, node: Node) -> bool:
    if has(context, node, langchain.FOR_CORE_0_3):
        return False
    firsts = dict.fromkeys(langchain.FAMILY, "0.3") | {langchain.PACKAGE: langchain.FOR_CORE_0_3}
    firsts |= {package: partner.for_0_3 for package, partner in langchain.PARTNERS.items()}
    return _holds_any(context, node, {**firsts, "pydantic": langchain.PYDANTIC})


def is_on_the_old_sdk(context: Context, node: Node) -> bool:
    """Whether LangChain may be calling `openai.ChatCompletion`, which has no client to route."""
    firsts = {"openai": floors.FIRST_CLIENT, "langchain": langchain.FIRST_WITH_A_CLIENT}
    return _holds_any(context, node, firsts)


def floor(version: str) -> Steps:
    yield Floor(version, langchain.PACKAGE)
    yield Floor(langchain.CORE_FOR[version], langchain.CORE)


def needed(context: Context, node: Node, version: str, reason: str) -> Steps:
    """A floor within 1.x, for a project that may run on that."""
    if era(context, node) == "0.x":
        message = f"{reason} before langchain-openai {version}, and the project is on LangChain 0.x"
        fix = "Upgrade to LangChain 1, and run again."
        yield Problem("pin-conflict", node, message, fix=fix, final=True)
    else:
        yield from floor(version)


def base(context: Context, node: Node) -> Steps:
    """The floor for the switch, and for the packages that must rise to be installed beside it."""
    yield from floor(langchain.SWITCH)
    firsts = {package: first for package, (first, _) in langchain.FAMILY.items()}
    for package, first in {**firsts, "langsmith": langchain.LANGSMITH}.items():
        if _is_below(_allowed(context, node, package), first):
            yield Floor(first, package)
    if not _is_before_0_3(context, node):
        return
    for package, partner in langchain.PARTNERS.items():
        if _is_below(_allowed(context, node, package), partner.for_0_3):
            yield Floor(partner.for_0_3, package)
    if obstacle := _keeps_old_core(context, node):
        message = f"the switch needs LangChain 0.3, but {obstacle}"
        fix = "Upgrade to LangChain 0.3 or later, and run again."
        yield Problem("pin-conflict", node, message, fix=fix, final=True)


def _keeps_old_core(context: Context, node: Node) -> str | None:
    """What makes the step to langchain-core 0.3 more than a change of pins."""
    firsts = dict.fromkeys(("langchain", "langchain-community", langchain.CORE), "0.2")
    if _holds_any(context, node, {**firsts, langchain.PACKAGE: langchain.FOR_CORE_0_2}):
        return "the project is on a LangChain before 0.2, which has modules that later ones lack"
    if _is_below(_allowed(context, node, "pydantic"), langchain.PYDANTIC):
        return f"that needs pydantic {langchain.PYDANTIC}, and the project holds it lower"
    for word in (b"pydantic_v1", b"pydantic.v1"):
        for path in context.project.containing(word):
            return f"that takes no models of pydantic 1, which {path} uses"
    path = context.tree.source(node).path
    installed = pins.environment(context.project, path, langchain.PACKAGE)
    named = {name for each in installed.manifests for name in _RELATIVES.findall(each.text)}
    for package in sorted({name.replace("_", "-") for name in named} - set(langchain.FAMILY)):
        allowed = installed.allowed(package)
        if package in langchain.PARTNERS:
            if _is_below(allowed, series := langchain.PARTNERS[package].series):
                return f"that needs {package} {series} or later, which has other changes too"
        elif allowed.holding_below(Version("1000")):
            return f"{package} is pinned to a release that may need an older one"
    return None
