"""The bytes that make a file worth parsing."""

CHAT = b".completions"


def may_matter(data: bytes) -> bool:
    return CHAT in data
