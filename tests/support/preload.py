"""Do once, in the process of the tests, what each of its forks would repeat."""

import gc
import pkgutil
from functools import cache
from importlib import import_module
from importlib.util import find_spec

import migrate_responses
from support import endpoint
from support.program import PLUGINS

# What the SDK, its HTTP clients and pytest import only when it is first used.
ON_FIRST_USE = (
    "anyio._backends._asyncio", "encodings.idna", "encodings.utf_8_sig", "httpcore", "httpcore2",
    "openai.resources.chat", "openai.resources.embeddings", "openai.resources.responses",
    "tenacity", "truststore", "unittest.mock", *PLUGINS.values(),
)  # fmt: skip


@cache
def tool() -> None:
    import_module("libcst.native")
    for module in pkgutil.walk_packages(migrate_responses.__path__, "migrate_responses."):
        if not module.name.endswith(".__main__"):
            import_module(module.name)
    gc.freeze()  # a collection in a fork would visit, and so copy, all this memory


@cache
def sdk() -> None:
    """Make the SDK import its modules and build its models."""
    for name in ON_FIRST_USE:
        if find_spec(name.partition(".")[0]):
            import_module(name)
    client = endpoint.simulated_client(lambda note: None)
    function = {"name": "look_up"}
    for cue in ("[[preamble]]", "[[refuse]]", "[[no-tool]] [[truncate]]"):
        messages = [{"role": "user", "content": cue}]
        chat = {"messages": messages, "tools": [{"type": "function", "function": function}]}
        responses = {"input": messages, "tools": [{"type": "function", **function}]}
        for resource, request in ((client.chat.completions, chat), (client.responses, responses)):
            resource.create(model="gpt-5", **request)
            list(resource.create(model="gpt-5", stream=True, **request))
    gc.freeze()
