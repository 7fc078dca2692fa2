"""Show the result of a verification, as text or JSON."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from migrate_responses.files.root import relative
from migrate_responses.report.safe import harmless, inert, mask
from migrate_responses.verify.calls import UNKNOWN
from migrate_responses.verify.result import Call, Result

Line = tuple[str, str]  # text and style

_STYLES = {"same": "green", "different": "bold red", "not reached": "yellow"}
_SIGN_STYLES = {"-": "red", "+": "green"}
_MOST_LINES, _WIDTH = 6, 200  # of each side of a diff


def safe(text: str) -> str:
    """What a program or a server wrote, made fit for a terminal or a CI log."""
    return inert(harmless(mask(text)))


def lines(result: Result, root: Path) -> Iterator[Line]:
    if result.problem:
        yield from ((safe(line), "") for line in result.problem.split("\n"))
        return
    for call in result.calls:
        tried = f"  (the model {', '.join(call.scenarios)})" if call.verdict == "same" else ""
        yield safe(f"{call.verdict:12} {_where(call, root)}{tried}"), _STYLES[call.verdict]
        for scenario, what, diff in call.differences:
            yield safe(f"    When the model {scenario}, {what}{':' if diff else '.'}"), ""
            for line in _short(diff):
                yield f"      {line}", _SIGN_STYLES.get(line[:1], "")
    for title, notes in (("Expected changes", sorted(result.accepted)), ("Notes", result.notes)):
        if notes:
            yield from (("", ""), (title, "bold"))
        for note in notes:
            wrapped = textwrap.wrap(safe(note), 96, initial_indent="  ", subsequent_indent="    ")
            yield from ((inert(line), "") for line in wrapped)
    yield "", ""
    yield _summary(result), "bold"


def as_json(result: Result, root: Path) -> str:
    calls = [
        {
            "path": _path(call, root),
            "line": call.place.line,
            "cell": call.place.cell,
            "verdict": call.verdict,
            "scenarios": call.scenarios,
            "differences": [
                {"scenario": scenario, "what": what, "diff": _short(diff)}
                for scenario, what, diff in call.differences
            ],
        }
        for call in result.calls
    ]
    document = {
        "passed": result.passed,
        "problem": result.problem and mask(result.problem),
        "runs": result.runs,
        "calls": calls,
        "expected": sorted(result.accepted),
        "notes": list(map(mask, result.notes)),
    }
    return json.dumps(document, indent=2) + "\n"


def _summary(result: Result) -> str:
    count: Counter[str] = Counter(call.verdict for call in result.calls)
    tally = ", ".join(f"{count[verdict]} {verdict}" for verdict in _STYLES if count[verdict])
    if result.passed:
        return f"Passed: {tally}, in {result.runs} runs."
    if count["different"]:
        return f"Failed: {tally}, in {result.runs} runs."
    return (
        "Failed: the command reached no migrated call. Calls that a test replaces with a double, "
        "or that run from an installed copy of the project, do not count."
    )


def _path(call: Call, root: Path) -> str | None:
    return None if call.place == UNKNOWN else relative(root / call.place.path, Path.cwd())


def _where(call: Call, root: Path) -> str:
    if call.place == UNKNOWN:
        return UNKNOWN.path
    cell = f"cell {call.place.cell}:" if call.place.cell else ""
    return f"{_path(call, root)}:{cell}{call.place.line}"


def _short(diff: Sequence[str]) -> list[str]:
    """The first lines of each side. Long ones are cut to the part where the sides first differ."""
    diff = list(map(mask, diff))
    sides = [[line[2:] for line in diff if line.startswith(sign)] for sign in ("- ", "+ ")]
    pairs = zip(sides[0][0], sides[1][0], strict=False) if all(sides) else ()
    differs_at = next((index for index, (a, b) in enumerate(pairs) if a != b), 0)
    seen: Counter[str] = Counter()
    shown = []
    for line in diff:
        seen[line[:1]] += 1
        if seen[line[:1]] == 1 and differs_at > _WIDTH // 2:
            line = f"{line[:2]}...{line[differs_at - 40 :]}"
        if seen[line[:1]] <= _MOST_LINES:
            shown.append(inert(harmless(line[:_WIDTH] + "..." * (len(line) > _WIDTH))))
    more = len(diff) - len(shown)
    return [*shown, f"({more} more lines)"] if more else shown
