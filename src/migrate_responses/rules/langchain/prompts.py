"""What a chat prompt does with each of its inputs: pass it on as messages, or show it as text."""

import re
from typing import NamedTuple

from migrate_responses.engine.context import Context
from migrate_responses.flow.model import GAP, Call, Cell, Container, Value
from migrate_responses.rules.langchain import walk
from migrate_responses.sdk import langchain

_VARIABLE = re.compile(r"\{\s*(\w+)")
_CHANGES = ("append", "extend", "messages", "template")


class Prompt(NamedTuple):
    placeholders: set[str]
    texts: set[str]  # its templates; `GAP` stands for a stretch that the source does not show

    @property
    def variables(self) -> set[str]:
        return {name for text in self.texts for name in _VARIABLE.findall(text)}

    def may_show(self, key: str) -> bool:
        """Whether this input may become text. A placeholder's is taken to be only that."""
        is_unseen = any(GAP in text for text in self.texts)
        return key in self.variables or (is_unseen and key not in self.placeholders)


def of(context: Context, value: Value) -> Prompt | None:
    name, call = walk.made_by(value)
    if name not in langchain.PROMPTS or call is None:
        return None
    prompt = Prompt(set(), set())
    is_changed = any(use.key in _CHANGES for use in context.graph.uses(value))
    if is_changed or call.keyword("template_format") or len(call.positional) > 1:
        prompt.texts.add(GAP)
    for part, cell in context.elements(call.arguments[0].cell) if call.arguments else ():
        _add(context, prompt, part, cell)
    return prompt


def _add(context: Context, prompt: Prompt, part: Value, cell: Cell) -> None:
    name, call = walk.made_by(part)
    pair = context.graph.entries(part) if isinstance(part, Container) and not part.keyed else []
    if name == "MessagesPlaceholder" and call:
        prompt.placeholders.update(_first_text(context, call, "variable_name"))
    elif name.endswith("MessagePromptTemplate.from_template") and call:
        prompt.texts.update(_first_text(context, call, "template"))
    elif len(pair) == 2:
        role, texts = (context.graph.strings(entry.value) or {GAP} for entry in pair)
        if role == {"placeholder"}:
            prompt.placeholders.update(text.strip("{}") for text in texts)
        else:
            prompt.texts.update(texts)
    elif name not in langchain.MESSAGES:
        prompt.texts.update(context.graph.strings(cell, lambda each: each is part) or {GAP})


def _first_text(context: Context, call: Call, keyword: str) -> set[str]:
    given = call.keyword(keyword, 0)
    return (context.graph.strings(given.cell) if given else set()) or {GAP}
