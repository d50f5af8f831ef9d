"""The caller's directory, variables, clock and zone, as a value: the resident process serves many callers."""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from qmd.argv import deadline_in, is_on

_PLACES = (
    "QMD_WORKSPACE", "QMD_CONFIG_DIR", "INDEX_PATH", "QMD_MODEL_DIR",
    "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME",
)  # fmt: skip
_POSIX_OFFSET = r"[+-]?([01]?\d|2[0-3])(:[0-5]\d){0,2}"
_POSIX_ZONE = rf"[A-Za-z]{{3,}}{_POSIX_OFFSET}([A-Za-z]{{3,}}({_POSIX_OFFSET})?(,[^,]+,[^,]+)?)?"


class Environment(NamedTuple):
    directory: Path
    variables: Mapping[str, str]

    def get(self, name: str) -> str:
        return self.variables.get(name, "")

    def flag(self, name: str, default: bool = False) -> bool:
        return is_on(self.get(name), default=default)

    def with_variables(self, **variables: str) -> "Environment":
        return self._replace(variables={**self.variables, **variables})

    @property
    def home(self) -> Path:
        return Path(self.get("HOME") or Path.home())

    def path(self, text: str | os.PathLike[str], base: Path | None = None) -> Path:
        """The path made absolute, with links left as they are."""
        text = os.fspath(text)
        if "\0" in text:
            raise QmdError("a path cannot hold a NUL character")
        if text == "~" or text.startswith("~/"):
            text = f"{self.home}{text[1:]}"
        return Path(os.path.normpath((base or self.directory) / text))

    def is_home(self, folder: Path) -> bool:
        return os.path.realpath(folder) == os.path.realpath(self.home)

    def absolute_places(self) -> dict[str, str]:
        """The variables that name places, made absolute for a process that works in another folder."""
        return {name: str(self.path(self.get(name))) for name in _PLACES if self.get(name)}

    def abbreviated(self, path: str | Path) -> str:
        return (
            f"~/{Path(path).relative_to(self.home).as_posix()}" if Path(path).is_relative_to(self.home) else str(path)
        )

    def _folder(self, variable: str, default: str) -> Path:
        return self.path(self.get(variable) or self.home / default) / "qmd"

    @property
    def config_folder(self) -> Path:
        return self.path(self.get("QMD_CONFIG_DIR") or self._folder("XDG_CONFIG_HOME", ".config"))

    @property
    def cache_folder(self) -> Path:
        return self._folder("XDG_CACHE_HOME", ".cache")

    @property
    def data_folder(self) -> Path:
        """The folder for what cannot be rebuilt."""
        return self._folder("XDG_DATA_HOME", ".local/share")

    @property
    def model_folder(self) -> Path:
        return self.path(self.get("QMD_MODEL_DIR") or self.cache_folder / "models")

    @property
    def zone(self) -> tzinfo | None:
        """The zone that `TZ` names, or None for this process's own."""
        name = self.get("TZ").lstrip(":")
        if not name:
            return None
        try:
            return _zone_named(name)
        except (ValueError, OSError):
            raise QmdError(f"TZ={name} is not a time zone; use a name such as Asia/Shanghai") from None

    def now(self) -> datetime:
        zone = self.zone
        fixed = self.get("QMD_NOW")
        if not fixed:
            return datetime.now(zone).astimezone(zone)
        try:
            moment = datetime.fromisoformat(fixed)
            return moment.replace(tzinfo=moment.tzinfo or zone).astimezone(zone)
        except (ValueError, OverflowError):
            raise QmdError(f"QMD_NOW={fixed} is not an ISO date or time, such as 2026-03-05T09:30") from None

    @property
    def deadline(self) -> float | None:
        try:
            return deadline_in(self.get("QMD_DEADLINE"))
        except ValueError as error:
            raise QmdError(str(error)) from None


def _zone_named(name: str) -> tzinfo:
    """Reads a zone's name, a zone file, or a POSIX rule such as `CST-8`."""
    # Not dateutil's `gettz`: its import is too slow for a search, and it turns the sign of `UTC-8` round.
    from zoneinfo import ZoneInfo

    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name)
    if name.upper() in ("UTC", "GMT", "Z"):
        return UTC
    from dateutil import tz

    if os.path.isabs(name):
        return tz.tzfile(name)
    # dateutil knows no bracketed labels, as in `<+08>-8`, and takes a word without an offset for UTC.
    rule = re.sub(r"<[A-Za-z0-9+-]{3,}>", "LOCAL", name)
    if not re.fullmatch(_POSIX_ZONE, rule):
        raise ValueError(name)
    return tz.tzstr(rule, posix_offset=True)


def spelled_directory(actual: str, variables: Mapping[str, str]) -> Path:
    """The directory as the shell's `PWD` spells it, if that is the same place."""
    spelled = variables.get("PWD", "")
    return Path(spelled if os.path.isabs(spelled) and os.path.realpath(spelled) == actual else actual)


def current_directory() -> Path:
    try:
        return spelled_directory(os.getcwd(), os.environ)
    except FileNotFoundError:
        raise QmdError("the current directory no longer exists; change to another") from None
