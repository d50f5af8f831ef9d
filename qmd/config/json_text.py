"""Changing one value in JSON or JSON5 text. All else stays as it was typed, and a removal undoes an insertion."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import json5

from indexer.support.strings import newline_of

Keys = Sequence[str | int]

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|("(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|[][{}:,]|[^][{}:,\s/"']+)""", re.DOTALL
)

_REST_OF_A_LINE = re.compile(r"(?:[ \t]*//[^\r\n]*)?")


class _Member(NamedTuple):
    key: str | int
    start: int
    value: int
    """The offset of the value."""
    end: int
    comma: int | None
    """The offset of the comma that follows, if any."""


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:  # the other parser is far slower
        return json5.loads(text)


def _tokens(text: str, start: int) -> Iterator[re.Match[str]]:
    return (token for token in _TOKEN.finditer(text, start) if token[1])


def _members(text: str, opening: int) -> list[_Member]:
    """The members of the object or list that opens at this offset."""
    members: list[_Member] = []
    own: list[re.Match[str]] = []
    depth = 0
    for token in _tokens(text, opening + 1):
        if depth or token[0] not in (",", "}", "]"):
            own.append(token)
            depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
            continue
        if own:
            is_named = text[opening] == "{"
            key = next(iter(parsed(f"{{{own[0][0]}: 0}}"))) if is_named else len(members)
            comma = token.start() if token[0] == "," else None
            members.append(_Member(key, own[0].start(), own[2 * is_named].start(), own[-1].end(), comma))
        own = []
        if token[0] != ",":
            break
    return members


def _found(text: str, keys: Keys) -> tuple[int, _Member | None]:
    """The offset of the last key's parent, and its member of that key. Of two with one name, the later counts."""
    opening = next(_tokens(text, 0)).start()
    for key in keys[:-1]:
        opening = {member.key: member for member in _members(text, opening)}[key].value
    return opening, {member.key: member for member in _members(text, opening)}.get(keys[-1])


def _indent_at(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _step(text: str) -> str:
    indented = re.search(r"\n([ \t]+)[^\s*]", text)
    return indented[1] if indented else "  "


def spelled(text: str, keys: Keys) -> str:
    """A value as it was typed, with its comments."""
    _, member = _found(text, keys)
    return text[member.value : member.end] if member else ""


def _laid_out(text: str, value: Any, indent: str) -> str:
    return json.dumps(value, indent=_step(text), ensure_ascii=False).replace("\n", newline_of(text) + indent)


def with_value(text: str, keys: Keys, value: Any, spelling: str = "") -> str:
    """Sets a value, whose parent must exist. A new member comes first, where it parts no comment from its line."""
    opening, member = _found(text, keys)
    if member:
        return (
            text[: member.value]
            + (spelling or _laid_out(text, value, _indent_at(text, member.start)))
            + text[member.end :]
        )
    outer = _indent_at(text, opening)
    indent = outer + _step(text)
    name = f"{json.dumps(keys[-1])}: " if text[opening] == "{" else ""
    line = newline_of(text) + indent + name + (spelling or _laid_out(text, value, indent))
    at = _REST_OF_A_LINE.match(text, opening + 1).end()  # type: ignore[union-attr]
    if _members(text, opening):
        line += ","
    elif text[opening + 1] in "}]":
        line += newline_of(text) + outer
    return text[:at] + line + text[at:]


def without(text: str, keys: Keys) -> str:
    opening, member = _found(text, keys)
    assert member
    members = _members(text, opening)
    before = re.sub(r"(?:\r?\n|(?<![ \t]))[ \t]*+\Z", "", text[opening : member.start])
    after = text[member.end :]
    if member.comma is not None:
        after = text[member.end : member.comma] + text[member.comma + 1 :]
    elif len(members) > 1:
        comma = (members[-2].comma or 0) - opening
        before = before[:comma] + before[comma + 1 :]
    if len(before) == 1 and after.lstrip()[0] in "}]":
        after = after.lstrip()
    last = list(_TOKEN.finditer(before))[-1]
    if last[0].startswith("//") and last.end() == len(before) and after[0] not in "\r\n":
        after = newline_of(text) + after
    return text[:opening] + before + after
