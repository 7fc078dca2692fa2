"""Code for the SDK before 1.0 migrates in two steps, both in memory.

The first takes it to the current SDK's `chat.completions`, and the second is the pipeline for any
such code. A unit in which no call then reaches Responses is left as it is.
"""

import re

from migrate_responses.files.project import Project
from migrate_responses.flow.core.loader import Parsed
from migrate_responses.outcome import Outcome, Progress
from migrate_responses.plan import pipeline
from migrate_responses.sdk.needles import may_use_the_old_sdk
from migrate_responses.settings import Settings
from migrate_responses.syntax import imports
from migrate_responses.syntax.blanking import blank

_OLD_USE = r"openai\.ChatCompletion\b|ChatCompletion(?<!\wChatCompletion)[\s\\]*\.[\s\\]*a?create\b"


def run(project: Project, settings: Settings, paths: list[str], progress: Progress) -> Outcome:
    """`paths` are the chosen files that may hold something of interest."""
    parsed = Parsed(project)
    old = [path for path in paths if _names_the_old_sdk(project, path)]
    if not old:
        return pipeline.run(parsed, settings, paths, progress)
    from migrate_responses.plan.first_step import Upgrade

    upgrade = Upgrade(parsed, settings, old)

    def both_steps(given: Settings) -> Outcome:
        first = upgrade.render(given.mark)
        moved = [call.path for unit in upgrade.ready for call in upgrade.chat_calls(unit)]
        contents = {change.path: change.after for change in first.changes}
        edited = Parsed(project.edited(contents), parsed.tree) if contents else parsed
        return upgrade.join(first, pipeline.run(edited, given, sorted({*paths, *moved}), progress))

    unmarked = settings._replace(mark=False)  # a mark would hide why a call stays
    joined = both_steps(unmarked)
    while upgrade.give_up_where_nothing_moves():
        joined = both_steps(unmarked)
    return both_steps(settings) if settings.mark else joined


def _names_the_old_sdk(project: Project, path: str) -> bool:
    """The needle also finds docstrings, and the current SDK's type of the same name."""
    data = project.read(path)
    if not may_use_the_old_sdk(data):
        return False
    code = blank(data.decode("latin-1"), show_fields=True)
    if path.endswith(".ipynb") or re.search(_OLD_USE, code):
        return True
    named = (each for each in imports.in_file(project, path) if each.name == "ChatCompletion")
    unjudged = (each for each in named if each.alias or each.package == "openai")
    return any(not each.module.startswith("openai.types") for each in unjudged)
