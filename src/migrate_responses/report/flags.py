"""The flags that a report suggests: what each asks of the user, and how to write them down."""

import json
import textwrap
from collections.abc import Iterable, Iterator, Sequence

from migrate_responses.settings import Settings

ADAPTERS = "--allow adapters"
ROUTING = "--allow routing"
CUSTOM_ENDPOINT = "--allow custom-endpoint"

_LONGEST_LIST = 58  # characters, so that it fits a line with its option
_LONGEST_SETTING = 75
_ASKS = {
    CUSTOM_ENDPOINT: "Be sure that every endpoint you configure serves /responses.",
    "--allow unknown-client": "Be sure that the client is the OpenAI SDK's, on a host that serves "
    "/responses.",
    "--allow azure-version": "Be sure that a later `api_version` suits the client's other "
    "requests.",
    "--allow text-history": "Be sure that the messages hold only a role and text.",
    ADAPTERS: "`adapters` adds a module that converts data at the call.",
    ROUTING: "`routing` adds a module that sends a request to Responses if its host and contents "
    "allow, and else to chat.",
    "--allow closed-world": "Be sure that nothing outside the project calls this code.",
    "--allow raise-token-limit": "Be sure that the code copes with a reply of up to 16 tokens.",
    "--allow split-readers": "`split-readers` repeats the lines that read the result for each "
    "provider.",
    "--allow stale-tests": "You will mend the test doubles; until then a test may call the real "
    "API.",
    "--whole-units": "`--whole-units` also edits files outside the paths that you gave.",
}
_ASKS_OF_VALUES = {
    "--allow-host": "Be sure that /responses works for your models at {}.",
    "--ignore-host": "Be sure that no deployment uses {} any more.",
    "--drop": "Be sure that you can do without {}: the replies may change.",
}


def asks(flags: Sequence[str]) -> Iterator[str]:
    """What the user accepts with these flags, a sentence or two for each."""
    yield from (_ASKS[flag] for flag in flags if flag in _ASKS)
    for option, values in by_option(flags).items():
        if option in _ASKS_OF_VALUES:
            yield _ASKS_OF_VALUES[option].format(_named(values))


def _named(values: list[str]) -> str:
    return f"`{values[0]}`" if len(values) == 1 else "each of these"


def by_option(flags: Iterable[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for flag in sorted(set(flags)):
        option, _, value = flag.partition(" ")
        values.setdefault(option, []).append(value)
    return values


def words(flags: Iterable[str]) -> list[str]:
    """As arguments: each option with its values in a comma list, and again if that gets long."""
    found: list[str] = []
    for option, values in by_option(flags).items():
        for listing in _filled(values) or [""]:
            found += filter(None, (option, listing.replace(" ", ",")))
    return found


def _filled(items: list[str]) -> list[str]:
    """As many whole items to a line as fit."""
    return textwrap.wrap(
        " ".join(items), _LONGEST_LIST, break_long_words=False, break_on_hyphens=False
    )


def as_table(flags: Iterable[str], settings: Settings) -> tuple[str, ...]:
    """The lines for pyproject.toml that hold these flags and those already in force."""
    wanted = by_option(flags)
    in_force = {
        "allow": settings.allow,
        "allow-host": settings.allow_host,
        "ignore-host": settings.ignore_host,
        "drop": settings.drop,
    }
    if not any(f"--{key}" in wanted for key in in_force):
        return ()
    values = {key: sorted(old.union(wanted.get(f"--{key}", ()))) for key, old in in_force.items()}
    lines = ["[tool.migrate-responses]"]
    for key, names in values.items():
        if len(f"{key} = {json.dumps(names)}") > _LONGEST_SETTING:
            rows = _filled([f"{json.dumps(name)}," for name in names])
            lines += [f"{key} = [", *(f"    {row}" for row in rows), "]"]
        elif names:
            lines.append(f"{key} = {json.dumps(names)}")
    return tuple(lines)


def listed(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)
