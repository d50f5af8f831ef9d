"""The YAML block at the top of a note."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.support.safe_yaml import load_yaml

_OPENING = re.compile(r"\s*---[ \t]*\n(?=\s*(?:#.*\n\s*)*[\"']?\w[\w .-]{0,60}[\"']?[ \t]*[:：]|\s*\{)")
_CLOSING = re.compile(r"^(?:---|\.\.\.)[ \t]*$", re.MULTILINE)
_FIELD = re.compile(r"^[ \t]*[\"']?(\w[\w-]*)[\"']?[ \t]*[:：][ \t]*(.*)$", re.MULTILINE)
_PRIVATE = re.compile(
    r"""(?:^|[{,])[ \t]*["']?private["']?[ \t]*[:：=]\s*["']?(?:true|yes|on|1)\b""", re.MULTILINE | re.IGNORECASE
)
_PRIVATE_PROPERTY = r"""(?im)(?:^[ \t>*+-]*+|[\[(])private\**+::[ \t*"']*+(?:true|yes|on|1)\b"""
"""`private:: true`, as Logseq and Dataview write it."""
_CODE = r"(?ms)^[ \t-]*+```.*?^[ \t]*+```|`[^`\n]++`"


class FrontMatter(NamedTuple):
    line_count: int
    fields: dict[str, list[str]]
    problem: str | None = None

    def first(self, *names: str) -> str:
        return next((self.fields[name][0] for name in names if self.fields.get(name)), "")


def _block(text: str) -> tuple[str, int]:
    """The YAML, and where the block ends. One that is never closed ends at its first blank line."""
    opening = _OPENING.match(text)
    if not opening:
        return "", 0
    closing = _CLOSING.search(text, opening.end())
    if closing:
        return text[opening.end() : closing.start()], closing.end()
    source = text[opening.end() :].split("\n\n", 1)[0].rstrip("\n")
    return source, opening.end() + len(source)


def yaml_at_the_top(pieces: Iterable[str]) -> str:
    """The front matter of the text that these pieces make up. Only as many are taken as it needs."""
    taken = []
    for piece in pieces:
        taken.append(piece)
        if _CLOSING.search(piece, 1) or not taken[0].lstrip().startswith("---"):
            break
    return _block("".join(taken))[0]


def is_private(text: str) -> bool:
    """Whether a note is marked private. Anything like front matter counts, so that no mistake there exposes it."""
    if "::" in text and re.search(_PRIVATE_PROPERTY, re.sub(_CODE, "", text)):
        return True
    opening = re.match(r"\s*(---|\+\+\+)[^\n]*\n", text)
    if not opening:
        return False
    closing = text.find(f"\n{opening[1]}", opening.end() - 1)
    if closing < 0:
        closing = len(text)
    return _PRIVATE.search(text, opening.end(), closing) is not None


def read_front_matter(text: str) -> FrontMatter:
    source, end = _block(text)
    if not end:
        return FrontMatter(0, {})
    problem = None
    try:
        loaded = load_yaml(source)
    except QmdError as error:
        loaded = None
        problem = f"its front matter was read line by line ({error})"
    if not isinstance(loaded, dict):
        loaded = {name: value.strip("\"' ") for name, value in _FIELD.findall(source)}
    fields = {str(name).casefold(): _texts_in(value) for name, value in loaded.items()}
    return FrontMatter(text.count("\n", 0, end) + 1, fields, problem)


def _texts_in(value: object) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [item for item in items if isinstance(item, str)]
