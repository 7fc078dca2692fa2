"""What to do next: the command that applies, the flags that gain more, the checks to make."""

import os
import shlex
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from migrate_responses.outcome import Outcome
from migrate_responses.report import Run
from migrate_responses.report.digest import count
from migrate_responses.report.safe import mask
from migrate_responses.report.tally import totals, unlocks

_COMMAND_WIDTH = 72
_CURL = (
    'curl "$BASE_URL/responses" -H "Authorization: Bearer $API_KEY" \\',
    '  -H "Content-Type: application/json" \\',
    """  -d '{"model": "MODEL", "input": "Say hello.", "store": false}'""",
)


class Step(NamedTuple):
    text: str
    table: tuple[str, ...] = ()  # lines to show as they are
    command: tuple[str, ...] = ()  # lines to paste into a shell


def next_steps(outcome: Outcome, run: Run) -> Iterator[Step]:
    if run.written:
        yield from _after_writing(outcome)
    elif outcome.changes:
        yield Step("Apply the changes:", command=_command(run, ["--write"]))
    gains = unlocks(outcome)
    freed = sum(gain.calls for gain in gains)
    if gains:
        flags = _merged(flag for gain in gains for flag in gain.flags)
        yield Step(
            f"Flags would migrate up to {count(freed, 'more call')}. Each states something that "
            "the source cannot show, so pass only those that hold. A row's gain counts on the "
            "rows above it:",
            table=tuple(
                f"{f'+{gain.calls}':>4}  {' '.join(_merged(gain.flags))}" for gain in gains
            ),
            command=_command(run, flags),
        )
    if rest := totals(outcome)["manual"] - freed:
        yield Step(
            f"For the {count(rest, 'call')} that flags cannot free, follow the fixes above; "
            "`--explain CODE` shows a before and after. For calls that stay on Chat Completions, "
            "`--write --mark` adds keep comments, which `--check` accepts."
        )


def _after_writing(outcome: Outcome) -> Iterator[Step]:
    sites = [site for site in outcome.sites if site.status == "rewritten"]
    if not sites:
        return
    yield Step("Reinstall the dependencies if the `openai` pin moved, and run your tests.")
    if hosts := sorted({site.host for site in sites if site.host}):
        yield Step(
            f"Confirm that `/responses` is served by {' and by '.join(hosts)}. With the client's "
            "base URL, key and model:",
            command=_CURL,
        )
    yield Step("If the API key is restricted, give it write permission for `/v1/responses`.")
    tools = "tool calls, " if any(site.uses_tools for site in sites) else ""
    yield Step(f"On a first real run, check that {tools}usage and cache hits appear as before.")


def _merged(flags: Iterable[str]) -> list[str]:
    """Each option once, with its values in a comma list."""
    values: dict[str, list[str]] = {}
    for flag in sorted(flags):
        option, _, value = flag.partition(" ")
        values.setdefault(option, []).append(value)
    return [f"{option} {','.join(given)}".strip() for option, given in values.items()]


def _command(run: Run, flags: list[str]) -> tuple[str, ...]:
    lines = ["migrate-responses"]
    words = [*map(mask, run.arguments), *(word for flag in flags for word in flag.split())]
    if os.name == "nt":  # its shells agree on double quotes, but not on continuing a line
        return (
            " ".join(lines + [f'"{word}"' if set(word) & set(" ,*") else word for word in words]),
        )
    for word in map(shlex.quote, words):
        if len(lines[-1]) + len(word) < _COMMAND_WIDTH:
            lines[-1] += f" {word}"
        else:
            lines[-1] += " \\"
            lines.append(f"  {word}")
    return tuple(lines)
