"""The requirements that a script or a notebook states for itself."""

import re
from collections.abc import Mapping

from packaging.version import Version

from migrate_responses.files.documents import Unreadable
from migrate_responses.files.documents.cells import CodeCell, CodeCells
from migrate_responses.pins.commands import in_cell, in_python_strings
from migrate_responses.pins.formats import finder_for, in_script
from migrate_responses.pins.manifest import Manifest

_MAY_INSTALL = re.compile(rb"install|requirements| add | --with")


def inline_manifests(path: str, data: bytes) -> list[Manifest]:
    may_install = _MAY_INSTALL.search(data) is not None
    if not path.endswith(".ipynb"):
        found = [Manifest(path, data, in_script)] if b"# /// script" in data else []
        if may_install and not found and not finder_for(path):
            found.append(Manifest(path, data, in_python_strings))
        return found
    try:
        return [_of_cell(path, cell) for cell in CodeCells(data).cells] if may_install else []
    except Unreadable:  # the analysis reports it
        return []


def raise_in_notebook(path: str, data: bytes, floors: Mapping[str, Version]) -> bytes:
    notebook = CodeCells(data)
    raised = (_of_cell(path, cell).raised(floors) for cell in notebook.cells)
    return notebook.encode([source.decode(errors="surrogatepass") for source in raised])


def _of_cell(path: str, cell: CodeCell) -> Manifest:
    return Manifest(path, cell.source.encode(errors="surrogatepass"), in_cell, cell.number)
