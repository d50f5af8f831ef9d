"""Looking up one field of a note's front matter. Every value is text, so `no` and `1.10` stay as they were written."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from indexer.errors import QmdError
from indexer.support.safe_yaml import load_yaml

_FIELD_START = re.compile(r"\n(?=[^\s#-])")
_ALIAS = re.compile(r"[:,\[-] *\*[\w-]")
_LINE = re.compile(r"^[ \t]*([^\s#:：-][^:：\n]*)[:：](.*(?:\n[ \t]*-[ \t].*)*)", re.MULTILINE)
_ITEM_START = re.compile(r"\n[ \t]*-[ \t]")
_CLOSING_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "「": "」"}
_CACHE_SIZE = 16_384
_LONGEST_CACHED = 400

Fields = dict[str, list[str]]


def comparable(text: str) -> str:
    """The text with its case, width and spacing folded, and without the quotes around it."""
    text = " ".join(_folded(text).split())
    if len(text) > 1 and _CLOSING_QUOTES.get(text[0]) == text[-1]:
        return text[1:-1].strip()
    return text


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()


def may_hold(yaml: str, value: str) -> bool:
    """A quick test for a comparable value, which spares most notes their parsing."""
    if "\\" in yaml or "''" in yaml:  # escapes hide what they stand for
        return True
    folded = _folded(yaml)
    return all(word in folded for word in value.split())


def values_of(yaml: str, key: str) -> list[str] | None:
    """A field's values, or None if there is no such field. `key` is comparable, and `a.b` names `b` inside `a`.

    Only that field's own lines are parsed. So a mistake elsewhere does no harm, and many notes share the work.
    """
    first_word = key.replace(".", " ").partition(" ")[0]
    values = None
    for part in _parts(yaml):
        if first_word in _folded(part):
            read = _cached_fields if len(part) <= _LONGEST_CACHED else _fields
            values = read(part).get(key, values)
    return values


def _parts(yaml: str) -> list[str]:
    """The YAML split into its fields, unless they stand in braces or refer to each other."""
    if yaml.lstrip().startswith("{") or ("&" in yaml and _ALIAS.search(yaml)):
        return [yaml]
    return _FIELD_START.split(yaml)


def _fields(yaml: str) -> Fields:
    try:
        loaded = load_yaml(yaml)
    except QmdError:
        loaded = None
    if not isinstance(loaded, dict):
        return {comparable(name): _members_as_typed(value) for name, value in _LINE.findall(yaml)}
    fields: Fields = {}
    for key, values in _flattened(loaded, ()):
        fields.setdefault(key, []).extend(values)
    return fields


_cached_fields = lru_cache(_CACHE_SIZE)(_fields)


def _flattened(value: object, names: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    key = ".".join(names)
    yield key, [value] if isinstance(value, str) else []
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _flattened(inner, (*names, comparable(str(name))))
    elif isinstance(value, list):
        for member in value:
            yield from _flattened(member, names)


def _members_as_typed(value: str) -> list[str]:
    """The items of a field that is not valid YAML."""
    text = value.strip()
    if text.startswith("["):
        return re.split("[,，]", text.strip("[]"))
    return _ITEM_START.split(value)
