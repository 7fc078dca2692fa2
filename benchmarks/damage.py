"""Count chat calls and find the signs of a half-done migration, independently of the tool."""

import ast
import io
import json
import re
import subprocess
import sys
import tokenize
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

METHOD = r"\.(with_\w+\.)?(create|parse|stream)$"
CALL = re.compile(rf"\bchat\.completions{METHOD}|\bChatCompletion\.a?create$")
DIRECT = re.compile(rf"\bresponses{METHOD}")
CHAT_MODEL = re.compile(r"\b((Azure)?ChatOpenAI|OpenAI(ChatCompletions|Chat)?Model)$")
# Diagnostics that mean a half-done migration, rather than loose typing.
BREAKAGE = re.compile(
    r"is not defined|No parameter named|unknown import symbol|is unbound"
    r'|"(choices|function|created|(prompt|completion)_tokens\w*)" for class "(Parsed)?Response'
    r'|"(output\w*|input_tokens\w*|call_id)" for class "(Parsed)?(ChatCompletion|CompletionUsage)'
)
CHAT_KEYWORDS = {
    "messages", "max_tokens", "max_completion_tokens", "response_format", "reasoning_effort",
    "functions", "function_call", "n", "stop", "seed", "frequency_penalty", "presence_penalty",
    "logit_bias", "logprobs",
}  # fmt: skip
# Code that has its own reason to read `.choices`.
OTHER_CHOICES = re.compile(
    rb"[cC]ompletions?\.a?create|litellm|mistral|chat\.complete|/completions"
)


def code_of(name: str, data: bytes) -> list[bytes]:
    if not name.endswith(".ipynb"):
        return [data] if name.endswith(".py") else []
    cells = ["".join(c["source"]) for c in json.loads(data)["cells"] if c["cell_type"] == "code"]
    return [re.sub(r"(?m)^(\s*)[%!].*$", r"\1pass", cell).encode() for cell in cells]


def trees(name: str, data: bytes) -> Iterator[ast.Module]:
    for code in code_of(name, data):
        try:
            compile(code, name, "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
        except (SyntaxError, ValueError):
            continue
        yield ast.parse(code)


def nodes_near(word: bytes, files: dict[str, bytes]) -> Iterator[ast.AST]:
    for name, data in files.items():
        for tree in trees(name, data) if word in data else ():
            yield from ast.walk(tree)


def count_calls(files: dict[str, bytes], call: re.Pattern[str] = CALL) -> int:
    nodes = nodes_near(b"ompletion" if call is CALL else b"responses", files)
    return sum(isinstance(n, ast.Attribute) and bool(call.search(ast.unparse(n))) for n in nodes)


def count_chat_models(files: dict[str, bytes]) -> int:
    """The constructors of a framework's model that are not switched to Responses."""
    calls = (node for node in nodes_near(b"OpenAI", files) if isinstance(node, ast.Call))
    models = (call for call in calls if CHAT_MODEL.search(ast.unparse(call.func)))
    return sum(all(k.arg != "use_responses_api" for k in model.keywords) for model in models)


def leftovers(name: str, data: bytes) -> set[str]:
    """Chat shapes beside a Responses call."""
    nodes = [node for tree in trees(name, data) for node in ast.walk(tree)]
    calls = [n for n in nodes if isinstance(n, ast.Call) and ".responses." in ast.unparse(n.func)]
    found = {
        f"{k.arg}= on a Responses call" for c in calls for k in c.keywords if k.arg in CHAT_KEYWORDS
    }
    is_converted = "responses_adapter" in name or b"responses_adapter" in data
    has_a_reason = is_converted or OTHER_CHOICES.search(data) or count_calls({name: data})
    if calls and not has_a_reason:
        indexed = (n.value for n in nodes if isinstance(n, ast.Subscript))
        if any(isinstance(n, ast.Attribute) and n.attr == "choices" for n in indexed):
            found.add("a reader of .choices and no call that gives any")
    return found


def comments(name: str, data: bytes) -> Counter[str]:
    found: Counter[str] = Counter()
    for code in code_of(name, data):
        try:
            tokens = tokenize.tokenize(io.BytesIO(code).readline)
            found.update(t.string.strip() for t in tokens if t.type == tokenize.COMMENT)
        except (SyntaxError, tokenize.TokenError):
            continue
    return found


def type_errors(root: Path, names: list[str]) -> Counter[tuple[str, str]]:
    config = {"typeCheckingMode": "basic", "include": [n for n in names if (root / n).exists()]}
    (root / "pyrightconfig.json").write_text(json.dumps(config))
    command = ["basedpyright", "--outputjson", "--pythonpath", sys.executable]
    report = json.loads(subprocess.run(command, cwd=root, capture_output=True).stdout)
    (root / "pyrightconfig.json").unlink()
    return Counter(
        (str(Path(item["file"]).relative_to(root)), item["message"].splitlines()[0])
        for item in report["generalDiagnostics"]
        if BREAKAGE.search(item["message"].splitlines()[0])
    )


def file_damage(name: str, old: bytes, new: bytes) -> Iterator[str]:
    if len(list(trees(name, new))) < len(list(trees(name, old))):
        yield f"{name} no longer compiles"
    yield from (
        f"{name} has {what}" for what in sorted(leftovers(name, new) - leftovers(name, old))
    )
    if lost := comments(name, old) - comments(name, new):
        yield f"{name} lost {len(lost)} comments"
