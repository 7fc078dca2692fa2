"""Find the posts, by following each URL from the string that ends it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import libcst as cst

from migrate_responses.engine import options
from migrate_responses.engine.context import Context
from migrate_responses.engine.options import Options
from migrate_responses.engine.site import Request, Site
from migrate_responses.flow.model import ESCAPES, Argument, Call, Cell, Outside, Use, call_of
from migrate_responses.queries import doubles, testcode
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Node

PATH = "chat/completions"
_ENDS_A_URL = re.compile(rf"{PATH}/?[\"']")
_POSTS = re.compile(rb"(?:requests|httpx)\.(?:post|request|Session|Client|AsyncClient)\(")
_OPENAI_URL = re.compile(rb"https://api\.openai\.com/v1/chat/completions/?[\"']")
_SERVES = re.compile(r"@[\w.]+\.(?:post|route|api_route)\(")
_DEFINES = re.compile(r"\b(?:def|class)\b")
_IS_SOUGHT = re.compile(r" +(?:not +)?in\b")
_LIBRARIES = ("requests.", "httpx.")


@dataclass(eq=False)
class Post(Site):
    urls: list[Node] = field(default_factory=list)  # the strings that end in the path

    @property
    def method(self) -> str:
        return "create"

    @property
    def anchors(self) -> list[Node]:
        return self.urls

    @property
    def written_urls(self) -> set[str]:
        return self.context.graph.strings(self.url.cell) if self.url else set()

    @cached_property
    def requests(self) -> list[Request]:
        return [_PostRequest(self, self.use)]

    @cached_property
    def url(self) -> Argument | None:
        return self.requests[0].call.keyword("url", 1 if self.verb == "request" else 0)

    @property
    def verb(self) -> str:
        return self.context.tree.text(getattr(self.node, "func", self.node)).rpartition(".")[2]

    @cached_property
    def bodies(self) -> list[tuple[Cell, Call | None]]:
        """What is sent as JSON, each with the `json.dumps` that it goes through."""
        call = self.requests[0].call
        if given := call.keyword("json"):
            return [(given.cell, None)]
        text = call.keyword("data", 1) or call.keyword("content")
        dumps = (
            [call_of(value, "json.dumps") for value in self.context.present(text.cell)]
            if text
            else []
        )
        found = [(dump.positional[0].cell, dump) for dump in dumps if dump]
        return [*found] if len(found) == len(dumps) else []


class _PostRequest(Request):
    site: Post

    @cached_property
    def options(self) -> Options:
        spread = (Argument(cell, star="**") for cell, _ in self.site.bodies)
        return options.of_arguments(self.site.context, spread)


def discover(context: Context, paths: Iterable[str]) -> list[Post]:
    found: dict[Post, None] = {}
    for path in sorted(paths):
        data = context.project.read(path)
        may_post = PATH.encode() in data and (b"api.openai.com" in data or _POSTS.search(data))
        source = context.graph.source(path) if may_post else None
        if source is None:
            continue
        for string in _urls(context, source):
            for use in uses_of_url(context, string):
                if post := _post(context, use):
                    post.urls += [] if string in post.urls else [string]
                    found[post] = None
    return list(found)


def unfollowed(context: Context, paths: Iterable[str]) -> list[str]:
    """The files that hold OpenAI's own URL, in which no post to it was found."""
    done = {context.tree.source(url).path for post in context.posts.values() for url in post.urls}
    rest = (path for path in paths if path not in done and not testcode.is_collected(path))
    return [path for path in rest if _OPENAI_URL.search(context.project.read(path))]


def uses_of_url(context: Context, string: Node) -> list[Use]:
    """Where the string goes out of sight, be it as the end of a longer one."""
    graph, found = context.graph, []
    whole = [string]
    for node in whole:
        made = (value for value in graph.origins(node) if value.node is node)
        for use in (use for value in made for use in graph.uses(value)):
            outer = (
                context.tree.enclosing(use.node, cst.BaseExpression)
                if use.kind == "format"
                else use.node
            )
            if (
                isinstance(outer, cst.FormattedString | cst.BinaryOperation)
                and use.kind != "argument"
            ):
                whole += [outer] if outer not in whole and graph.knows(outer) else []
            elif use.kind in ESCAPES or use.kind in ("attribute", "compare", "contains"):
                found.append(use)
    return found


def _urls(context: Context, source: Source) -> Iterator[Node]:
    for found in _ENDS_A_URL.finditer(source.text):
        at = found.start()
        is_url = source.blanked[at] == '"' and source.blanked[found.end() : found.end() + 1] != '"'
        if not is_url or _is_never_posted_to(source, at, found.end()):
            continue
        if root := context.graph.load_at(source, at):
            strings = context.tree.within(root, cst.BaseString)
            spots = (context.tree.spot(s) for s in strings if context.graph.knows(s))
            yield from (s.node for s in spots if s.start <= at < s.end <= found.end() + 2)


def _is_never_posted_to(source: Source, at: int, end: int) -> bool:
    """Whether the text shows a sentence, a route that is served, or a path that is looked up.

    Such strings tend to stand in a server's largest modules, which then need not be parsed.
    """
    code = source.blanked
    line = code.rfind("\n", 0, at) + 1
    start = line + len(code[line:at].rstrip('"'))
    if _IS_SOUGHT.match(code, end):
        return True
    if " " in source.text[start:at].lstrip("\"' \n"):  # a sentence
        return True
    if source.text[start] not in "\"'" or "://" in source.text[start:at]:
        return False
    part = source.top.at(at)
    decorator = code.rfind("@", part.start, at) if part.definition else -1
    if decorator >= 0 and _SERVES.match(code, decorator):
        if not _DEFINES.search(code, part.start, at):
            return True
    is_key = code[end : end + 1] == ":" and not code[line:start].strip()
    return is_key and source.text[start + 1] == "/"


def _post(context: Context, use: Use) -> Post | None:
    callees = context.present(use.given) if use.kind == "argument" and use.given else []
    real = (each for each in callees if not doubles.is_double(context, each))
    roots = {each.root or "" for each in real if isinstance(each, Outside)} or {""}
    if use.nested or not use.given or not all(root.startswith(_LIBRARIES) for root in roots):
        return None
    if use.node not in context.posts:
        post = Post(context, next(each for each in use.given.uses if each.call), [])
        if post.verb not in ("post", "request") or not post.url or post.url.cell is not use.cell:
            return None
        context.posts[use.node] = post
        for _, dump in post.bodies:
            values = context.graph.origins(dump.result) if dump else []
            if dump and all(u.node is use.node for v in values for u in context.graph.uses(v)):
                context.posts[dump.node] = post
    known = context.posts[use.node]
    return known if isinstance(known, Post) else None
