"""The plan to zero: what moves now, what each flag adds, and what is then left for a person."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from migrate_responses.outcome import OTHER_USES, Finding, Outcome, Place
from migrate_responses.report import flags, tally
from migrate_responses.report.digest import by_way, is_unread
from migrate_responses.report.run import Run
from migrate_responses.report.words import all_clear, count, skipped_links

_SKIPPED_FOR = {
    "kept": "kept by a comment",
    "test-data": "in the tests' data",
    "other-sdk": "on another vendor's SDK",
    "other-provider": "on another provider's API",
    "other-host": "on a third-party host",
    "outside-only": "outside `--only`",
}
# With both, a routed request goes to Responses on any host that is not known to lack it.
_ROUTING_ANYWHERE = {flags.ROUTING, flags.CUSTOM_ENDPOINT}


class Row(NamedTuple):
    calls: str  # their number, with a plus where flags gain them, and `?` for an estimate
    title: str
    remarks: tuple[str, ...] = ()
    causes: tuple[Finding, ...] = ()  # those that the row's flags lift, the commonest first


def summary(outcome: Outcome, run: Run) -> list[str]:
    """The totals. Every call is counted once, under its status."""
    sentences = []
    if outcome.sites:
        number = tally.totals(outcome)
        sentences.append(
            f"{count(len(outcome.sites), 'Chat Completions call')}: {number['rewritten']} "
            f"{'rewritten' if run.written else 'to rewrite'}, "
            f"{number['manual']} manual, {number['skipped']} skipped."
        )
    if outcome.changes:
        files = count(len(outcome.changes), "file")
        sentences.append(f"{files} changed." if run.written else f"{files} would change.")
    if uses := outcome.other_uses:
        kinds = (f"{number} through {OTHER_USES[code].label}" for code, number in uses.items())
        sentences.append(f"Other uses, which are not rewritten: {', '.join(kinds)}.")
    if faults := sum(finding.severity == "fault" for finding in outcome.findings):
        sentences.append(f"{count(faults, 'fault')} found.")
    if unread := {finding.place.path for finding in outcome.findings if is_unread(finding)}:
        sentences.append(f"{count(len(unread), 'file')} not analysed, which may hold more calls.")
    statuses = {site.status for site in outcome.sites}
    if statuses == {"skipped"} and not (outcome.uses_chat or outcome.changes or faults or unread):
        sentences.append("Nothing is left to migrate.")
    if not sentences and outcome.findings and not outcome.responses_calls:
        sentences.append(f"No call to rewrite, but {count(len(outcome.findings), 'finding')}.")
    return [*(sentences or [all_clear(outcome)]), *skipped_links(outcome)]


def caveat(outcome: Outcome, run: Run) -> str:
    """Says when the plan is an estimate."""
    glanced = [site for site in outcome.sites if site.is_glanced]
    if not glanced:
        return ""
    text = f"This is an estimate: {count(len(glanced), 'call')} may have further causes"
    freed = [site for site in glanced if not tally.needs_a_person(site)]
    text += ", so a row with `?` may free fewer." if freed else "."
    if any(tally.may_need_routing(site, run.settings) for site in freed):
        text += " `routing` lifts most of those, and is used only where it is needed."
    return text


def rows(outcome: Outcome, run: Run) -> Iterator[Row]:
    """Each call is in one row, so the numbers add up to the total."""
    if moving := tally.totals(outcome)["rewritten"]:
        ways = (f"{len(places)} {way}" for way, places in by_way(outcome).items())
        title = f"{'Moved' if run.written else 'Ready now'}: {', '.join(ways)}"
        yield Row(str(moving), title, tuple(_about_moved(outcome, run)))
    yield from _gains(outcome, run)
    if stuck := list(filter(tally.needs_a_person, outcome.sites)):
        also = " ".join(flags.words(flag for site in stuck for flag in tally.flags_of(site)))
        remark = f"Besides the fixes below, that takes `{also}`."
        yield Row(str(len(stuck)), "Left for a person", (remark,) if also else ())
    yield from _skipped(outcome)


def _about_moved(outcome: Outcome, run: Run) -> Iterator[str]:
    if not run.settings.store:
        yield (
            "Requests get `store=False`: Responses stores them by default, and chat did not. "
            "`--store` leaves it out."
        )
    if tally.hows(outcome)["routed"]:
        hosts = ["OpenAI", "Azure from 2025-03-01", *sorted(run.settings.allow_host)]
        is_vouched_for = run.settings.grants(flags.CUSTOM_ENDPOINT)
        if is_vouched_for:
            hosts.append("any other host that is not known to lack it")
        yield (
            f"A routed call uses Responses at {flags.listed(hosts)}. Other hosts, other SDKs and "
            "requests that only chat can carry go as before."
        )
        routed = (site for site in outcome.sites if site.how == "routed")
        codes = {finding.code for site in routed for finding in site.findings}
        if "custom-endpoint" in codes and not is_vouched_for:
            yield f"`{flags.CUSTOM_ENDPOINT}` adds the endpoints that you configure."


def _gains(outcome: Outcome, run: Run) -> Iterator[Row]:
    freed = [s for s in outcome.sites if s.status == "manual" and not tally.needs_a_person(s)]
    causes = Counter(f for site in freed for f in site.findings if f.severity == "blocker")
    of_the_sdk = {flag for site in freed if site.route == "sdk" for flag in tally.flags_of(site)}
    gains = tally.unlocks(outcome, run.settings)
    has_routing = run.settings.grants(flags.ROUTING) or any(flags.ROUTING in g.flags for g in gains)
    named: set[tuple[Place, str]] = set()
    unsure, given = tally.unsure_needs(outcome, run.settings), set[str]()
    lacking = {flag for flag in _ROUTING_ANYWHERE if not run.settings.grants(flag)}
    for gain in _with_hosts_together(gains):
        remarks = list(flags.asks(gain.flags))
        if flags.ROUTING in gain.flags:
            remarks += _replaced_by_routing(of_the_sdk & given)
        given.update(gain.flags)
        if lacking & set(gain.flags) and lacking <= given:
            remarks += _about_named_hosts(outcome)
        mark = "?" if any(needs <= given and needs & set(gain.flags) for needs in unsure) else ""
        options = flags.by_option(of_the_sdk.intersection(gain.flags))
        if not has_routing and (alternative := _routing_instead(options)):
            remarks.append(alternative)
        lifted = {(f.place, f.message): f for f, _ in causes.most_common() if f.flag in gain.flags}
        fresh = tuple(finding for cause, finding in lifted.items() if cause not in named)
        named.update(lifted)
        yield Row(f"+{gain.calls}{mark}", " ".join(flags.words(gain.flags)), tuple(remarks), fresh)


def _about_named_hosts(outcome: Outcome) -> Iterator[str]:
    """These calls are counted in other rows, as only a run tells which of them can be routed."""
    staying = (s for s in outcome.sites if s.route == "sdk" and s.status != "rewritten")
    if number := sum(any(map(_is_for_a_host, site.findings)) for site in staying):
        yield (
            f"Together, `routing` and `custom-endpoint` also route up to {count(number, 'call')} "
            "on the third-party hosts below."
        )


def _is_for_a_host(finding: Finding) -> bool:
    return (finding.flag or "").startswith("--allow-host ")


def _replaced_by_routing(earlier: set[str]) -> Iterator[str]:
    """For a user who wants the fewest flags rather than the plainest code."""
    if spare := " ".join(flags.words(filter(tally.routing_may_replace, earlier))):
        yield f"It can mostly stand in for `{spare}`, and then routes those calls too."


def _with_hosts_together(gains: list[tally.Unlock]) -> Iterator[tally.Unlock]:
    """Neighbouring steps that only name hosts ask the same, and make one row."""

    def names_hosts(gain: tally.Unlock) -> bool:
        return list(flags.by_option(gain.flags)) == ["--allow-host"]

    for are_hosts, neighbours in groupby(gains, names_hosts):
        steps = list(neighbours)
        if are_hosts:
            hosts = tuple(flag for step in steps for flag in step.flags)
            steps = [tally.Unlock(hosts, sum(step.calls for step in steps))]
        yield from steps


def _routing_instead(options: dict[str, list[str]]) -> str:
    """Routing helps only a call of which some request can move."""
    if "--allow-host" in options:
        return f"In place of a host, `{flags.ROUTING}` keeps the requests to it on chat."
    if "--ignore-host" in options:
        return f"If one does, `{flags.ROUTING}` keeps the requests to it on chat instead."
    if "--drop" in options:
        return f"If only some requests set it, `{flags.ROUTING}` keeps those on chat instead."
    return ""


def _skipped(outcome: Outcome) -> Iterator[Row]:
    reasons = [site.findings[0] for site in outcome.sites if site.status == "skipped"]
    if not reasons:
        return
    kinds = Counter(_SKIPPED_FOR.get(reason.code, reason.code) for reason in reasons)
    title = ", ".join(f"{number} {kind}" for kind, number in kinds.most_common())
    lifting = " ".join(flags.words(reason.flag for reason in reasons if reason.flag))
    remark = f"To include a host that serves /responses, pass `{lifting}`."
    yield Row(str(len(reasons)), f"Skipped: {title}", (remark,) if lifting else ())
