"""The names that a note goes by."""

import re
from collections.abc import Sequence

from indexer.notes.entry import Entry
from indexer.notes.frontmatter import read_front_matter

_MOST_ALIASES = 64
_FRONT_MATTER_ENTRIES = 40  # long front matter is cut into several
_PROPERTY_ENTRIES = 2  # further down, a Logseq property belongs to one block and not to the page
_ALIAS_PROPERTY = r"(?im)^[-* \t]*alias(?:es)?::(.*)"
_LISTED = r"\[\[([^\[\]]*)\]\]|([^,，、\[\]]+)"


def names_of(path: str, entries: Sequence[Entry]) -> list[str]:
    """A note's file name, with and without the extension, and its aliases."""
    file_name = path.rpartition("/")[2]
    return [file_name, file_name.rpartition(".")[0], *_aliases(entries)[:_MOST_ALIASES]]


def _aliases(entries: Sequence[Entry]) -> list[str]:
    pieces = [entry.lead + entry.text for entry in entries[:_FRONT_MATTER_ENTRIES]]
    opening = "".join(pieces)
    if "alias" not in opening.lower():  # spares most notes a second reading of their YAML
        return []
    fields = read_front_matter(opening).fields
    aliases = [*fields.get("aliases", []), *fields.get("alias", [])]
    lists = re.findall(_ALIAS_PROPERTY, "".join(pieces[:_PROPERTY_ENTRIES]))
    if len(aliases) == 1:  # it may be several, with commas between
        lists += aliases
    return aliases + [linked or plain for each in lists for linked, plain in re.findall(_LISTED, each)]
