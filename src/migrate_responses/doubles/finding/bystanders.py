"""Other code that a double serves, which stays on chat and would be left without it."""

import sys

from migrate_responses.doubles.finding import scopes
from migrate_responses.doubles.finding.loading import Loaded
from migrate_responses.doubles.model import CHANGING_THE_METHOD, Double, Obstacle
from migrate_responses.doubles.objects import members
from migrate_responses.engine.context import Context, remembered, remembered_for_the_project
from migrate_responses.flow.core.walk import reach
from migrate_responses.flow.model import Use, Value
from migrate_responses.queries import testcode, unseen
from migrate_responses.sdk import packages, providers
from migrate_responses.syntax import imports

# Packages that make Chat Completions requests through the OpenAI SDK, with clients of their own.
_FRAMEWORKS = frozenset(
    {
        "agent_framework", "agents", "agno", "aisuite", "autogen", "autogen_ext", "browser_use",
        "camel", "crewai", "deepeval", "dspy", "ell", "griptape", "guardrails", "guidance",
        "haystack", "instructor", "langchain", "langchain_community", "langchain_openai",
        "langgraph", "langroid", "litellm", "llama_index", "magentic", "marvin", "mem0",
        "mirascope", "outlines", "pandasai", "phi", "pydantic_ai", "ragas", "semantic_kernel",
        "smolagents", "strands", "swarm", "atomic_agents", "autoevals", "chatlas", "cognee",
        "controlflow", "embedchain", "giskard", "gpt_researcher", "graphiti_core", "inspect_ai",
        "kani", "lightrag", "livekit", "nemoguardrails", "paperqa", "pipecat",
        "scrapegraphai", "semantic_router", "trulens", "txtai", "vanna",
    }
)  # fmt: skip
_MAKE_NO_REQUESTS = ("text_splitter", "document_loaders", "prompts", "embeddings", "vectorstores")
_ONLY_HOLD_A_CLIENT = ("", "openai", "pytest", "pytest_mock", "mock", "fastapi", "loguru")
_STORED_COMPLETIONS = ("retrieve", "list", "update", "delete", "messages")


def obstacle(context: Context, loaded: Loaded, double: Double) -> Obstacle | None:
    """Why the double has to go on standing for chat, if it has to."""
    served = _stored_completions(context, double) or _library_with_client(context, loaded, double)
    if not served and _is_global(loaded, double):
        served = _framework_in_scope(context, double)
    if not served and double.target and (unknown := _unknown_library(context, double)):
        message = f"this may also serve {unknown}, whose own requests would then be sent"
        return Obstacle(double.node, message, CHANGING_THE_METHOD)
    message = f"this also serves {served}, which stays on Chat Completions"
    return Obstacle(double.node, message, CHANGING_THE_METHOD) if served else None


def _stored_completions(context: Context, double: Double) -> str | None:
    holders = [double.client] if double.client else []
    for resource in members.below(context, holders, "chat", "completions"):
        for name in members.names(context, resource):
            if name in _STORED_COMPLETIONS:
                return f"`chat.completions.{name}`"
    return None


def _library_with_client(context: Context, loaded: Loaded, double: Double) -> str | None:
    holders = double.shadowed
    if double.client and not double.mention:
        holders = [double.client, loaded.represented_by.get(double.client, double.client)]
    return next(filter(None, (_library_given(context, each) for each in holders)), None)


@remembered
def _library_given(context: Context, client: Value) -> str | None:
    """An installed function or class that the client is handed to."""
    uses = [] if getattr(client, "path", None) else context.graph.uses(client)
    roots = (root for use in uses for root in _libraries(context, use))
    return next((f"`{root}`" for root in roots), None)


def _libraries(context: Context, use: Use) -> list[str]:
    found = []
    for root in sorted(unseen.callee_roots(context, use)):
        package = root.partition(".")[0]
        is_harmless = package in sys.stdlib_module_names or package in _ONLY_HOLD_A_CLIENT
        is_installed = "." in root and not is_harmless and root not in providers.TRACING_WRAPPERS
        if is_installed and not use.nested:
            found.append(root)
    return found


def _is_global(loaded: Loaded, double: Double) -> bool:
    """Whether it replaces a part of `openai` itself, and so holds for every library too."""
    is_module = any(getattr(value, "path", None) for value in double.shadowed)
    return double.target is not None or is_module or double.client in loaded.inside_the_sdk


def _framework_in_scope(context: Context, double: Double) -> str | None:
    """A framework that the double's tests import, directly or not."""
    users = _files_with_a_framework(context)
    regions = (r for node in double.made for r in scopes.of(context, node)) if users else ()
    for region in regions:
        if region.path in users:
            return users[region.path]
        if not region.path.endswith(".py"):
            below = (name for path, name in users.items() if path.startswith(region.path))
            if name := next(below, None):
                return name
    return None


def _unknown_library(context: Context, double: Double) -> str | None:
    """A package that may make a client of its own, under a patch that several tests share."""
    regions = [region for node in double.made for region in scopes.of(context, node)]
    if sum(region.is_test for region in regions) == 1 and all(r.function for r in regions):
        return None
    tests = testcode.test_files(context)
    paths = sorted({path for r in regions for path in tests if path.startswith(r.path)})
    project, resolver = context.project, context.graph.imports

    def imported(path: str) -> list[str]:
        found = (t for each in imports.in_file(project, path) for t in resolver.targets(path, each))
        return [target for target in found if target in project.sources]

    for path in reach(paths, imported):
        for each in imports.in_file(project, path):
            if each.package and not _is_known(each.package) and not resolver.targets(path, each):
                return f"`{each.package}` in {path}"
    return None


def _is_known(package: str) -> bool:
    """Whether the package is known to make no chat request by itself, or is judged above."""
    lists = (sys.stdlib_module_names, packages.WITHOUT_A_CLIENT, _FRAMEWORKS)
    return package.startswith("pytest") or any(package in each for each in lists)


@remembered_for_the_project
def _files_with_a_framework(context: Context) -> dict[str, str]:
    """The files that import one, directly or not, each with its name and where that happens."""
    project, resolver = context.project, context.graph.imports
    found: dict[str, str] = {}

    def importers(path: str) -> list[str]:
        return [importer for importer, _ in resolver.importers(path) if importer not in found]

    for package in sorted(_FRAMEWORKS):
        for path, each in imports.naming(project, package):
            is_idle = any(part in _MAKE_NO_REQUESTS for part in each.dotted.split("."))
            is_used = each.package == package and not is_idle and path not in found
            if is_used and not resolver.targets(path, each):
                found |= dict.fromkeys(reach([path], importers), f"`{package}` in {path}")
    for path, name in list(found.items()):  # a conftest's fixtures serve every test below it
        if path.endswith("conftest.py"):
            folder = path.removesuffix("conftest.py")
            found |= {p: name for p in project.sources if p.startswith(folder) and p not in found}
    return found
