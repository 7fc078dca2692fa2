"""The bytes that make a file worth opening.

Each scan of a large tree costs about 15 ms, so most needles first ask one of two questions that
they share. A pattern starts with a literal, which the engine finds fast, and looks behind that for
the rest. In a notebook, a backslash precedes each double quote.
"""

import re
from functools import lru_cache

CHAT = b".completions"
OPENAI_HOST = "api.openai.com"

_GAP = rb"""(?:\s|\\[\r\n]|(?:\\\\)?\\n",\s*")*+"""  # between tokens, in a notebook too
_CHAT = re.compile(
    rb"ompletions(?:(?<=\.completions)\b"
    rb"|(?<=[\s\"]completions)" + _GAP + rb"\." + _GAP + rb"(?:create|parse|stream|with_)"
    rb"""|(?P<quoted>(?<=["']completions)\\?["']\s*[,)]))"""
)
_CHAT_URL = re.compile(rb"chat/completions/?[\"'?\\]")
_OLD_COMPLETIONS = re.compile(rb"Completion\.a?create\b")
_ASSISTANTS = re.compile(rb"\.beta\s*\.(?:assistants|threads)\b")
# The packages in the inventory, each with what a file must hold beside the name.
_FRAMEWORKS = (
    (b"instructor", re.compile(rb"(?:import|from) instructor\b|, instructor\b")),
    (b"llama_index", re.compile(rb"OpenAI")),
    (b"semantic_kernel", re.compile(rb"ChatCompletion")),
    (b"autogen", re.compile(rb"autogen(?!erat)")),
    (b"crewai", re.compile(rb"Agent|LLM")),
    (b"litellm", re.compile(rb"Router\b")),  # apart, as alternatives are slow to find
    (b"litellm", re.compile(rb"batch_completion")),
    (b"litellm", re.compile(rb"LitellmModel")),
    (b"langchain", re.compile(rb"ChatLiteLLM|Middleware")),
)
_LIBRARY = rb"(?:agents|autogen|crewai|instructor|lang|litellm|llama_index|pydantic_ai|semantic_)"
_IMPORTS = (
    re.compile(rb"from[ \t]++" + _LIBRARY),
    re.compile(rb"import[ \t]++(?:[\w.]++(?: as \w++)?, *+)*?" + _LIBRARY),
)
_OLD_CHAT = re.compile(
    rb"ChatCompletion(?:(?<=openai\.ChatCompletion)\b|"
    + _GAP
    + rb"\."
    + _GAP
    + rb"a?create\b| as )"
)
_LITELLM = re.compile(rb"completion(?:_with_retries)?\b")
_RESPONSES = re.compile(
    rb"ponses(?:(?<=\bresponses)\s*\.\s*(?:create|parse|stream|with_\w+_response)\b"
    rb"|(?P<url>(?<=/responses)/?[\"'\\]))"
)
RESULT_READS = (
    re.compile(
        rb"""\[0\](?:(?<=choices\[0\])|(?<=choices["']\]\[0\])"""
        rb"""|(?<=output\[0\])|(?<=output["']\]\[0\]))"""
    ),
    re.compile(rb"_tokens(?:(?<=prompt_tokens)|(?<=completion_tokens))"),
    re.compile(rb"""output_text["']"""),
    re.compile(rb"\.(?:delta|tool_calls|function\.(?:name|arguments))\b"),
)


def may_call_chat(data: bytes) -> bool:
    return _says_completion(data) and (
        _found(_CHAT, data, b"getattr(")
        or (b"Completions" in data and b"openai" in data and b"resources" in data)
    )


def may_post(data: bytes) -> bool:
    return _says_completion(data) and _CHAT_URL.search(data) is not None


def may_use_the_old_sdk(data: bytes) -> bool:
    return _says_completion(data) and _OLD_CHAT.search(data) is not None and b"openai" in data


def may_use_langchain(data: bytes) -> bool:
    if b"langgraph" in data and b"create_react_agent" in data:
        return True
    words = (b"ChatOpenAI", b"init_chat_model", b"create_agent")
    return b"langchain" in data and any(word in data for word in words)


def may_use_a_switch(data: bytes) -> bool:
    return may_use_litellm(data) or may_use_pydantic_ai(data) or may_use_agents_on_chat(data)


def may_use_litellm(data: bytes) -> bool:
    return _says_completion(data) and b"litellm" in data and _LITELLM.search(data) is not None


def may_use_pydantic_ai(data: bytes) -> bool:
    return _imports_a_library(data) and b"pydantic_ai" in data


def may_use_agents_on_chat(data: bytes) -> bool:
    words = (b"ChatCompletionsModel", b"set_default_openai_api", b"use_responses")
    return _imports_a_library(data) and b"agents" in data and any(word in data for word in words)


def may_need_checks(data: bytes) -> bool:
    return (
        (_says_completion(data) and _OLD_COMPLETIONS.search(data) is not None)
        or may_call_responses(data)
        or _ASSISTANTS.search(data) is not None
        or (_imports_a_library(data) and any(n in data and p.search(data) for n, p in _FRAMEWORKS))
    )


def may_call_responses(data: bytes) -> bool:
    return _found(_RESPONSES, data, OPENAI_HOST.encode())


def may_read_a_result(data: bytes) -> bool:
    """Too costly for every file of a tree: it is for files that are named one by one."""
    return any(pattern.search(data) for pattern in RESULT_READS)


@lru_cache(maxsize=1)
def _says_completion(data: bytes) -> bool:
    return b"ompletion" in data


@lru_cache(maxsize=1)
def _imports_a_library(data: bytes) -> bool:
    return any(pattern.search(data) for pattern in _IMPORTS)


def _found(pattern: re.Pattern[bytes], data: bytes, witness: bytes) -> bool:
    """A match of the pattern's named group counts only in a file that holds the witness."""
    first = pattern.search(data)
    if first is None:
        return False
    return witness in data or any(not m.lastgroup for m in pattern.finditer(data, first.start()))
