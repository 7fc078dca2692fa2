"""Mocks, patches and fakes of a call, which migrate with it."""

from migrate_responses.flow.model import Use, Value
from migrate_responses.flow.state import Model
from migrate_responses.rules.context import Context
from migrate_responses.rules.sites import Site
from migrate_responses.rules.steps import Steps

FUNCTIONS: dict[str, Model] = {}


def prepare(context: Context) -> None:
    """Put the project's doubles into the graph, before any rule asks it a question."""


def is_double(context: Context, value: Value) -> bool:
    """Whether a value that reaches a call or a reader is a test's stand-in, mended here."""
    return False


def is_test_of_a_double(context: Context, site: Site) -> bool:
    """Whether this is no request at all: only doubles reach it, in a test's own code."""
    return False


def sees_arguments(context: Context, site: Site) -> bool:
    """Whether a test looks at what the call is given, so that its messages should stay a list."""
    return False


def receives(context: Context, use: Use) -> bool:
    """Whether a value goes out of sight only into a double that is mended here."""
    return False


def doubles(context: Context, site: Site) -> Steps:
    yield from ()
