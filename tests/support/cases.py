"""Case files: a program, what its migration must achieve, and a snapshot of the result."""

import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path

import pytest

Files = dict[str, str]

CASES = Path(__file__).parents[1] / "fixtures" / "cases"
HEADERS = {
    "expect", "why", "flags", "run", "env", "needs", "needs-after",
    "shows", "lacks", "codes", "remain", "waive",
}  # fmt: skip
EXPECTED = "expected/"
ADAPTER = re.compile(r"(^|/)responses_adapter(_\d+)?\.py$")
GENERATED = "# The generated module.\n"  # stands for the adapter's text in a snapshot


@dataclass
class Case:
    """The headers are described in tests/fixtures/cases/README.md."""

    files: Files
    header: dict[str, str] = field(default_factory=lambda: {"expect": "migrate"})
    expected: Files = field(default_factory=dict)  # the files that the migration changes or adds

    def __post_init__(self) -> None:
        if unknown := self.header.keys() - HEADERS:
            raise ValueError(f"unknown headers: {sorted(unknown)}")
        if self.header.get("expect") not in ("migrate", "keep", "either"):
            raise ValueError("the header 'expect' must be migrate, keep or either")

    def words(self, header: str) -> list[str]:
        return shlex.split(self.header.get(header, ""))


def case_paths(needs: bool = False) -> list[Path]:
    """The cases that run on the packages of this environment, or those that need their own."""
    paths = sorted(CASES.rglob("*.case"))
    return [path for path in paths if ("needs" in read_case(path).header) == needs]


def sampled(paths: list[Path], step: int) -> list[object]:
    """Parameters of which one in `step` runs with the quick tests, and the rest under --needs."""
    slow = [pytest.mark.needs]
    return [pytest.param(p, marks=slow if n % step else []) for n, p in enumerate(paths)]


def case_name(path: Path) -> str:
    return f"{path.parent.name}/{path.stem}"


def read_case(path: Path) -> Case:
    head, *rest = re.split(r"(?m)^-- (\S+) --\n", path.read_bytes().decode())
    sections = list(zip(rest[::2], rest[1::2], strict=True))
    return Case(
        {name: text for name, text in sections if not name.startswith(EXPECTED)},
        dict(line.split(": ", 1) for line in head.splitlines() if line),
        {name.removeprefix(EXPECTED): text for name, text in sections if name.startswith(EXPECTED)},
    )


def write_case(path: Path, case: Case) -> None:
    sections = case.files | {EXPECTED + name: text for name, text in sorted(case.expected.items())}
    head = "".join(f"{key}: {value}\n" for key, value in case.header.items())
    body = "".join(f"-- {name} --\n{text}" for name, text in sections.items())
    path.write_bytes((head + body).encode())


def write_files(root: Path, files: Files) -> None:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode("utf-8", "surrogateescape"))


def read_files(root: Path) -> Files:
    return {
        path.relative_to(root).as_posix(): path.read_bytes().decode("utf-8", "surrogateescape")
        for path in sorted(root.rglob("*"))
        if path.is_file()
    }


def changed(before: Files, after: Files) -> Files:
    """The snapshot of a migration: the files that it changes or adds."""
    names = (name for name, text in after.items() if text != before.get(name))
    return {name: GENERATED if ADAPTER.search(name) else after[name] for name in names}
