"""The catalogue as text: one entry for `--explain`, all of them for docs/findings.md."""

import textwrap

from migrate_responses.catalog import Entry, entries

_SECTIONS = {
    "blocker": ("Blockers", "Why a call was left as it is."),
    "fault": ("Faults", "Code that fails or misreads today."),
    "note": ("Notes", "Why a call was skipped, and what to know about those that were migrated."),
}
_OPENING = """\
# Findings

<!-- Generated from src/migrate_responses/catalog/*.toml by
     python -m migrate_responses.catalog > docs/findings.md -->

Every finding has a code. `migrate-responses --explain CODE` prints its entry from this page.
A blocker that a flag lifted is reported as a note with the same code, under "Assumptions used"."""


def explanation(entry: Entry) -> str:
    blocks = [_filled(f"{entry.code} ({entry.severity}): {entry.title}", 80)]
    blocks += [_filled(paragraph, 80) for paragraph in _paragraphs(entry)]
    for label, example in _examples(entry):
        blocks += [label, textwrap.indent(example, "    ")]
    return "\n\n".join(blocks) + "\n"


def manual() -> str:
    blocks = [_OPENING]
    for severity, (heading, opening) in _SECTIONS.items():
        listed = [entry for _, entry in sorted(entries().items()) if entry.severity == severity]
        if not listed:
            continue
        table = ["| Code | Finding | Flag |", "|---|---|---|", *map(_row, listed)]
        blocks += [f"## {heading}", opening, "\n".join(table)]
        for entry in listed:
            blocks += [f"### {entry.code}", f"{entry.title}."]
            blocks += [_filled(paragraph, 100) for paragraph in _paragraphs(entry)]
            for label, example in _examples(entry):
                blocks += [label, f"```{entry.language}\n{example}\n```"]
    return "\n\n".join(blocks) + "\n"


def _row(entry: Entry) -> str:
    flag = entry.flag and f"`{entry.flag}`"
    return f"| [`{entry.code}`](#{entry.code}) | {entry.title} | {flag} |"


def _paragraphs(entry: Entry) -> list[str]:
    flag = entry.flag and f"Flag: `{entry.flag}`"
    return [text for text in (entry.meaning, entry.details, f"Fix: {entry.fix}", flag) if text]


def _examples(entry: Entry) -> list[tuple[str, str]]:
    return [("Before:", entry.before.strip("\n")), ("After:", entry.after.strip("\n"))]


def _filled(text: str, width: int) -> str:
    return textwrap.fill(text, width, break_long_words=False, break_on_hyphens=False)
