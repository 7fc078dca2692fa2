"""The private functions that turn an assistant's turn into input items."""

from migrate_responses.rewrite.edits import Helper

# How a replayed call gets its fields from the SDK's object, or from a dict in chat's shape.
CALL_FIELDS = {
    "objects": '"call_id": call.call_id, "name": call.name, "arguments": call.arguments',
    "dicts": '"call_id": call["id"], **call["function"]',
}


def turn_items(features: frozenset[str]) -> Helper:
    """For output that cannot go back as it came. The features are "function" and "custom" calls."""
    return Helper("_turn_items", _turn_items, features)


def without_refusal(rebuild: Helper) -> Helper:
    """The same function, with a parameter `refusal` that leaves a refusal out."""
    return turn_items(rebuild.features | {"optional-refusal"})


def _turn_items(features: frozenset[str]) -> str:
    is_optional = "optional-refusal" in features
    switch, test = (", refusal: bool = True", "refusal and ") if is_optional else ("", "")
    lines = [
        f"def _turn_items(output: list[${{typing.Any}}]{switch}) -> list[${{typing.Any}}]:",
        '    """A reply as input for the next request, without its reasoning and item ids."""',
        '    parts = [p for item in output if item.type == "message" for p in item.content]',
        '    text = "".join(part.text for part in parts if part.type == "output_text")',
        f'    refusals = [part for part in parts if {test}part.type == "refusal"]',
        '    said = {"role": "assistant", "content": text or refusals or ""}',
    ]
    if features.isdisjoint(("function", "custom")):
        return "\n".join([*lines, "    return [said]", ""])
    lines += [
        "    calls = [",
        '        {"type": c.type, "call_id": c.call_id, "name": c.name, "arguments": c.arguments}',
        "        for c in output",
        '        if c.type == "function_call"',
        "    ]",
    ]
    if "custom" in features:
        lines += [
            "    calls += [",
            '        {"type": c.type, "call_id": c.call_id, "name": c.name, "input": c.input}',
            "        for c in output",
            '        if c.type == "custom_tool_call"',
            "    ]",
        ]
    return "\n".join([*lines, "    return [said, *calls] if text or not calls else calls", ""])


def input_items(flavours: frozenset[str], rebuilt: Helper | None) -> Helper:
    """For an entry that is a dict in chat's shape or, with the flavour "replies", a response."""
    if rebuilt is None:
        return Helper("_input_items", _input_items, flavours)
    return Helper("_input_items", _input_items, flavours | {"rebuilt"}, (rebuilt,))


def _input_items(flavours: frozenset[str]) -> str:
    lines = [
        "def _input_items(message: ${typing.Any}) -> list[${typing.Any}]:",
        '    """The items that one entry of the history stands for."""',
    ]
    if "replies" in flavours:
        convert = "${_turn_items}" if "rebuilt" in flavours else "list"
        lines += [
            "    if not isinstance(message, dict):",
            f"        return {convert}(message.output)",
        ]
    fields = [f"fields = {{{CALL_FIELDS[each]}}}" for each in sorted(flavours & set(CALL_FIELDS))]
    if not fields:
        return "\n".join([*lines, "    return [message]", ""])
    if len(fields) > 1:
        fields = ["if isinstance(call, dict):", f"    {fields[0]}", "else:", f"    {fields[1]}"]
    lines += [
        '    if message.get("role") != "assistant":',
        "        return [message]",
        '    text = message.get("content")',
        '    items = [{"role": "assistant", "content": text}] if text else []',
        '    for call in message.get("tool_calls") or []:',
        *(f"        {line}" for line in fields),
        '        items.append({"type": "function_call", **fields})',
    ]
    return "\n".join([*lines, "    return items", ""])
