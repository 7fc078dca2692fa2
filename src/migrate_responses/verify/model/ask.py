"""Read a request to either endpoint into one form, refusing what the API refuses.

Two requests with equal forms ask the model the same thing.
"""

from typing import Any

Json = dict[str, Any]

SHARED = {
    "model", "temperature", "top_p", "user", "metadata", "service_tier", "stream",
    "safety_identifier", "prompt_cache_key", "prompt_cache_retention",
    "prompt_cache_options", "moderation", "top_logprobs",
}  # fmt: skip
# Chat-only parameters, each with the values that change nothing.
CHAT_ONLY: dict[str, tuple[Any, ...]] = {
    "n": (1,), "stop": ([],), "seed": (), "frequency_penalty": (0,),
    "presence_penalty": (0,), "logit_bias": ({},), "modalities": (["text"],),
    "audio": (), "prediction": (), "web_search_options": (), "data_sources": (),
}  # fmt: skip
CHAT = SHARED | set(CHAT_ONLY) | {
    "messages", "max_tokens", "max_completion_tokens", "response_format", "tools",
    "tool_choice", "functions", "function_call", "parallel_tool_calls", "store",
    "reasoning_effort", "verbosity", "logprobs", "stream_options",
}  # fmt: skip
RESPONSES = SHARED | {
    "input", "instructions", "max_output_tokens", "text", "tools", "tool_choice",
    "parallel_tool_calls", "store", "reasoning", "include", "stream_options",
}  # fmt: skip
# Responses parameters that are not simulated, each with the values that change nothing.
UNUSED = {"previous_response_id": (None,), "truncation": (None, "disabled")}
NO_CONTENT = "Missing required parameter: 'content'."
ROLES = ("system", "developer", "user", "assistant")


class Refused(Exception):
    """The API answers this request with a 400."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Refused(message)


def check_keys(value: Any, where: str, required: str, optional: str = "") -> None:
    require(isinstance(value, dict), f"Invalid type for '{where}': expected an object.")
    for key in required.split():
        require(value.get(key) is not None, f"Missing required parameter: '{where}.{key}'.")
    for key in value:
        require(key in f"{required} {optional}".split(), f"Unknown parameter: '{where}.{key}'.")


def present(values: Json) -> Json:
    return {key: value for key, value in values.items() if value is not None}


def read_chat(body: Json) -> Json:
    check_keys(body, "body", "model messages", " ".join(CHAT))
    require(body["messages"], "'messages' must not be empty.")
    legacy = body.get("functions")
    tools = [{"type": "function", "function": f} for f in legacy or []] or body.get("tools") or []
    turns: list[Json] = []
    for message in body["messages"]:
        turns += _chat_turns(message, turns)
    shape = body.get("response_format") or {"type": "text"}
    ask = {key: body.get(key) for key in SHARED} | {
        "turns": turns,
        "tools": list(map(_chat_tool, tools)),
        "tool_choice": _chat_choice(body.get("tool_choice") or body.get("function_call")),
        "parallel": False if legacy else body.get("parallel_tool_calls"),
        "format": _format({"type": shape["type"]} | shape.get("json_schema", {})),
        "limit": body.get("max_completion_tokens") or body.get("max_tokens"),
        "effort": body.get("reasoning_effort"),
        "verbosity": body.get("verbosity"),
        "logprobs": bool(body.get("logprobs")),
        "store": bool(body.get("store")),
    }
    ask |= {key: body.get(key) for key, idle in CHAT_ONLY.items() if body.get(key) not in idle}
    return _finish(ask, json_hint=turns)


def read_responses(body: Json) -> Json:
    body = {key: value for key, value in body.items() if value not in UNUSED.get(key, ())}
    check_keys(body, "body", "model input", " ".join(RESPONSES))
    require(body["input"], "'input' must not be empty.")
    limit = body.get("max_output_tokens")
    require(limit is None or limit >= 16, "Invalid 'max_output_tokens': expected a value >= 16.")
    text, reasoning = body.get("text") or {}, body.get("reasoning") or {}
    check_keys(text, "text", "", "format verbosity")
    check_keys(reasoning, "reasoning", "", "effort")
    check_keys(body.get("stream_options") or {}, "stream_options", "", "include_obfuscation")
    require(text.get("format", True), "Invalid type for 'text.format': expected an object.")
    items = body["input"]
    if isinstance(items, str):
        items = [{"role": "user", "content": items}]
    require(isinstance(items, list), "Invalid type for 'input': expected a string or an array.")
    store = body.get("store") is not False
    _check_reasoning_items(items, store, body["model"])
    turns = [turn for item in items for turn in _item_turns(item)]
    _check_output_kinds(items)
    instructions = body.get("instructions")
    require(isinstance(instructions, str | None), "Invalid type for 'instructions'.")
    opening = [] if instructions is None else _message("system", [{"text": instructions}])
    ask = {key: body.get(key) for key in SHARED} | {
        "turns": opening + turns,
        "tools": [_tool(tool, "attempted") for tool in body.get("tools") or []],
        "tool_choice": _responses_choice(body.get("tool_choice")),
        "parallel": body.get("parallel_tool_calls"),
        "format": _format(text.get("format") or {"type": "text"}),
        "limit": limit,
        "effort": reasoning.get("effort"),
        "verbosity": text.get("verbosity"),
        "logprobs": "message.output_text.logprobs" in (body.get("include") or []),
        "store": store,
    }
    return _finish(ask, json_hint=turns)  # `instructions` does not count for JSON mode


def reasons(model: str) -> bool:
    return model.startswith(("gpt-5", "gpt-6", "o1", "o3", "o4"))


def text_of(turn: Json) -> str:
    return "".join(part.get("text", "") for part in turn.get("parts", []))


def _finish(ask: Json, json_hint: list[Json]) -> Json:
    if ask["format"]["type"] == "json_object":
        said = " ".join(map(text_of, json_hint)).lower()
        require("json" in said, "Input messages must contain the word 'json' to use JSON mode.")
    calls = [turn["call"] for turn in ask["turns"] if "call" in turn]
    results = [turn["result"] for turn in ask["turns"] if "result" in turn]
    require(sorted(calls) == sorted(results), "Each tool call needs exactly one tool output.")
    for turn in ask["turns"]:  # ids are opaque: compare them by position
        for key in {"call", "result"} & set(turn):
            turn[key] = calls.index(turn[key])
    ask["stream"] = bool(ask["stream"])
    ask["parallel"] = ask["parallel"] is not False if ask["tools"] else None
    return present(ask)


def _message(role: str, parts: list[Json]) -> list[Json]:
    parts = [part for part in parts if part != {"text": ""}]
    if not parts and role != "user":
        return []
    return [{"role": "system" if role == "developer" else role, "parts": parts}]


def _chat_turns(message: Json, earlier: list[Json]) -> list[Json]:
    role, content = message.get("role", ""), message.get("content")
    require(role in (*ROLES, "tool", "function"), f"Invalid value for 'role': {role!r}.")
    require(content is not None or role == "assistant", NO_CONTENT)
    parts = (
        [{"text": content}] if isinstance(content, str) else list(map(_chat_part, content or []))
    )
    if role == "tool":
        return [{"result": message["tool_call_id"], "parts": parts}]
    if role == "function":
        return _legacy_result(message["name"], parts, earlier)
    if message.get("refusal"):
        parts.append({"refusal": message["refusal"]})
    turns = _message(role, parts)
    if message.get("name") and turns:
        turns[0]["name"] = message["name"]
    calls = message.get("tool_calls") or []
    if message.get("function_call"):
        calls = [{"id": f"legacy_{len(earlier)}", "function": message["function_call"]}]
    for call in calls:
        if custom := call.get("custom"):
            turns.append({"call": call["id"], "tool": custom["name"], "input": custom["input"]})
        else:
            name, arguments = call["function"]["name"], call["function"]["arguments"]
            turns.append({"call": call["id"], "tool": name, "with": arguments})
    return turns


def _legacy_result(name: str, parts: list[Json], earlier: list[Json]) -> list[Json]:
    """Chat takes it without its call. Responses can say that only with a call of no arguments."""
    if earlier and "call" in earlier[-1]:
        return [{"result": earlier[-1]["call"], "parts": parts}]
    call = {"call": f"legacy_{len(earlier)}", "tool": name, "with": "{}"}
    return [call, {"result": call["call"], "parts": parts}]


def _chat_part(part: Json) -> Json:
    kind = part.get("type", "")
    require(kind in ("text", "image_url", "file", "input_audio", "refusal"), f"Bad part: {kind!r}.")
    if kind == "image_url":
        image = part[kind] if isinstance(part[kind], dict) else {"url": part[kind]}
        return {"image": image["url"], "detail": image.get("detail") or "auto"}
    return {kind: part[kind]}


def _item_turns(item: Any) -> list[Json]:
    require(isinstance(item, dict), "Invalid type for an input item: expected an object.")
    kind = item.get("type", "message")
    require(item.get("status", True) is not None, "Unknown parameter: 'input[].status'.")
    if kind == "reasoning":
        check_keys(item, "input[]", "type id summary", "encrypted_content content status")
        return []
    if kind == "function_call":
        check_keys(item, "input[]", "type call_id name arguments", "id status")
        require(item.get("id", "fc").startswith("fc"), "Invalid 'input[].id': expected 'fc...'.")
        return [{"call": item["call_id"], "tool": item["name"], "with": item["arguments"]}]
    if kind == "custom_tool_call":
        check_keys(item, "input[]", "type call_id name input", "id status")
        require(item.get("id", "ctc").startswith("ctc"), "Invalid 'input[].id': expected 'ctc...'.")
        return [{"call": item["call_id"], "tool": item["name"], "input": item["input"]}]
    if kind in ("function_call_output", "custom_tool_call_output"):
        check_keys(item, "input[]", "type call_id output", "id status name")
        return [{"result": item["call_id"], "parts": _item_parts(item["output"], "user")}]
    require(kind == "message", f"Invalid value for 'input[].type': {kind!r}.")
    require(item.get("role") in ROLES, f"Invalid value for 'input[].role': {item.get('role')!r}.")
    check_keys(item, "input[]", "role content", "type id status phase")
    require(
        str(item.get("id", "msg")).startswith("msg"), "Invalid 'input[].id': expected 'msg...'."
    )
    return _message(item["role"], _item_parts(item["content"], item["role"]))


def _item_parts(content: Any, role: str) -> list[Json]:
    if isinstance(content, str):
        return [{"text": content}]
    require(isinstance(content, list), "Invalid type for content: expected a string or an array.")
    kinds = ["input_text", "input_image", "input_file"]
    if role == "assistant":
        kinds = ["output_text", "refusal"]
    parts: list[Json] = []
    for part in content:
        kind = part.get("type")
        require(kind in kinds, f"Invalid value: {kind!r}. Supported values are: {kinds}.")
        if kind == "input_image":
            check_keys(part, "content[]", "type image_url", "detail")
            require(isinstance(part["image_url"], str), "Invalid 'image_url': expected a string.")
            parts.append({"image": part["image_url"], "detail": part.get("detail") or "auto"})
        elif kind == "input_file":
            check_keys(part, "content[]", "type", "file_id filename file_data")
            parts.append({"file": {key: value for key, value in part.items() if key != "type"}})
        elif kind == "refusal":
            parts.append({"refusal": part["refusal"]})
        else:
            check_keys(
                part, "content[]", "type text", "annotations logprobs" * (role == "assistant")
            )
            parts.append({"text": part["text"]})
    return parts


def _check_reasoning_items(items: list[Any], store: bool, model: str) -> None:
    """An output item replayed with its id needs the reasoning item that came with it."""
    items = [item for item in items if isinstance(item, dict)]
    thoughts = [item for item in items if item.get("type") == "reasoning"]
    require(store or all(t.get("encrypted_content") for t in thoughts), "Item not found.")
    answers = {str(thought.get("id")).partition("_")[2] for thought in thoughts}
    for item in items:
        if reasons(model) and str(item.get("id")).startswith(("fc_", "ctc_", "msg_")):
            require(
                item["id"].split("_")[1] in answers, "Item lacks its required 'reasoning' item."
            )


def _check_output_kinds(items: list[Json]) -> None:
    kinds: dict[str, str] = {}
    for item in items:
        if "call_id" in item:
            kind = item["type"].removesuffix("_output")
            require(kinds.setdefault(item["call_id"], kind) == kind, "Wrong type of tool output.")


def _chat_tool(tool: Json) -> Json:
    flat = tool[tool["type"]] | {"type": tool["type"]}
    if grammar := (flat.get("format") or {}).get("grammar"):
        flat["format"] = grammar | {"type": "grammar"}
    return _tool(flat, False)


def _tool(tool: Any, default_strict: object) -> Json:
    if isinstance(tool, dict) and tool.get("type") not in (None, "function", "custom"):
        return tool  # one that the server runs, such as web search
    if isinstance(tool, dict) and tool.get("type") == "custom":
        check_keys(tool, "tools[]", "type name", "description format")
        shape = tool.get("format") or {"type": "text"}
        keys = "type definition syntax" if shape.get("type") == "grammar" else "type"
        check_keys(shape, "tools[].format", keys)
        return present(tool | {"format": shape})
    check_keys(tool, "tools[]", "type name", "description parameters strict")
    strict = tool.get("strict")
    return present(tool | {"strict": default_strict if strict is None else strict})


def _format(shape: Any) -> Json:
    require(isinstance(shape, dict), "Invalid type for the format: expected an object.")
    if shape.get("type") != "json_schema":
        check_keys(shape, "format", "type")
        return dict(shape)
    check_keys(shape, "format", "type name schema", "strict description")
    return present(shape | {"strict": bool(shape.get("strict"))})


def _chat_choice(choice: Any) -> Any:
    if not isinstance(choice, dict):
        return choice or "auto"
    if choice.get("type") == "allowed_tools":
        allowed = choice["allowed_tools"]
        return {"mode": allowed["mode"], "among": [t[t["type"]]["name"] for t in allowed["tools"]]}
    return {"mode": "forced", "among": [choice.get(choice.get("type"), choice)["name"]]}


def _responses_choice(choice: Any) -> Any:
    if not isinstance(choice, dict):
        return choice or "auto"
    if choice.get("type") == "allowed_tools":
        check_keys(choice, "tool_choice", "type mode tools")
        for tool in choice["tools"]:
            check_keys(tool, "tool_choice.tools[]", "type name")
        return {"mode": choice["mode"], "among": [tool["name"] for tool in choice["tools"]]}
    check_keys(choice, "tool_choice", "type name")
    return {"mode": "forced", "among": [choice["name"]]}
