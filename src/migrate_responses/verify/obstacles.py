"""What stands in the way of a comparison, or limits it, in words for the user."""

import shlex
from collections.abc import Iterator, Sequence

from packaging.version import InvalidVersion, Version

from migrate_responses.outcome import SiteVerdict
from migrate_responses.verify import printed
from migrate_responses.verify.runs import Run

_TAIL = 8  # lines
_ADVICE = {  # by a word in the error
    "APIRemovedInV1": "It needs an SDK before 1.0: name such an environment with --old-venv.",
    "' from 'openai": "It imports a name that this SDK lacks. If its own SDK is an older one, name "
    "such an environment with --old-venv.",
    "EOFError": "It reads standard input. Give it some, as in: verify -- COMMAND < turns.txt",
    "ModuleNotFoundError": "Activate the project's environment, or name its Python in COMMAND.",
}


def of_no_migration(sites: Sequence[SiteVerdict]) -> str:
    advice = "For a migration that is already made, use --against with the revision before it."
    if any(site.status == "manual" for site in sites):
        reason = "A preview says why calls stay, and its options, such as --allow, work here too."
        advice = f"{reason}\n{advice}"
    return f"No call would be rewritten, so there is nothing to compare.\n{advice}"


def of_old_run(run: Run, seconds: float) -> str | None:
    """Why the first run of the old program is no basis for a comparison."""
    if run.status is None:
        return (
            f"The command did not end within {seconds:g} seconds, before any migration. Give it "
            "longer with --timeout; a server needs a script that starts, drives and stops it."
            f"{_tail(run)}"
        )
    if "python" not in run.notes:
        return (
            "The command started no Python process that verify could enter. It needs Python 3.9 "
            f"or later, without -I, -E or -S.{_tail(run)}"
        )
    if run.status and not run.exchanges:
        errors = run.text("error output")
        advice = [words for sign, words in _ADVICE.items() if sign in errors]
        lines = ["The old program fails before it asks the model anything.", *advice]
        return "\n".join([*lines, *limits(run, plain=False)]) + _tail(run)
    return None


def of_sdk(run: Run, floor: Version | None) -> str | None:
    if floor is None:
        return None
    for note in sorted(run.notes.get("sdk", ())):
        found, _, python = note.partition(" ")
        try:
            if Version(found) >= floor:
                continue
        except InvalidVersion:
            continue
        problem = f"The new code needs openai {floor} or later, and the command runs on {found}."
        install = f"-m pip install {shlex.quote(f'openai>={floor}')}"
        if Version(found).major >= 1:
            return f"{problem} Upgrade it:\n  {shlex.quote(python)} {install}"
        return (
            f"{problem} The old code needs that one, so run verify in a second environment, and "
            f"name this one with --old-venv. In the second:\n  python {install}"
        )
    return None


def limits(run: Run, *, plain: bool) -> Iterator[str]:
    if hosts := run.notes.get("refused"):
        yield f"Connections were refused to: {', '.join(sorted(hosts))}."
    if paths := run.notes.get("protected"):
        yield f"Writes to the project itself were refused: {', '.join(sorted(paths))}."
    if not plain:
        return
    for reason in dict.fromkeys(each.refused for each in run.exchanges if each.refused):
        yield f"A request of the old program was refused: {reason}"
    if ended := printed.crash(run):
        yield (
            f"The old program fails ({ended.message}), so nothing after that was compared. "
            "If it needs a certain reply, try --reply or --live."
        )
    elif run.status:
        yield f"The old program ends with status {run.status}."


def _tail(run: Run) -> str:
    lines = (run.text("error output").strip() or run.text("output").strip()).splitlines()
    return "".join(f"\n  {line}" for line in lines[-_TAIL:])
