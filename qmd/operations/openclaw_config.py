"""What the user has chosen in OpenClaw's own config, which our plugin must not undo."""

from functools import reduce
from pathlib import Path
from typing import Any

import json5

from indexer.errors import QmdError
from qmd.config.environment import Environment

_BUNDLED_PLUGIN = "memory-core"
_DEEPEST_INCLUDE = 10


def config_file(environment: Environment) -> Path:
    profile = environment.get("OPENCLAW_PROFILE")
    folder = ".openclaw" if profile.lower() in ("", "default") else f".openclaw-{profile}"
    home = environment.path(environment.get("OPENCLAW_HOME") or environment.home)
    state = environment.path(environment.get("OPENCLAW_STATE_DIR") or home / folder)
    return environment.path(environment.get("OPENCLAW_CONFIG_PATH") or state / "openclaw.json")


def dreaming(file: Path) -> Any:
    """OpenClaw reads these settings from whichever plugin holds the memory slot. None if the user has made none."""
    plugins = _at(_read(file), "plugins")
    slot = str(_at(plugins, "slots", "memory") or _BUNDLED_PLUGIN)
    holders, bundled = (_at(plugins, "entries", name, "config", "dreaming") for name in (slot, _BUNDLED_PLUGIN))
    if slot.lower() == "none":  # then nothing dreams
        return _merged(bundled, {"enabled": False})
    return bundled if holders is None else _merged(bundled, holders)


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _read(file: Path, depth: int = 0) -> Any:
    try:
        if depth > _DEEPEST_INCLUDE:
            raise ValueError("its includes nest too deeply")
        return _with_includes(json5.loads(file.read_text(encoding="utf-8-sig")), file.parent, depth)
    except (OSError, ValueError) as error:
        raise QmdError(f"cannot read {file} ({error}), which may hold your choice of `dreaming`; correct it") from None


def _with_includes(value: Any, folder: Path, depth: int) -> Any:
    """`$include` names a file or several, and the keys beside it outrank theirs."""
    if not isinstance(value, dict):
        return value
    names = value.pop("$include", [])
    parts = [_read(folder / str(name), depth + 1) for name in (names if isinstance(names, list) else [names])]
    own = {key: _with_includes(each, folder, depth) for key, each in value.items()}
    return reduce(_merged, [*parts, own])


def _merged(earlier: Any, later: Any) -> Any:
    if not (isinstance(earlier, dict) and isinstance(later, dict)):
        return later
    return earlier | {key: _merged(earlier.get(key), each) for key, each in later.items()}
