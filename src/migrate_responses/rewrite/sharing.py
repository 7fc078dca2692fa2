"""A helper that several modules of a package need is written once, in a private module."""

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import chain, count
from typing import NamedTuple

import libcst as cst

from migrate_responses.adapters.placement import is_bound_to_its_neighbours, place
from migrate_responses.files.documents import Unreadable, open_document
from migrate_responses.files.project import Project
from migrate_responses.outcome import Change
from migrate_responses.rewrite import files
from migrate_responses.rewrite.edits import (
    CannotRewrite,
    Edit,
    Helper,
    Imported,
    Replace,
    pieces_of,
)
from migrate_responses.rewrite.imports import Imports
from migrate_responses.rewrite.placement import Placement
from migrate_responses.rewrite.style import Style
from migrate_responses.syntax.source import Source
from migrate_responses.syntax.tree import Tree
from migrate_responses.syntax.validity import syntax_error

_MODULE = "_responses_helpers"
_DOCSTRING = '"""Small functions for working with the OpenAI Responses API."""'

Shared = tuple[tuple[str, Imported], ...]  # each helper's name, and the import that stands for it


class Sharing(NamedTuple):
    imports: dict[Source, Shared]
    changes: list[Change]


def share(
    project: Project, edits: Mapping[Source, Iterable[Edit]], read: Callable[[str], str]
) -> Sharing:
    """Decide which helpers each source imports. `read` gives the text of a settings file."""
    wanted = {source: found for source, each in edits.items() if (found := _helpers(each))}
    has_module = any(_MODULE in path for path in project.sources)
    packages: dict[str, dict[Source, list[Helper]]] = defaultdict(dict)
    if len(wanted) > 1 or has_module:
        for source, helpers in wanted.items():
            if is_bound_to_its_neighbours(project, source.path):
                packages[place(project, source.path).folder][source] = helpers
    sharing = Sharing({}, [])
    for folder, users in packages.items():
        with suppress(CannotRewrite):  # each module then gets its own copy
            _share_in(project, folder, users, read, sharing)
    return sharing


def _share_in(
    project: Project,
    folder: str,
    users: dict[Source, list[Helper]],
    read: Callable[[str], str],
    sharing: Sharing,
) -> None:
    path, earlier = _module_in(project, folder)
    counts = Counter(name for helpers in users.values() for name in {h.name for h in helpers})
    common = (h for h in chain(*users.values()) if earlier or counts[h.name] > 1)
    names = {helper.name for helper in _with_needs(common)}
    helpers = [helper for helper in chain(*users.values()) if helper.name in names]
    if not helpers:
        return
    model = next(iter(users))
    text, spelled = _with_helpers(path, earlier, helpers, Style(model, read), read)
    if earlier:
        sharing.changes.append(Change(path, project.read(path), earlier.document.encode(text)))
    else:
        newline = "\r\n" if b"\r\n" in project.read(model.path) else "\n"
        sharing.changes.append(Change(path, None, text.replace("\n", newline).encode()))
    for source in users:
        module = place(project, source.path).prefix + posixpath.basename(path).removesuffix(".py")
        sharing.imports[source] = tuple((n, Imported(module, spelled[n])) for n in spelled)


def _helpers(edits: Iterable[Edit]) -> list[Helper]:
    """Those that the edits use, and those that these need."""
    pieces = (piece for edit in edits for piece in pieces_of(edit))
    return list(_with_needs(piece for piece in pieces if isinstance(piece, Helper)))


def _with_needs(helpers: Iterable[Helper]) -> Iterator[Helper]:
    for helper in helpers:
        yield helper
        yield from _with_needs(helper.needs)


def _module_in(project: Project, folder: str) -> tuple[str, Source | None]:
    """The module's path, and its source if an earlier run wrote it. Ignored files count."""
    for number in count(1):
        stem = posixpath.join(folder, _MODULE + f"_{number}" * (number > 1))
        path, file = f"{stem}.py", project.root / f"{stem}.py"
        if (project.root / stem).exists() or file.is_symlink():
            continue
        if not file.exists():
            return path, None
        try:
            source = Source(path, open_document(path, project.read(path)))
        except (OSError, Unreadable):
            continue
        if _DOCSTRING in source.text and syntax_error(source.text) is None:
            return path, source
    raise AssertionError


def _with_helpers(
    path: str,
    earlier: Source | None,
    helpers: list[Helper],
    habits: Style,
    read: Callable[[str], str],
) -> tuple[str, dict[str, str]]:
    """The module's new text, and the name that each helper has in it.

    The module gets a last statement that uses the helpers, and is edited like any other file.
    """
    text = (earlier.text if earlier else _DOCSTRING).rstrip() + "\n\n\npass\n"
    source, tree = Source(path, open_document(path, text.encode())), Tree()
    user = cst.ensure_type(tree.parse(source.top, None), cst.Module).body[-1]
    style = Style(source, read)
    if not earlier:
        style.indent, style.quote = habits.indent, habits.quote
    placement = Placement(Imports(tree, source), style, lambda _: False, None, appends=True)
    one_to_a_line = tuple(piece for helper in helpers for piece in (helper, "\n"))[:-1]
    lines = files.rewrite(placement, [Replace(user, one_to_a_line)]).splitlines()
    body, uses = lines[: -len(helpers)], lines[-len(helpers) :]
    spelled = {helper.name: name for helper, name in zip(helpers, uses, strict=True)}
    return "\n".join(body).rstrip() + "\n", spelled
