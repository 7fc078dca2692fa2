"""What the old SDK took from its surroundings, or gave to them: variables and other packages."""

import re
from collections.abc import Iterable, Iterator

import libcst as cst

from migrate_responses import pins
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option
from migrate_responses.engine.steps import Problem, Steps
from migrate_responses.queries import (
    environment,
    mentions,
    programs,
    settings_files,
    signs,
    testcode,
)
from migrate_responses.rewrite.edits import Imported
from migrate_responses.rewrite.style import Style
from migrate_responses.rules.legacy import retries, settings
from migrate_responses.rules.legacy.scope import NO_PIN, OldCall, Scope, pins_of
from migrate_responses.sdk import legacy
from migrate_responses.syntax import imports, nodes
from migrate_responses.syntax.imports import Import
from migrate_responses.syntax.tree import Node

_ENVIRON = Imported("os", "environ")
_IF_SET = ('if "OPENAI_API_BASE" in ', _ENVIRON, ":  # the SDK no longer reads it\n")
_COPY = (_ENVIRON, '["OPENAI_BASE_URL"] = ', _ENVIRON, '["OPENAI_API_BASE"]')


def base_url_of_a_deployment(context: Context, call: OldCall) -> Steps:
    """A deployment may set `OPENAI_API_BASE` though no file of the project names it."""
    given = settings.in_force(context, call.scope, "api_base", call.node)
    is_assigned = any(_takes_over(context, option, "OPENAI_API_BASE") for option in given)
    has_its_own = all(request.options["api_base"] for request in call.requests)
    if not is_assigned and not has_its_own and not testcode.holds(context, call.node):
        indent = Style(context.tree.source(call.node), lambda _: "").indent
        yield retries.below_the_imports(context, call, (*_IF_SET, indent, *_COPY))


def variables(context: Context, scope: Scope) -> Steps:
    """A base URL that is no longer read would send the key and the prompts to OpenAI."""
    for variable, setting in legacy.VARIABLES.items():
        place = next(_naming(context, variable), None)
        given = settings.assigned(context, scope)[setting] if place else []
        taking_over = [option for option in given if _takes_over(context, option, variable)]
        paths = {context.tree.source(option.node).path for option in taking_over}
        for call in scope.calls if place else ():
            is_covered = any(programs.run_together(context, path, call.path) for path in paths)
            if not is_covered and not all(each.options[setting] for each in call.requests):
                message = f"{place} names {variable}, which the current SDK does not read"
                fix = f'Assign `openai.{setting} = os.environ["{variable}"]` in the code.'
                yield Problem("old-sdk-setting", call.node, message, fix=fix, final=True)
                break


def _naming(context: Context, variable: str) -> Iterator[str]:
    yield from settings_files.holding(context, variable)
    for path in context.project.containing(variable.encode()):
        if path.endswith(".ipynb"):  # it may be in a magic
            yield path
    for node in mentions.nodes(context, variable, rf"{variable}\b", in_tests=False):
        is_code = isinstance(node, cst.Name | cst.SimpleString)
        if is_code and not environment.is_carried_over(context, node):
            yield context.tree.source(node).path


def _takes_over(context: Context, option: Option, variable: str) -> bool:
    """Whether the assignment overrides the variable, or hands its value to the SDK."""
    if testcode.holds(context, option.node):
        return False
    is_conditional = context.tree.enclosing(option.node, cst.If, cst.Try, cst.Match)
    values = context.graph.leaves(option.cell)
    return not is_conditional or any(variable in signs.variables(context, v) for v in values)


def packages(context: Context, scope: Scope) -> Steps:
    if scope.has_a_current_pin:
        return
    named: set[str | None] = set()  # one import stands for its package
    for path, each in _imports(context, scope, ("OpenAI", *legacy.CALLING_THE_SDK)):
        calls = each.package in legacy.CALLING_THE_SDK or _is_a_class_for_openai(
            context, path, each
        )
        if calls and each.package not in named:
            named.add(each.package)
            message = f"`{each.dotted}` calls the SDK itself, and may need the one before 1.0"
            fix = f"Upgrade {each.package} and the code that uses it by hand, with the SDK."
            node = _statement(context, path, each)
            yield Problem("old-sdk-feature", node, message, fix=fix, final=True)
    for package, (path, each) in undeclared(context, scope).items():
        message = f"the old SDK installed {package}, and the current one does not"
        fix = f"List {package} wherever openai is; a requirements file gains it with the new pin."
        yield Problem("sdk-pin", _statement(context, path, each), message, fix=fix, severity="note")


def _is_a_class_for_openai(context: Context, path: str, each: Import) -> bool:
    """Whether it imports such a class, or a module from which the file takes one."""
    source = context.graph.source(path) if each.package in legacy.WITH_CLASSES_FOR_OPENAI else None
    taken = rf"\b{re.escape(each.local)}\.[\w.]*OpenAI"
    return source is not None and (
        "OpenAI" in each.dotted or bool(re.search(taken, source.blanked))
    )


def undeclared(context: Context, scope: Scope) -> dict[str, tuple[str, Import]]:
    """The packages that the code may only have through the old SDK, each with an import of it."""
    found: dict[str, tuple[str, Import]] = {}
    lost = () if scope.has_a_current_pin else legacy.NO_LONGER_INSTALLED
    for path, each in _imports(context, scope, lost):
        if each.package in legacy.NO_LONGER_INSTALLED and scope.manifests != {NO_PIN}:
            if not pins.allowed(context.project, path, str(each.package)).is_named:
                found.setdefault(str(each.package), (path, each))
    return found


def _imports(context: Context, scope: Scope, words: Iterable[str]) -> Iterator[tuple[str, Import]]:
    """Those of installed packages but the SDK, in the files under the pin that hold a word."""
    project = context.project
    for path in sorted({path for word in words for path in project.containing(word.encode())}):
        if not scope.manifests.isdisjoint(pins_of(context, path)):
            for each in imports.in_file(project, path):
                is_installed = not context.graph.imports.find(path, each.module)
                if each.package not in (None, "openai") and is_installed:
                    yield path, each


def _statement(context: Context, path: str, each: Import) -> Node:
    source = context.graph.source(path)
    root = context.graph.load_at(source, each.start) if source else None
    assert root is not None
    return nodes.statement_of(context.tree, context.tree.between(root, 0, each.start + 1)[-1])
