"""Put each call to the checks, at a bounded cost and never on the strength of a partial answer.

A graph whose searches were cut short may lack the very value that makes the code right. What it
finds is therefore asked again of a full graph, and dropped if that would take too much code.
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain

from migrate_responses.checks import (
    calls,
    guards,
    inputs,
    models,
    reads,
    replays,
    requests,
    results,
    servers,
    tool_loops,
    values,
)
from migrate_responses.engine.context import Context, remembered
from migrate_responses.engine.site import Route, Site
from migrate_responses.engine.steps import Problem, Skip, Step, Then
from migrate_responses.flow.core.budget import Budget, TooFar, TooManyQuestions
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import Finding, Place
from migrate_responses.queries.sites import SdkSite
from migrate_responses.rules.client import clients, destinations
from migrate_responses.rules.common import keep_comments, libraries
from migrate_responses.rules.http.posts import Post
from migrate_responses.sdk.needles import OPENAI_HOST, may_call_responses
from migrate_responses.settings import Settings
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

_PATIENCE = 4_000  # the effort of one question at a first look, in bytes of code
_SEARCHES = 3_000  # of other files, in all; less than the patience, so that some of that is left
_FOR_A_READER = 50_000  # the effort of finding where the results that one file reads come from
_SMALL_PROJECT = 300_000  # bytes, up to which a full graph is asked at once
_MOST_REACHED = 150_000  # bytes of code that one call may add to the full graph
_LEAST_REACHED = 10_000  # that limit halves down to this, each time that a call passes it
_TANGLED = 600_000  # the effort of a glance that is dearer to ask than a new one
_FOR_A_NOTE = 50_000  # the same, where nothing worse than a note is suspected
_OF_REQUESTS = (
    requests.check,
    values.check,
    inputs.check,
    tool_loops.check,
    replays.check,
    servers.check,
)
_OF_RESULTS = (results.check, models.check_responses)

Question = Callable[[Context], Iterator[Finding]]


class Faults:
    def __init__(self, parsed: Parsed, settings: Settings, routes: list[Route]) -> None:
        self._parsed, self._settings, self._routes = parsed, settings, routes
        self._full: Context | None = None
        self._limit = _MOST_REACHED

    def in_file(self, source: Source) -> Iterator[Finding]:
        """Those of the file's Responses calls."""
        offsets = calls.mentions(source)
        is_large = self._parsed.project.size > _SMALL_PROJECT
        glance = self._glance(_SEARCHES) if offsets and is_large else None
        for offset in offsets:
            question = partial(_of_responses, source, offset)
            yield from self._ask(question, glance, source.place(offset))
        spent = glance.graph.budget.spent if glance else 0
        del glance
        self._parsed.memory.discard(spent)

    def in_reader(self, source: Source) -> Iterator[Finding]:
        """Those in a file that reads the results of Responses calls in files not chosen."""
        for other in self._suppliers(source):
            yield from (found for found in self.in_file(other) if found.place.path == source.path)

    @cached_property
    def _unchosen(self) -> set[str]:
        """The files with Responses calls that are not under the PATHs."""
        project = self._parsed.project
        others = (path for path in project.containing(b"responses") if not project.is_chosen(path))
        return {path for path in others if may_call_responses(project.read(path))}

    def _suppliers(self, source: Source) -> list[Source]:
        offsets = [] if self._parsed.project.is_all_chosen else calls.result_reads(source)
        if not offsets or not self._unchosen:
            return []
        context = self._glance(_FOR_A_READER, _FOR_A_READER)
        starts = filter(None, (calls.expression_at(context, source, each) for each in offsets))
        makers = (context.tree.source(node) for node in reads.made_by(context, starts))
        return [maker for maker in dict.fromkeys(makers) if maker.path in self._unchosen]

    def at_site(self, site: Site) -> list[Finding]:
        """Those of a Chat Completions call."""
        if not isinstance(site, SdkSite | Post):
            return []
        place = site.context.tree.place(site.node)
        graph = site.context.graph
        is_tangled = not graph.is_complete and graph.budget.spent > _TANGLED
        first = self._glance(_SEARCHES) if is_tangled else site.context  # a new one is cheaper
        return self._ask(partial(_of_chat, site), first, place)

    def _ask(self, question: Question, first: Context | None, place: Place) -> list[Finding]:
        found: list[Finding] = []
        limit = self._limit
        try:
            suspected = list(_put(question, first)) if first else []
            if first and (first.graph.is_complete or not suspected):
                return suspected
            self._full = self._full or self._context()
            if suspected and all(each.severity == "note" for each in suspected):
                limit = min(limit, _FOR_A_NOTE)
            self._full.graph.budget.allow(limit)
            for finding in _put(question, self._full):  # those before the limit stand
                found.append(finding)
        except (TooFar, TooManyQuestions):
            pass
        except MemoryError:
            raise
        except Exception as error:  # one call's failure must spare the others
            message = f"{type(error).__name__} while checking this call: {error}"
            return [Finding("internal-error", "blocker", place, message)]
        else:
            return found
        self._discard_full(limit)
        return found

    def _discard_full(self, limit: int) -> None:
        """Calls that lead far tend to share their code, so the next ones get less."""
        if self._full:
            spent, self._full = self._full.graph.budget.spent, None
            self._parsed.memory.discard(spent)
        if limit == self._limit:
            self._limit = max(_LEAST_REACHED, limit // 2)

    def _glance(self, allowance: int, patience: int = _PATIENCE) -> Context:
        budget = Budget(allowance, patience)
        budget.is_cut = True
        return self._context(budget)

    def _context(self, budget: Budget | None = None) -> Context:
        return Context(libraries.new_graph(self._parsed, budget), self._settings, self._routes)


def _put(question: Question, context: Context) -> Iterator[Finding]:
    """Each question has the bounds of a rule that is about one call."""
    context.graph.budget.start_subject()
    context.graph.budget.start_rule()
    try:
        yield from question(context)
    finally:
        context.graph.budget.end_rule()


def _of_responses(source: Source, offset: int, context: Context) -> Iterator[Finding]:
    for call in calls.at(context, source, offset):
        is_expected = guards.expects_error(context.tree, call.use.node)
        rules = _OF_RESULTS if is_expected else (*_OF_REQUESTS, *_OF_RESULTS)
        for problem in (problem for rule in rules for problem in rule(call)):
            if not keep_comments.is_kept(context.tree, problem.node):
                yield _finding(context, servers.weighed(call, problem), call.use.node)


def _of_chat(found: Site, context: Context) -> Iterator[Finding]:
    site: Site | None = found
    if found.context is not context:
        site = found.route.find_again(context, found)
    if site is None or not _goes_to_openai(context, site):
        return
    for request in site.requests:
        if not guards.expects_error(context.tree, request.call.node):
            for problem in models.check_chat(context, request):
                yield _finding(context, problem, request.call.node)


def _goes_to_openai(context: Context, site: Site) -> bool:
    """A gateway may turn the request into one that is accepted."""
    if isinstance(site, Post):
        urls = context.graph.strings(site.url.cell) if site.url else {""}
        return all(url.startswith(f"https://{OPENAI_HOST}/") for url in urls)
    if any(each.deployment for each in destinations.destinations(context, site)):
        return False  # the deployment picks the model, whatever the call names
    steps = list(clients.client(context, site))
    further = (each for step in steps if isinstance(step, Then) for each in _run(context, step))
    every = chain(steps, further, clients.models(context, site))  # the last is the dearest
    return not any(isinstance(step, Problem | Skip) for step in every)


@remembered
def _run(context: Context, then: Then) -> list[Step]:
    return list(then.rule(context, *then.arguments))


def _finding(context: Context, problem: Problem, call: Node) -> Finding:
    tree = context.tree
    trail = () if tree.holds(call, problem.node) else (tree.place(call),)
    place = tree.place(problem.node)
    return Finding(problem.code, problem.severity, place, problem.message, problem.fix, None, trail)
