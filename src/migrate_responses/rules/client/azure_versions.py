"""Whether a client asks for a version of Azure's API that has Responses."""

import re
from collections.abc import Iterator

from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Option, of_dict, restring
from migrate_responses.engine.steps import Problem, Step, Steps, Untied
from migrate_responses.flow.model import GAP, Constant, Container
from migrate_responses.queries import deployed, environment, settings_files, testcode
from migrate_responses.queries.signs import Sign
from migrate_responses.rewrite.edits import CannotRewrite
from migrate_responses.rules.client.hosts import CUSTOM, Version
from migrate_responses.sdk.providers import FIRST_AZURE_VERSION
from migrate_responses.syntax.tree import Node

_FLAG = "--allow azure-version"
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:-preview)?")


def judge(context: Context, client: Node, given: list[Option]) -> tuple[Version, list[Step]]:
    """The version that these options come to, and what migrating on it takes."""
    steps: list[Step] = []
    is_unset = not given or any(context.may_be_absent(option.cell) for option in given)
    is_configured = is_unset or any(GAP in "".join(deployed.strings(context, o)) for o in given)
    node = given[0].node if given else client
    if is_configured:
        message = "the Azure API version is set by configuration, and Responses needs 2025-03-01"
        steps.append(Problem("custom-endpoint", node, message, CUSTOM))
    suggested = [sign for option in given for sign in deployed.suggested(context, option)]
    suggested += environment.settings(context, "OPENAI_API_VERSION", client) if is_unset else []
    steps += _in_settings(node, suggested)
    steps += (step for option in given for step in _in_code(context, option))
    return "configured" if is_configured else "old" if steps else "good", steps


def in_query(context: Context, queries: list[Option]) -> list[Option]:
    """The `api-version` keys of query parameters."""
    values = (value for option in queries for value in context.present(option.cell))
    dicts = (of_dict(context, value) for value in values if isinstance(value, Container))
    return [option for fields in dicts for option in fields["api-version"]]


def _old(text: str) -> str | None:
    date = _DATE.match(text)
    return date[0] if date and date[0] < FIRST_AZURE_VERSION[:10] else None


def _in_settings(node: Node, suggested: list[Sign]) -> Iterator[Problem]:
    for sign in suggested:
        if version := _old(sign.text):
            message = f"{sign.where} suggests Azure API version {version}, older than Responses"
            fix = f"Set {sign.name} to {FIRST_AZURE_VERSION} or later, there and where you deploy."
            yield Problem("azure-version", node, message, _FLAG, fix)


def _in_code(context: Context, option: Option) -> Steps:
    """A newer version serves chat too, so the calls that share it need not all migrate."""
    for value in deployed.leaves(context, option):
        version = _old(str(value.value)) if isinstance(value, Constant) else None
        if version is None or value.node is None:
            continue
        message = f"Azure API version {version} is older than Responses"
        if others := _repeats(context, value.node, version):
            message += f"; it also stands in {', '.join(others[:5])}, which may need to follow"
        if testcode.holds(context, value.node):
            fix = f"Raise it to {FIRST_AZURE_VERSION} by hand: a test's inputs are not edited."
            yield Problem("azure-version", value.node, message, fix=fix)
            continue
        yield Problem("azure-version", value.node, message, _FLAG)
        try:
            yield Untied(restring(value.node, FIRST_AZURE_VERSION))
        except CannotRewrite as error:
            yield Problem("cannot-rewrite", error.node, str(error))


def _repeats(context: Context, node: Node, version: str) -> list[str]:
    """The other sources and settings that hold the version."""
    paths = [
        *settings_files.holding(context, version),
        *context.project.containing(version.encode()),
    ]
    return [path for path in paths if path != context.tree.source(node).path]
