"""Which files hold a word: by a scan at first, and by an index once that pays."""

from migrate_responses.files.project import Project

_SCANS_BEFORE_INDEXING = 100  # the index costs about that many


class Words:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._asked: set[str] = set()

    def files(self, word: str) -> list[str]:
        """All the files with the whole word, which may start with a dot, and perhaps others."""
        self._asked.add(word)
        name = word.removeprefix(".")
        if len(self._asked) > _SCANS_BEFORE_INDEXING and name.isascii() and name.isidentifier():
            return self._project.with_word(name.encode())
        return self._project.containing(word.encode())
