"""Makes the user's text fit to show: no keys, and nothing that a terminal would obey."""

import re

_MASK = "***"
_SECRET_NAME = r"[\w-]{0,40}?(?:api[_-]?key|[_-]key|secret|passw(?:or)?d|token)"
# In each, the secret is what follows the first group. They are compiled when first used.
_SECRETS = (
    r"(?<![A-Za-z0-9])(sk-|gsk_|xai-|pplx-|nvapi-|csk-|hf_|gh[pousr]_|github_pat_|AIza)"
    r"(?=[\w-]{0,200}[A-Z0-9]|[a-z]{20})[\w-]{8,}",
    r"(?i)(\bbearer +)(?=[\w.~+/=-]{0,200}\d)[\w.~+/=-]{8,}",
    r"(://)[^/\s@'\"{}]+(?=@)",
    r"(?i)([?&](?:[\w-]{0,40}(?:key|token|secret)|sig|code)=)[^&\s'\"{}]+",
    # A literal given to a telling name: assigned, passed, as a dict's value or getenv's default.
    rf"(?i)(\b{_SECRET_NAME}(?:['\"]\]?)?(?: *: *\w+)?(?:\) or|\s*[=:,])\s*[rbu]?['\"])"
    r"(?!(?-i:[A-Z_]+['\"]|[a-z_]{1,19}['\"]))(?![\w-]{0,12}\*\*\*)[^'\"\s{}]{8,}",
    r"(\b[A-Z_]{0,40}(?:KEY|SECRET|PASSWORD|TOKEN) *= *)"
    r"(?=[\w+/=-]{0,200}\d)[\w+/=-]{8,}(?![\w(.])",
    r"(?<![\w/-])()[0-9a-f]{32}(?![\w-])",  # Azure's keys have no prefix
)
_CONTROL = r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]"


def mask(text: str) -> str:
    """Replace whatever looks like a key or a password."""
    for pattern in _SECRETS:
        text = re.sub(pattern, rf"\g<1>{_MASK}", text)
    return text


def inert(line: str) -> str:
    """Break up what a CI runner would take for a command, were the line to reach its log."""
    if line.lstrip().startswith("::"):
        line = line.replace("::", ": :", 1)
    return line.replace("##[", "## [").replace("##vso[", "## vso[")


def harmless(line: str) -> str:
    """Spell out line breaks, escape sequences and changes of direction. Tabs stay."""
    if line.isprintable():
        return line
    return re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], line)
