"""Changing one value in TOML text, with its comments kept."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile
from operator import eq
from typing import Any

import tomlkit

from indexer.support.strings import newline_of


def parsed(text: str) -> Any:
    try:
        return tomlkit.parse(text).unwrap()
    except tomlkit.exceptions.TOMLKitError as error:
        raise ValueError(str(error)) from None


def _parent(document: Any, keys: Sequence[str | int]) -> Any:
    for key in keys[:-1]:
        document = document[key]
    return document


def with_value(text: str, keys: Sequence[str | int], value: Any) -> str:
    """Sets a value. A new table goes at the end if it can, where it parts no comment from its table."""
    document = tomlkit.parse(text)
    parent = _parent(document, keys)
    if isinstance(parent, list):
        parent[int(keys[-1]) : int(keys[-1]) + 1] = [value]
        return tomlkit.dumps(document)
    parent[keys[-1]] = value
    for key in reversed(keys):
        value = {key: value}
    appended = text + f"\n{tomlkit.dumps(value)}".replace("\n", newline_of(text))
    with suppress(ValueError):
        if text.strip() and parsed(appended) == document.unwrap():
            return appended
    return tomlkit.dumps(document)


def without(text: str, keys: Sequence[str | int]) -> str:
    document = tomlkit.parse(text)
    del _parent(document, keys)[keys[-1]]
    return tomlkit.dumps(document)


def difference(old: str, new: str) -> tuple[str, str]:
    """The run of lines in which two texts differ, as each has it."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    start = len(list(takewhile(bool, map(eq, before, after))))
    end = len(list(takewhile(bool, map(eq, before[start:][::-1], after[start:][::-1]))))
    return "".join(before[start : len(before) - end]), "".join(after[start : len(after) - end])


def as_typed(undone: str, text: str, lines: Sequence[str]) -> str:
    """`text` with the old lines of a `difference` back, if that means the same as `undone`."""
    old, new = lines
    restored = text.replace(new, old)
    with suppress(ValueError):
        if parsed(restored) == parsed(undone):
            return restored
    return undone
