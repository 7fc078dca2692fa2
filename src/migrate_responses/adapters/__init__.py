"""The conversion functions that `--allow adapters` adds to a project, and where they go."""

import ast
import posixpath
from collections.abc import Set as AbstractSet
from itertools import count

from migrate_responses.adapters.choices import choices_for
from migrate_responses.adapters.placement import place
from migrate_responses.adapters.render import extend, is_adapter, render
from migrate_responses.files.documents import Unreadable, open_document
from migrate_responses.files.project import Project
from migrate_responses.outcome import Change
from migrate_responses.settings import Settings

__all__ = ["adapter_change", "adapter_module", "is_adapter_file", "script_module"]
_NAME = "responses_adapter"


def adapter_module(project: Project, source: str) -> tuple[str, str]:
    """The adapter file for this source, and the MODULE of `from MODULE import name`."""
    folder, prefix, _ = place(project, source)
    names = (_NAME + f"_{number}" * (number > 1) for number in count(1))
    name = next(name for name in names if _is_available(project, posixpath.join(folder, name)))
    return posixpath.join(folder, f"{name}.py"), prefix + name


def script_module(project: Project, source: str) -> str | None:
    """The MODULE to use where `__package__` is empty, if no one import serves this source.

    That is so for a file that is both imported from its package and run by its path.
    """
    also_script = place(project, source).also_script
    return adapter_module(project, source)[1].lstrip(".") if also_script else None


def adapter_change(
    project: Project,
    path: str,
    names: AbstractSet[str],
    settings: Settings,
    own_chat_hosts: tuple[str, ...] = (),
) -> Change | None:
    """Create the adapter file with these functions, or add those that it lacks."""
    choices = choices_for(settings, own_chat_hosts)
    if not (project.root / path).exists():
        return Change(path, None, render(names, choices).encode()) if names else None
    before = project.read(path)
    document = open_document(path, before)
    after = document.encode(extend(document.text, names, choices))
    return Change(path, before, after) if after != before else None


def is_adapter_file(project: Project, path: str) -> bool:
    """Whether an earlier run added this file. Its own calls are not for migrating."""
    is_named = posixpath.basename(path).startswith(_NAME)
    return is_named and is_adapter(project.read(path).decode("utf-8", "replace"))


def _is_available(project: Project, module: str) -> bool:
    """Whether nothing has this name, or an earlier run's adapter does. Ignored files count."""
    path = f"{module}.py"
    if (project.root / module).exists() or (project.root / path).is_symlink():
        return False
    if not (project.root / path).exists():
        return True
    try:
        text = open_document(path, project.read(path)).text
        return is_adapter(text) and bool(ast.parse(text).body)
    except (OSError, SyntaxError, Unreadable):
        return False
