"""What each finding code means: the source of `--explain`, default advice and docs/findings.md.

Every `*.toml` file in this folder is loaded. Each table is one code:

    [token-limit]
    severity = "blocker"       # blocker, fault or note: the section of the docs that lists it
    title = "A token limit below 16"
    meaning = "..."            # the consequence, in a sentence or two; shown in the report
    fix = "..."                # the advice for a finding that brings none of its own
    flag = "--allow NAME"      # optional: what lifts it
    details = "..."            # optional: more, for `--explain` and the docs alone
    before = '''...'''         # code that gets the finding
    after = '''...'''          # the same code once the advice is followed
    language = "python"        # optional: of the two examples

Line breaks in the prose do not matter, and `backticks` mark code. After an edit, run
`python -m migrate_responses.catalog > docs/findings.md`.
"""

import tomllib
from functools import cache
from pathlib import Path
from typing import NamedTuple

_PROSE = ("title", "meaning", "fix", "details")


class Entry(NamedTuple):
    code: str
    severity: str
    title: str
    meaning: str
    fix: str
    before: str
    after: str
    flag: str = ""
    details: str = ""
    language: str = "python"


@cache
def entries() -> dict[str, Entry]:
    found = {}
    for file in sorted(Path(__file__).parent.glob("*.toml")):
        for code, table in tomllib.loads(file.read_text(encoding="utf-8")).items():
            if code in found:
                raise ValueError(f"{file.name} repeats the code {code}")
            prose = {key: " ".join(table[key].split()) for key in _PROSE if key in table}
            found[code] = Entry(code, **(table | prose))
    return found


def entry(code: str) -> Entry:
    """The entry for a code; a blank one if it has none, so that a report can still be shown."""
    return entries().get(code) or Entry(code, "note", "", "", "", "", "")
