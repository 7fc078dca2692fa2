"""Compare what a program asks and prints before and after its migration."""

import difflib
import io
import json
import tokenize
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from support.cases import Case, Files
from support.packages import NotInstallable
from support.program import code_of
from support.programs import Migration, Run, migrate, run


class Verdict(NamedTuple):
    broken: list[str]  # the promise is not kept
    missed: list[str]  # safe, but short of what the case expects
    migration: Migration

    @property
    def problems(self) -> list[str]:
        return [f"broken: {p}" for p in self.broken] + [f"missed: {p}" for p in self.missed]


def judge(case: Case) -> Verdict:
    """Run the case, migrate it, run it again and compare."""
    entry, env, flags = case.header.get("run", "main.py"), case.words("env"), case.words("flags")
    needs = case.words("needs")
    before = run(case.files, entry, env, needs)
    if before.status or any("refused" in request for request in before.requests):
        raise ValueError(f"the original fails: {before.errors}")
    if not (before.printed or before.requests):
        raise ValueError("the original neither prints nor asks anything")
    migration = migrate(case.files, *flags)
    after, broken = before, []
    if migration.files != case.files:
        try:
            after = run(migration.files, entry, env, case.words("needs-after") or needs)
        except NotInstallable as error:
            return Verdict([str(error)], [], migration)
        broken += differences(before, after, case.words("waive"))
        broken += (f"lost {text!r}" for text in _precious(case.files) - _precious(migration.files))
        if migrate(migration.files, *flags).files != migration.files:
            broken.append("a second run changes the files again")
        if case.header["expect"] == "keep":
            broken.append("changed a case that must stay as it is")
    if after.chat_requests() and not _reports_chat(case, migration):
        broken.append("a Chat Completions call remains and is not reported")
    return Verdict(broken, list(_shortfalls(case, migration, after)), migration)


def _reports_chat(case: Case, migration: Migration) -> bool:
    """Whether the report says that some request may still go to Chat Completions."""
    if "needs" in case.header and migration.files == case.files and migration.codes():
        return True
    sites = migration.report["sites"]
    return any(site["status"] != "rewritten" or site.get("how") == "routed" for site in sites)


def differences(before: Run, after: Run, waived: list[str]) -> Iterator[str]:
    yield from (f"refused: {r['refused']}" for r in after.requests if "refused" in r)
    if after.status:
        yield f"exit {after.status}: {after.errors.strip()[-1500:]}"
        return
    for what, old, new in (
        ("request", _asks(before, waived), _asks(after, waived)),
        ("output", before.printed.split("\n"), after.printed.split("\n")),
    ):
        if old != new:
            diff = list(difflib.unified_diff(old, new, lineterm="", n=2))
            yield "\n".join([f"{what} differs:", *diff[2:40]])


def _asks(result: Run, waived: list[str]) -> list[str]:
    texts = []
    for ask in (request.get("ask", {}) for request in result.requests):
        kept = {key: value for key, value in ask.items() if key not in waived}
        if "limit" in waived:  # only the rise to the minimum is waived
            kept["limit"] = max(ask.get("limit", 0), 16)
        texts.append(json.dumps(kept, indent=1, sort_keys=True))
    return "\n".join(sorted(texts) if "order" in waived else texts).splitlines()


def _precious(files: Files) -> Counter[str]:
    """The comments and assertions, which a migration must not lose."""
    readers = (io.StringIO(code_of(name, text), None).readline for name, text in files.items())
    tokens = [token for reader in readers for token in tokenize.generate_tokens(reader)]
    names = (token.string for token in tokens if token.type == tokenize.NAME)
    asserts = ["assert" for name in names if name.startswith("assert")]
    return Counter([t.string.strip() for t in tokens if t.type == tokenize.COMMENT] + asserts)


def _shortfalls(case: Case, migration: Migration, after: Run) -> Iterator[str]:
    codes = migration.codes()
    for code in case.words("codes"):
        if code not in codes:
            yield f"{code} is not among the findings {sorted(codes)}"
    if case.header["expect"] != "migrate":
        return
    blockers = [f["message"] for f in migration.report["findings"] if f["severity"] == "blocker"]
    if after.chat_requests() > int(case.header.get("remain", 0)):
        yield f"{after.chat_requests()} Chat Completions requests remain: {blockers}"
    elif migration.files == case.files:
        yield f"nothing was rewritten: {blockers}"
    text = "".join(migration.files.values())
    yield from (f"the result lacks {word!r}" for word in case.words("shows") if word not in text)
    yield from (f"the result still has {word!r}" for word in case.words("lacks") if word in text)
