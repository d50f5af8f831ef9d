"""What qmd writes of other notes: a list of them, or their old text. Neither may give away one that turns private."""

import posixpath
import re
from functools import cache, partial
from urllib.parse import unquote

from indexer.errors import QmdError
from indexer.notes.privacy import reads_as_private
from indexer.sources.collection import Collection

BEGIN = "<!-- qmd: the list below is rebuilt -->"
END = "<!-- qmd: end of the list -->"
_ITEM = r"(?<=[\r\n])- \[[^\r\n]*\]\(([^\s()]+)\)"
SOURCE = "<!-- qmd: was in "
RECORD = rf"(?m)^{SOURCE}(\S+) -->\r?$(?:\n(?!{SOURCE}).*)*"
"""Old text in a history: a line with the relative path of its note, and all up to the next such line."""


def tells_of_other_notes(text: str) -> bool:
    return BEGIN in text or SOURCE in text


def without_the_list(text: str) -> str:
    before, _, rest = text.partition(BEGIN)
    return before + rest.partition(END)[2]


def linked_path(path: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(link.partition("#")[0])))


def without_withheld(collection: Collection, path: str, text: str) -> str:
    """The text with blank lines for whatever tells of a private, ignored or missing note."""
    if not tells_of_other_notes(text):
        return text
    is_public = cache(partial(_is_public, collection))

    def if_public(part: re.Match[str]) -> str:
        if is_public(linked_path(path, part[1])):
            return part[0]
        return re.sub(r"[^\r\n]+", "", part[0])

    before, begin, rest = re.sub(RECORD, if_public, text).partition(BEGIN)
    listed, end, after = rest.partition(END)
    return before + begin + re.sub(_ITEM, if_public, listed) + end + after


def _is_public(collection: Collection, path: str) -> bool:
    if collection.ignore_rule(path):
        return False
    try:
        return not reads_as_private(collection.read(path)[0])
    except (OSError, ValueError, QmdError):
        return False
