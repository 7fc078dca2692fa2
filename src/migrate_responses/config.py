"""Checks the options, from the command line and `[tool.migrate-responses]`, into Settings."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from migrate_responses.files.ignore import is_anchored
from migrate_responses.files.root import common_folder, find_root
from migrate_responses.settings import ASSUMPTIONS, DROPPABLE, ONLY, Settings

_LISTS = ("allow", "allow-host", "ignore-host", "drop", "exclude")
_SCALARS = {
    "only": (str, "a string"),
    "store": (bool, "true or false"),
    "strict": (bool, "true or false"),
}
_HOST = re.compile(r"(?:[a-z][a-z0-9+.-]*://)?(?:[^/@\s]*@)?([\w.:\[\]-]+)(?:[/?#]\S*)?")


class SettingsError(Exception):
    """The user asked for something that does not exist."""


def load_settings(paths: Sequence[Path], given: Mapping[str, Any]) -> Settings:
    """The configuration with the command line's options, keyed by their names, on top."""
    root, here = find_root(paths), Path.cwd().resolve()
    start = here if here.is_relative_to(root) else common_folder(paths).resolve()
    typed = _checked(given, here, root)
    lasting = _configured(start if start.is_relative_to(root) else root, root)
    return typed._replace(
        allow=lasting.allow | typed.allow,
        allow_host=lasting.allow_host | typed.allow_host,
        ignore_host=lasting.ignore_host | typed.ignore_host,
        drop=lasting.drop | typed.drop,
        only=typed.only or lasting.only,
        store=typed.store or lasting.store,
        strict=typed.strict or lasting.strict,
        exclude=lasting.exclude + typed.exclude,
    )


def check_name(option: str, name: str, valid: Sequence[str]) -> None:
    if name not in valid:
        from difflib import get_close_matches

        hint = "".join(f" Did you mean {near!r}?" for near in get_close_matches(name, valid, 1))
        raise SettingsError(f"{option}: {name!r} is not one of {', '.join(valid)}.{hint}")


def _configured(start: Path, root: Path) -> Settings:
    """The nearest table between a folder and the root."""
    for folder in (start, *start.parents):
        file = folder / "pyproject.toml"
        try:
            if (table := _table(file)) is not None:
                return _checked(table, folder, root)
        except (SettingsError, OSError, ValueError) as error:
            raise SettingsError(f"{file}: {error}") from error
        if folder == root:
            break
    return Settings()


def _table(file: Path) -> dict[str, Any] | None:
    if not file.is_file() or b"migrate-responses" not in (data := file.read_bytes()):
        return None
    import tomllib

    tools = tomllib.loads(data.decode("utf-8-sig")).get("tool")
    if not isinstance(tools, dict) or (table := tools.get("migrate-responses")) is None:
        return None
    if not isinstance(table, dict):
        raise SettingsError("tool.migrate-responses must be a table.")
    for key, value in table.items():
        check_name("[tool.migrate-responses]", key, (*_LISTS, *_SCALARS))
        if key in _SCALARS:
            kind, description = _SCALARS[key]
            if not isinstance(value, kind):
                raise SettingsError(f"{key} must be {description}.")
        elif not isinstance(value, list) or not all(isinstance(item, str) for item in value):
            raise SettingsError(f"{key} must be a list of strings.")
    return table


def _checked(options: Mapping[str, Any], folder: Path, root: Path) -> Settings:
    allow = _names("allow", options, (*ASSUMPTIONS, "all"))
    if (only := options.get("only")) is not None:
        check_name("only", only, ONLY)
    return Settings(
        allow=frozenset(ASSUMPTIONS) if "all" in allow else allow,
        allow_host=_hosts("allow-host", options),
        ignore_host=_hosts("ignore-host", options),
        drop=_names("drop", options, DROPPABLE),
        only=only,
        store=options.get("store", False),
        strict=options.get("strict", False),
        mark=options.get("mark", False),
        whole_units=options.get("whole-units", False),
        exclude=tuple(_from_root(glob, folder, root) for glob in options.get("exclude", ())),
    )


def _names(option: str, options: Mapping[str, Any], valid: Sequence[str]) -> frozenset[str]:
    names = _split(options.get(option, ()))
    for name in names:
        check_name(option, name, valid)
    return frozenset(names)


def _split(values: Iterable[str]) -> list[str]:
    return [part.strip() for value in values for part in value.split(",") if part.strip()]


def _hosts(option: str, options: Mapping[str, Any]) -> frozenset[str]:
    return frozenset(_host(option, value) for value in _split(options.get(option, ())))


def _host(option: str, value: str) -> str:
    if not (match := _HOST.fullmatch(value.lower())):
        raise SettingsError(f"{option}: {value!r} is not a host name, such as openrouter.ai.")
    return match[1]


def _from_root(glob: str, folder: Path, root: Path) -> str:
    """Respell a pattern that was written in `folder` so that it holds from the root."""
    sign, pattern = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
    if not is_anchored(pattern):
        return glob
    import posixpath

    if Path(pattern).is_relative_to(root):
        folder, pattern = root, Path(pattern).relative_to(root).as_posix()
    if folder.is_relative_to(root):
        prefix = re.sub(r"[\[\]*?\\]", r"\\\g<0>", folder.relative_to(root).as_posix())
        pattern = f"{prefix}/{pattern}"
    elif (path := (folder / pattern).resolve()).is_relative_to(root):
        pattern = path.relative_to(root).as_posix()
    return f"{sign}/{posixpath.normpath(pattern).lstrip('/')}{'/' if glob.endswith('/') else ''}"
