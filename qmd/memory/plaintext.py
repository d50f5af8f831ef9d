"""Escaping saved text, so that it cannot open a heading, a table row, a fence or a path."""

import re
import unicodedata
from collections.abc import Iterable

from indexer.dates.patterns import DATE_LABEL
from indexer.errors import QmdError
from indexer.limits import MAX_REQUEST_BYTES
from indexer.notes.statements import BULLET
from indexer.notes.tags import TAGS_LABEL, split_tags
from indexer.support.strings import encodable
from qmd.config.layouts import VAULT_STEM
from qmd.secrets.masking import Masker

_LABEL_CHARS = 80
_SLUG_CHARS = 40
_SLUG_SOURCE_CHARS = 400
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x84\x86-\x9f]")
_STRUCTURE = re.compile(
    rf"^([ \t]*(?:{BULLET}[ \t]+|>[ \t]*){{0,20}})"
    r"(?=#{1,6}(?:\s|$)|```|~~~|\||<[!/?a-z]|[:| \t]*+[-=_*][-=_*:| \t]*+$"
    rf"|\**(?:{DATE_LABEL}|{TAGS_LABEL})[*\s]*[:：])",
    re.IGNORECASE,
)
_PRIVATE_PROPERTY = re.compile(r"(?i)(private\**)::")
"""Logseq's `private::` property, which would hide the whole note."""
_CLOSED_FENCE = re.compile(r"(^```\w*\n(?:(?![ \t]*```).*\n)*```$)", re.MULTILINE)


def lines(text: str) -> list[str]:
    if len(text) > MAX_REQUEST_BYTES:
        raise QmdError(f"the text is over the limit of {MAX_REQUEST_BYTES // 1024**2} MB; save it in parts")
    found = [_CONTROLS.sub("\ufffd", line) for line in encodable(text).strip().splitlines()]
    if not found:
        raise QmdError("the text is empty, so nothing was saved")
    return found


def escaped(line: str) -> str:
    return _PRIVATE_PROPERTY.sub(r"\1\\::", _STRUCTURE.sub(r"\1\\", line, count=1))


def block(text: str) -> str:
    """Escape text of several lines. Lists and closed code fences stay as they are."""
    parts = _CLOSED_FENCE.split("\n".join(lines(text)))
    return "".join(part if place % 2 else "\n".join(map(escaped, part.split("\n"))) for place, part in enumerate(parts))


def quotation(text: str) -> str:
    """Keep text word for word, with later lines set off so that they cannot pass for fields."""
    first, *rest = lines(text)
    return "\n".join([first, *(f"> {escaped(line)}" for line in rest)])


def joined(text: str) -> str:
    return " ".join(line.strip() for line in lines(text) if line.strip())


def inline(text: str) -> str:
    return escaped(joined(text))


def cell(text: str) -> str:
    return " ".join(" ".join(lines(text)).split()).replace("\\", "\\\\").replace("|", "\\|") if text.strip() else ""


def label(text: str) -> str:
    """Make text fit to stand inside brackets."""
    return re.sub(r'[\[\]|"\\]', "", inline(text))[:_LABEL_CHARS]


def slug(text: str) -> str:
    """Make text fit to be part of a file's name."""
    masked = Masker(enabled=True).mask(text[:_SLUG_SOURCE_CHARS])
    name = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", masked).lower()))
    name = re.sub(f"^{VAULT_STEM.lower()}", "vault", name)  # a file named like the vault would be hidden
    return name[:_SLUG_CHARS].rstrip("-") or "note"


def tags(lists: list[str]) -> list[str]:
    """Make tags fit to follow a `#`. A nested tag keeps its slashes."""
    return ["/".join(map(slug, tag.split("/"))) for listed in lists for tag in split_tags(listed)]


def hashtags(tags: Iterable[str]) -> str:
    return "".join(f" #{tag}" for tag in tags)
