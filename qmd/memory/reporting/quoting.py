"""Words from the notes, made fit for the page: with no secret, and no link that would name a private note."""

import re
from collections.abc import Iterator
from functools import cached_property

from indexer.errors import QmdError
from indexer.notes.entry import CUT
from indexer.notes.frontmatter import is_private
from indexer.notes.links import find_links
from indexer.notes.names import names_of
from indexer.notes.parse import parse_note
from indexer.sources.decode import decode
from indexer.store.catalog import Catalog
from indexer.text.analysis import name_key
from qmd.index.opened import Index

_LONGEST_QUOTE = 280
_OPENING_CHARS = 20_000
_WITHHELD = f"[[{CUT}]]"
_LINK_CUT_SHORT = re.compile(r"[\[［]{2}[^\]］]*[\]］]?$|\[[^\[\]]*\]\([^)]*$")
# Characters that turn the direction of the text could make one name pass for another.
_CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Quoter:
    def __init__(self, index: Index) -> None:
        self._index = index

    def path(self, path: str) -> str:
        """A masked path. The slashes stay, so that it still names its folders."""
        masked = self._index.masker.mask(path)
        with_slashes = "".join(old if old == "/" else new for old, new in zip(path, masked, strict=True))
        return _CONTROLS.sub("\ufffd", with_slashes)

    def text(self, text: str) -> str:
        """Masked text on one line. A secret whose label is elsewhere in its note must be masked already."""
        masked = self._index.masker.mask(text)
        line = " ".join(self._without_private_links(masked).split())
        line = _CONTROLS.sub("\ufffd", _LINK_CUT_SHORT.sub(CUT, line))
        if len(line) > _LONGEST_QUOTE:
            return line[:_LONGEST_QUOTE] + CUT
        return line

    def _without_private_links(self, text: str) -> str:
        for link, start, end in reversed(list(find_links(text))):
            if self.is_private(link.note):
                text = text[:start] + _WITHHELD + text[end:]
        return text

    def is_private(self, name: str) -> bool:
        """Whether a private note goes by this name or path."""
        keys = {name_key(name), name_key(name.rpartition("/")[2])}
        return not keys.isdisjoint(self._private_names)

    @cached_property
    def _private_names(self) -> set[str]:
        keys: set[str] = set()
        for path, text in self._index.read(lambda catalog: list(self._private_notes(catalog))):
            keys.update(map(name_key, names_of(path, parse_note(text[:_OPENING_CHARS], path).entries)))
        return keys - {""}

    def _private_notes(self, catalog: Catalog) -> Iterator[tuple[str, str]]:
        for name, collection in self._index.collections.items():
            shown = {each.path for each in catalog.documents(name) if self._index.is_visible(each)}
            for path in catalog.file_states(name).keys() - shown:
                try:
                    text = decode(collection.read(path)[0]).text
                except (OSError, QmdError):
                    continue
                if is_private(text):
                    yield path, text
