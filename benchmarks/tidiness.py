"""Migrate copies of real repositories, and see that tidy files stay tidy.

    python benchmarks/tidiness.py CLONES --tool "migrate-responses --allow all"

CLONES is laid out as for measure.py. Ruff runs under each project's own settings. A file that
passed `ruff check` or `ruff format --check` must still pass it, and an added file must pass
whichever its changed neighbours passed. No code of the repositories is run.
"""

import json
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness import conclude, lay_out, parse_with_repositories, parser_for

Complaints = dict[tuple[str, str], str]  # by command and file


def ruff(root: Path, *arguments: str) -> "subprocess.CompletedProcess[str]":
    command = ["ruff", *arguments, "--no-cache", "--force-exclude"]
    return subprocess.run(command, cwd=root, capture_output=True, text=True)


def complaints(root: Path, names: list[str]) -> Complaints | None:
    """What Ruff says of these files, or None if it cannot read the project's settings."""
    checked = ruff(root, "check", "--no-fix", "--output-format=json", *names)
    if checked.returncode > 1:
        return None
    found: Complaints = {}
    for item in json.loads(checked.stdout or "[]"):
        key = "check", str(Path(item["filename"]).relative_to(root))
        line = f"{item['location']['row']}: {item['code']} {item['message']}\n"
        found[key] = found.get(key, "") + line
    for name in names:
        if (formatted := ruff(root, "format", "--diff", name)).returncode:
            found["format", name] = formatted.stdout
    return found


def measure(old: dict[str, bytes], root: Path, tool: list[str], tally: Counter[str]) -> Complaints:
    """The complaints that the migration brings."""
    lay_out(root, old)
    subprocess.run([*tool, "--write", "."], cwd=root, capture_output=True)
    paths = (path for pattern in ("*.py", "*.ipynb") for path in root.rglob(pattern))
    new = {str(path.relative_to(root)): path.read_bytes() for path in paths}
    written = sorted(name for name in new if new[name] != old.get(name))
    changed = [name for name in written if name in old]
    after = complaints(root, written) if changed else None
    if after is None:
        return {}
    lay_out(root, old)
    before = complaints(root, changed) or {}
    brought: Complaints = {}
    for command in ("check", "format"):
        passed = [name for name in changed if (command, name) not in before]
        added = [name for name in written if name not in old and passed]
        tally[command] += len(passed) + len(added)
        keys = ((command, name) for name in (*passed, *added))
        brought.update({key: after[key] for key in keys if key in after})
    return brought


def main() -> int:
    options, chosen = parse_with_repositories(parser_for(__doc__))
    tidy, spoilt = Counter[str](), Counter[str]()
    for repository in chosen:
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch).resolve() / "project"
            brought = measure(repository.files(), root, options.tool, tidy)
        for (command, name), complaint in brought.items():
            spoilt[command] += 1
            print(f"{repository.name}: ruff {command} {name}\n{complaint}", flush=True)
    for command, count in tidy.items():
        print(f"ruff {command}: {count - spoilt[command]} of {count} files still pass")
    return conclude([f"{count} files fail ruff {command}" for command, count in spoilt.items()])


if __name__ == "__main__":
    sys.exit(main())
