"""What a run found and what it would change. Paths are POSIX, relative to the project root."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, NamedTuple

Severity = Literal["blocker", "fault", "note"]
Status = Literal["rewritten", "manual", "skipped"]
How = Literal["in-place", "converted", "routed"]
Progress = Callable[[int, int], None]  # calls analysed, calls in all
FIXED_BY_WRITING = "--write"  # the flag of a fault that the pending rewrite mends


class OtherUse(NamedTuple):
    """A kind of use that gets a note and no verdict."""

    label: str  # reads well after a number and "through"
    reaches_chat: bool = True  # False for an older API, and for documentation


OTHER_USES = {  # by the code of the note
    "langchain": OtherUse("LangChain"),
    "litellm": OtherUse("litellm"),
    "instructor": OtherUse("instructor"),
    "llamaindex": OtherUse("LlamaIndex"),
    "semantic-kernel": OtherUse("Semantic Kernel"),
    "autogen": OtherUse("AutoGen"),
    "crewai": OtherUse("CrewAI"),
    "old-sdk": OtherUse("the SDK before 1.0"),
    "batch-request": OtherUse("Batch"),
    "raw-url": OtherUse("a URL"),
    "hidden-call": OtherUse("a notebook magic"),
    "stored-completions": OtherUse("stored completions"),
    "legacy-completions": OtherUse("legacy Completions", reaches_chat=False),
    "assistants": OtherUse("the Assistants API", reaches_chat=False),
    "chat-example": OtherUse("an example in a document", reaches_chat=False),
}
# Why a skipped call does not count as a use of Chat Completions.
_EXCUSED = ("kept", "test-data", "other-sdk", "other-provider")


class Place(NamedTuple):
    path: str
    line: int  # from 1; in a notebook, within the cell
    cell: int | None = None  # from 1
    source: str = ""  # that line as the user wrote it, keys included


class Finding(NamedTuple):
    code: str
    severity: Severity
    place: Place  # the cause, which may be far from any call
    message: str
    fix: str = ""  # empty: the catalogue's advice for the code
    flag: str | None = None  # lifts a blocker; on a note, the assumption that was used
    trail: tuple[Place, ...] = ()  # the places between the cause and the call


class SiteVerdict(NamedTuple):
    """One Chat Completions call."""

    place: Place
    status: Status
    findings: tuple[Finding, ...] = ()  # every known cause, those of its unit's other calls too
    host: str | None = None  # set when the call does not surely go to OpenAI's own host
    uses_tools: bool = False
    how: How | None = None  # of a rewritten call
    route: str = "sdk"  # the name of its kind
    is_glanced: bool = False  # it was judged on part of a large project, so may have more causes


class Change(NamedTuple):
    path: str
    before: bytes | None  # None: a new file
    after: bytes


class Outcome(NamedTuple):
    sites: tuple[SiteVerdict, ...] = ()
    findings: tuple[Finding, ...] = ()  # each once, with or without a site
    changes: tuple[Change, ...] = ()
    floors: tuple[tuple[str, str], ...] = ()  # each package, and the least version the edits need
    files_read: int = 0
    skipped_links: tuple[str, ...] = ()  # links that leave the project, and were not followed
    responses_calls: int = 0  # in the files that were read

    @property
    def other_uses(self) -> dict[str, int]:
        """How many uses there are without a verdict, by their code in `OTHER_USES`, most first."""
        codes = (finding.code for finding in self.findings if finding.code in OTHER_USES)
        return dict(Counter(codes).most_common())

    @property
    def uses_chat(self) -> bool:
        """Whether code without a keep comment reaches Chat Completions once the changes are made.

        Routed calls do not count, nor do those that another vendor's SDK or protocol serves.
        """
        staying = (site for site in self.sites if site.status != "rewritten")
        return any(OTHER_USES[code].reaches_chat for code in self.other_uses) or any(
            site.status == "manual" or site.findings[0].code not in _EXCUSED for site in staying
        )
