"""Where a project sets one of the environment variables that the SDK reads."""

import re
from collections.abc import Iterator

from migrate_responses.engine.context import Context, remembered
from migrate_responses.outcome import Place

_SETTINGS_FILE = re.compile(
    r"(\.(sh|ps1|bat|cmd|ya?ml|toml|json|ini|cfg|conf|tf|service)|(^|/)(Dockerfile[^/]*|[^/.]*file))$"
)
_LARGEST_SETTINGS = 100_000  # bytes; a larger file holds data
_QUOTE = r"""\\?["']"""  # escaped in a notebook
_IS_READ = re.compile(r"(getenv|\bget|\bpop|delenv|unsetenv|\benv|\bconfig)\((\s|\\n|\")*$")
_OPENAI = re.compile(rf"[=,:]\s*({_QUOTE})?https://api\.openai\.com/")


@remembered
def setting(context: Context, variable: str) -> Place | None:
    """Where the project's code or settings give the variable a value other than OpenAI's URL."""
    project, name = context.project, variable.encode()
    for paths, find in ((project.containing(name), _in_code), (_settings(context), _in_settings)):
        for path in (path for path in paths if name in project.read(path)):
            text = project.read(path).decode("utf-8-sig", "replace")
            for offset in find(text, variable):
                start = text.rfind("\n", 0, offset) + 1
                line = text[start:].partition("\n")[0]
                is_default = _OPENAI.search(line) and "getenv" not in line
                if not line.lstrip(' \t"').startswith("#") and not is_default:
                    return Place(path, text.count("\n", 0, start) + 1)
    return None


def _in_code(text: str, variable: str) -> Iterator[int]:
    """Code can set it in any number of ways, so each mention counts that is not plainly a read."""
    for found in re.finditer(rf"{_QUOTE}{variable}{_QUOTE}", text):
        before, after = text[max(found.start() - 80, 0) : found.start()], text[found.end() :][:40]
        is_item = before.endswith("[") and re.match(r"\](?!\s*=[^=])", after)
        is_read = (is_item and re.search(r"[\w\])]\[$", before)) or _IS_READ.search(before)
        if not is_read and not re.match(r" +(not +)?in\b", after):
            yield found.start()
    keyword = rf"""(?:%env +|(?:update|dict)\([^)]*\b){variable}\b[ =]"""
    yield from (found.end() for found in re.finditer(keyword, text))


def _in_settings(text: str, variable: str) -> Iterator[int]:
    value = r"""["']?[ \t]*[=: ][ \t]*(?!""|''|null\b)[^\s#=]|["']?\s+value"""
    return (found.start() for found in re.finditer(rf"(?<![\w${{.]){variable}(?:{value})", text))


@remembered
def _settings(context: Context) -> list[str]:
    project = context.project
    named = filter(_SETTINGS_FILE.search, project.files)
    return [*project.env_files, *(p for p in named if project.is_small(p, _LARGEST_SETTINGS))]
