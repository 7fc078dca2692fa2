"""What to do next, in order: probe, add flags, verify, write, tidy up, and keep it so."""

from collections.abc import Iterator
from typing import NamedTuple

from migrate_responses.outcome import OTHER_USES, Finding, Outcome
from migrate_responses.report import commands, flags, tally
from migrate_responses.report.digest import CHORES, is_chore
from migrate_responses.report.run import Run
from migrate_responses.report.words import count, some

_VOUCHING = (flags.CUSTOM_ENDPOINT, "--allow unknown-client", "--allow-host ")
_HOSTS = 4  # named in one sentence


class Step(NamedTuple):
    text: str
    command: tuple[str, ...] = ()  # its words
    settings: tuple[str, ...] = ()  # lines for pyproject.toml
    findings: tuple[Finding, ...] = ()  # the places to visit


def next_steps(outcome: Outcome, run: Run) -> list[Step]:
    wanted = [flag for gain in tally.unlocks(outcome, run.settings) for flag in gain.flags]
    steps = list(_probing(outcome, wanted))
    if run.written:
        steps += (*_chores(outcome), *_after_writing(outcome))
    if wanted:
        table = flags.as_table(wanted, run.settings)
        lasting = ". In pyproject.toml they hold for every step" if table else ""
        text = f"Try the flags that suit you{lasting}:"
        steps.append(Step(text, commands.again(run, *flags.words(wanted)), table))
    if outcome.changes and not run.written:
        steps.append(_verifying(outcome, run))
        steps.append(Step("Apply the changes:", commands.again(run, "--write")))
    if not run.written:
        steps += _chores(outcome)
    steps += _leftovers(outcome, run)
    if not run.check:
        text = "Finish with this. Keep it in CI, or use the hook `migrate-responses-check`:"
        steps.append(Step(text, commands.check(run)))
    return steps


def _probing(outcome: Outcome, wanted: list[str]) -> Iterator[Step]:
    """For the endpoints that the user has vouched for, or is asked to."""
    moved = (site for site in outcome.sites if site.status == "rewritten")
    reasons = (site.findings[0] for site in outcome.sites if site.status == "skipped")
    used = (finding.flag or "" for site in moved for finding in site.findings)
    vouched = [*wanted, *used, *(reason.flag or "" for reason in reasons)]
    options = flags.by_option(flag for flag in vouched if flag.startswith(_VOUCHING))
    named = [some(options["--allow-host"], _HOSTS)] if "--allow-host" in options else []
    named += ["each endpoint that you configure"] if "--allow" in options else []
    if named:
        yield Step(f"See whether Responses works at {', and at '.join(named)}:", commands.probe())


def _verifying(outcome: Outcome, run: Run) -> Step:
    text = "Compare before and after, offline. COMMAND runs your program or its tests"
    if any(site.route == "legacy" and site.status == "rewritten" for site in outcome.sites):
        text += ", here with the new SDK; FOLDER is an environment with the old one:"
        return Step(text, commands.verify(run, "--old-venv", "FOLDER"))
    return Step(f"{text}:", commands.verify(run))


def _after_writing(outcome: Outcome) -> Iterator[Step]:
    sites = [site for site in outcome.sites if site.status == "rewritten"]
    if not sites:
        return
    needed = flags.listed([f"`{package}>={version}`" for package, version in outcome.floors])
    reinstall = (
        f"Reinstall the dependencies (the code needs {needed}), and run" if needed else "Run"
    )
    yield Step(f"{reinstall} your tests.")
    tools = "tool calls, " if any(site.uses_tools for site in sites) else ""
    yield Step(
        f"On a first real run, check that {tools}usage and cache hits appear as before. A "
        "restricted API key needs write permission for `/v1/responses`."
    )


def _chores(outcome: Outcome) -> Iterator[Step]:
    for code, text in CHORES.items():
        if found := tuple(f for f in outcome.findings if f.code == code and is_chore(f)):
            yield Step(text, findings=found)


def _leftovers(outcome: Outcome, run: Run) -> Iterator[Step]:
    """What would fail the last check, whatever flags are added."""
    stuck = sum(map(tally.needs_a_person, outcome.sites))
    left = [f"{count(stuck, 'call')} that no flag frees"] if stuck else []
    skipped = 0
    if run.settings.strict or not run.check:
        skipped = sum(s.status == "skipped" and tally.fails_strict(s) for s in outcome.sites)
        left += [count(skipped, "skipped call")] if skipped else []
        for code, number in outcome.other_uses.items():
            if OTHER_USES[code].reaches_chat:
                left.append(f"{count(number, 'use')} through {OTHER_USES[code].label}")
    if left:
        mark = "--write --mark --strict" if skipped else "--write --mark"
        yield Step(
            f"Migrate or keep {flags.listed(left)}. To keep one, put `# migrate-responses: keep` "
            "above it" + (f"; `{mark}` does that for the calls." if stuck or skipped else ".")
        )
