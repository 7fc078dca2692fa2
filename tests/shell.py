"""For tests of the command and its reports: small trees, the installed command, made outcomes."""

import os
import subprocess
import sysconfig
from pathlib import Path

from migrate_responses.outcome import Change, Finding, Outcome, Place, SiteVerdict

COMMAND = str(Path(sysconfig.get_path("scripts"), "migrate-responses"))
KEY = "sk-proj-" + "Ab1" * 12
PLAIN = """\
from openai import OpenAI

client = OpenAI()
response = client.chat.completions.create(
    model="gpt-4o", messages=[{"role": "user", "content": "Hi"}]
)
print(response.choices[0].message.content)
"""
SEEDED = PLAIN.replace('model="gpt-4o",', 'model="gpt-5.5", seed=1,')


def lay_out(root: Path, files: dict[str, str | bytes]) -> Path:
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return root


def snapshot(root: Path) -> dict[str, bytes]:
    files = (path.relative_to(root) for path in root.rglob("*") if path.is_file())
    return {
        path.as_posix(): (root / path).read_bytes() for path in files if ".git" not in path.parts
    }


def run(folder: Path, *arguments: str, **environment: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [COMMAND, *arguments],
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
    )


def git(folder: Path, *arguments: str, given: bytes | None = None) -> bytes:
    options = ["user.name=Test", "user.email=test@example.com", "core.autocrlf=false"]
    command = ["git", *(word for option in options for word in ("-c", option)), *arguments]
    done = subprocess.run(command, cwd=folder, input=given, capture_output=True, env=without_git())
    assert done.returncode == 0, done.stderr
    return done.stdout


def without_git() -> dict[str, str]:
    """The environment, less what would point git at the repository that runs the tests."""
    return {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}


def blocker(code: str, line: int = 1, flag: str | None = None, source: str = "x = 1") -> Finding:
    return Finding(code, "blocker", Place("app/llm.py", line, None, source), "Why.", flag=flag)


def manual(line: int, *findings: Finding) -> SiteVerdict:
    return SiteVerdict(Place("app/calls.py", line), "manual", findings)


def outcome_of(
    *sites: SiteVerdict, loose: tuple[Finding, ...] = (), changed: bool = False
) -> Outcome:
    findings = dict.fromkeys([*(finding for site in sites for finding in site.findings), *loose])
    changes = (Change("app/calls.py", b"old\n", b"new\n"),) if changed else ()
    return Outcome(sites, tuple(findings), changes)


ENDPOINT = Finding(
    "custom-endpoint",
    "blocker",
    Place("app/llm.py", 3, None, f'client = OpenAI(base_url=cfg[url], api_key="{KEY}")'),
    "The base URL is read from `cfg[url]`.",
    flag="--allow custom-endpoint",
    trail=(Place("app/deps.py", 8, None, "    return client"),),
)
SEED = blocker("unsupported-parameter", 20, "--drop seed", "seed=1,")
DUMP = blocker("whole-object", 30, source="print(response)")
FAULT = Finding("made-up-fault", "fault", Place("lab.ipynb", 2, 4, "r.choices"), "No choices.")
KEPT = Finding("kept", "note", Place("app/calls.py", 60), "A comment keeps this call.")
REWRITTEN = SiteVerdict(
    Place("app/calls.py", 50), "rewritten", (), "gateway.example", True, "in-place"
)
MIXED = outcome_of(
    manual(10, ENDPOINT),
    manual(11, ENDPOINT),
    manual(12, ENDPOINT, SEED),
    manual(13, ENDPOINT, DUMP),
    REWRITTEN,
    SiteVerdict(Place("app/calls.py", 61), "skipped", (KEPT,)),
    loose=(FAULT,),
    changed=True,
)
