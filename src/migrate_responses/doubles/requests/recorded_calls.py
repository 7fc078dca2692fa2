"""A test's checks of the calls that a mock has recorded."""

from collections.abc import Callable
from typing import NamedTuple

from migrate_responses.doubles.model import Sites
from migrate_responses.doubles.objects import members
from migrate_responses.doubles.requests import checks, expected_calls, recorded_keywords
from migrate_responses.engine.context import Context
from migrate_responses.engine.steps import Steps
from migrate_responses.flow.libraries.mocks import (
    EXPECTS,
    EXPECTS_ALL,
    RECORDS_ALL,
    RECORDS_ONE,
    Mock,
)
from migrate_responses.flow.model import Cell, Outside, Use
from migrate_responses.rewrite.edits import CannotRewrite


class Form(NamedTuple):
    """The rules for one form of call: the SDK's method, or an HTTP post."""

    recorded: Callable[[Context, Cell, Sites], Steps]  # for the dict of a call's keywords
    expected: Callable[[Context, Use, Sites], Steps]  # for a call that a test spells out


SDK = Form(recorded_keywords.in_cell, expected_calls.call)


def of_mock(context: Context, mock: Mock, sites: Sites, form: Form = SDK) -> Steps:
    for use in members.uses(context, mock):
        if use.kind != "attribute" or use.result is None:
            continue
        if use.key in (*RECORDS_ONE, *RECORDS_ALL):
            yield from _calls(context, use.result, use.key in RECORDS_ALL, sites, form)
        elif use.key in (*EXPECTS, *EXPECTS_ALL):
            for each in checks.uses(context, use.result):
                if each.call is None or each.kind != "call":
                    raise CannotRewrite(each.node, "this assertion is not made in place")
                if use.key in EXPECTS:
                    yield from form.expected(context, each, sites)
                else:
                    yield from _expected(context, each.call.arguments[0].cell, sites, form)


def _calls(context: Context, cell: Cell, is_list: bool, sites: Sites, form: Form) -> Steps:
    for use in checks.uses(context, cell):
        if is_list and use.kind in checks.ELEMENTS and use.result:
            yield from _calls(context, use.result, use.kind == "slice", sites, form)
        elif use.key in ("kwargs", 1, 2, -1) and use.result:
            yield from form.recorded(context, use.result, sites)
        elif other := checks.compared_with(context, use):
            yield from _expected(context, context.graph.cell(other), sites, form)
        elif use.key in ("args", 0) or use.kind == "length" or checks.is_idle(use):
            continue
        elif not recorded_keywords.is_searched_as_text(context, use):
            raise CannotRewrite(use.node, "the test uses the recorded call as a whole")


def _expected(context: Context, cell: Cell, sites: Sites, form: Form) -> Steps:
    for each, at in context.elements(cell):
        is_call = isinstance(each, Outside) and (each.root or "").endswith(".call")
        made = each.use if isinstance(each, Outside) and is_call else None
        if made is None or made.call is None:
            raise CannotRewrite(each.node or at.node or sites[0].node, "this is not a plain `call`")
        yield from form.expected(context, made, sites)
