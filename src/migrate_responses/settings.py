"""What the user asked for, from the command line and `[tool.migrate-responses]`."""

from typing import NamedTuple

ASSUMPTIONS = (
    "custom-endpoint",
    "unknown-client",
    "azure-version",
    "text-history",
    "adapters",
    "routing",
    "closed-world",
    "raise-token-limit",
    "split-readers",
    "stale-tests",
)
DROPPABLE = (
    "seed",
    "stop",
    "frequency_penalty",
    "presence_penalty",
    "logit_bias",
    "prediction",
)
ONLY = ("tools",)


class Settings(NamedTuple):
    allow: frozenset[str] = frozenset()  # names from ASSUMPTIONS; "all" is already expanded
    allow_host: frozenset[str] = frozenset()  # lower case, without scheme or path
    ignore_host: frozenset[str] = frozenset()  # hosts that no deployment uses any more
    drop: frozenset[str] = frozenset()
    only: str | None = None
    store: bool = False
    strict: bool = False  # `--check` also fails for every other use of Chat Completions
    mark: bool = False
    whole_units: bool = False  # a chosen call may take edits outside the chosen paths with it
    exclude: tuple[str, ...] = ()
    lists_tools: bool = True  # find out `uses_tools` for the calls that stay, too

    def grants(self, flag: str) -> bool:
        """Whether a finding's flag, such as `--drop seed`, was given."""
        if flag == "--whole-units":
            return self.whole_units
        option, _, value = flag.partition(" ")
        given = {
            "--allow": self.allow,
            "--allow-host": self.allow_host,
            "--ignore-host": self.ignore_host,
            "--drop": self.drop,
        }
        return value in given.get(option, ())
