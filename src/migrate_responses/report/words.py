"""Counts and places in words. It imports little, as it also serves a run that found nothing."""

from collections.abc import Sequence

from migrate_responses.outcome import Outcome, Place

NOTHING_FOUND = "No Chat Completions calls found"
_LINKS = 5  # named in one sentence


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def where(place: Place) -> str:
    cell = "" if place.cell is None else f":cell{place.cell}"
    return f"{place.path}{cell}:{place.line}"


def some(items: Sequence[str], most: int) -> str:
    more = f" and {len(items) - most} more" if len(items) > most else ""
    return ", ".join(items[:most]) + more


def all_clear(outcome: Outcome) -> str:
    """Tells a finished project from one that has no calls, and from a run that read nothing."""
    if not outcome.files_read:
        return "No Python file or notebook was read. Check the path, `exclude` and .gitignore."
    files = count(outcome.files_read, "file")
    if calls := outcome.responses_calls:
        return f"{count(calls, 'Responses call')}, no Chat Completions left to migrate, in {files}."
    return f"{NOTHING_FOUND} in {files}."


def skipped_links(outcome: Outcome) -> list[str]:
    if links := outcome.skipped_links:
        return [f"Not read, as a link that leaves the project: {some(links, _LINKS)}"]
    return []
