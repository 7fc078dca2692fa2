"""What rules ask about test doubles. The package `doubles` finds and rewrites them."""

import sys
from dataclasses import dataclass, field

from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Site
from migrate_responses.engine.steps import Problem
from migrate_responses.flow.libraries import mocks
from migrate_responses.flow.model import Computed, Constant, Outside, Use, Value
from migrate_responses.queries import testcode
from migrate_responses.syntax.tree import Node

STALE_TESTS = "--allow stale-tests"
SDK_TYPES = "openai.types."
_EXPECTED_CALLS = tuple(f"{module}.call" for module in mocks.MODULES)


def is_double(context: Context, value: Value) -> bool:
    """Whether a value that reaches a call or a reader is a test's mock, fake or canned reply."""
    if isinstance(value, mocks.Mock):
        return True
    if isinstance(value, Outside):
        root = value.root or ""
        if not root.startswith(SDK_TYPES) and root.partition(".")[0] not in sys.stdlib_module_names:
            return False
    return not isinstance(value, Constant | Computed) and testcode.holds(context, value.node)


def receives(context: Context, use: Use) -> bool:
    """Whether a value goes out of sight only into a test's description of an expected call."""
    if use.kind != "argument" or use.given is None or not testcode.holds(context, use.node):
        return False
    callees = context.present(use.given)
    return any(
        isinstance(callee, mocks.Mock) or getattr(callee, "path", None) in _EXPECTED_CALLS
        for callee in callees
    )


def stale(node: Node, message: str) -> Problem:
    """The problem of a double that cannot be mended."""
    return Problem("test-double", node, message, STALE_TESTS, final=True)


@dataclass
class Faked:
    """What the survey of the tests found. It is filled in before any rule runs."""

    sites: set[Site] = field(default_factory=set)  # a double covers or answers these
    inspected: set[Site] = field(default_factory=set)  # and a test reads these ones' arguments


@remembered
def faked(context: Context) -> Faked:
    return Faked()


def is_faked(context: Context, site: Site) -> bool:
    """Whether a test replaces the call, or hands its own reply to the code that reads it."""
    return site in faked(context).sites


def sees_arguments(context: Context, site: Site) -> bool:
    """Whether a test looks at the arguments of the call."""
    return site in faked(context).inspected
