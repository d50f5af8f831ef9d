"""Parts of an indexed note, with secrets masked as they are in the whole note."""

from collections.abc import Iterable
from itertools import accumulate
from typing import NamedTuple

from indexer.notes.entry import CUT, SUPERSEDED_BY, Entry
from indexer.notes.omissions import Omission
from indexer.store.catalog import Catalog, Document, first_entry_id
from indexer.support.cache import SizedCache
from qmd.secrets.masking import LONG_TEXT, Masker


class _Whole(NamedTuple):
    text: str
    starts: list[int]
    """Where the text of each entry starts."""


_NO_SECRETS = _Whole("", [])
_CACHE: SizedCache[Document, _Whole] = SizedCache(4_000_000)
"""The notes that were read, for the next passage or search. A `Document` names its digest and how it was cut."""


class MaskedNote:
    def __init__(self, masker: Masker, catalog: Catalog, document: Document) -> None:
        self.masker = masker
        self.catalog = catalog
        self.document = document

    def _whole(self) -> _Whole:
        """The whole text and the offsets of its entries, or `_NO_SECRETS`, as for most notes."""
        if not self.masker.enabled:
            return _NO_SECRETS
        whole = _CACHE.get(self.document)
        if whole is None:
            whole = self._read()
            _CACHE.add(self.document, whole, len(whole.text))
        return whole

    def _read(self) -> _Whole:
        if self.document.size >= LONG_TEXT and self.masker.recorded(self.document.digest) == []:
            return _NO_SECRETS
        pieces = self.catalog.leads_and_texts(self.document)
        text = "".join(pieces) + self.document.tail
        if not self.masker.finds_secrets(text):
            return _NO_SECRETS
        return _Whole(text, list(accumulate(map(len, pieces)))[::2])

    def _start(self, whole: _Whole, entry_id: int) -> int:
        return whole.starts[entry_id - first_entry_id(self.document.id)]

    def part(self, text: str, entry_id: int, offset: int = 0) -> str:
        """Masks `text`, which starts `offset` characters into the text of that entry."""
        whole = self._whole()
        if whole is _NO_SECRETS:
            return text
        start = whole.text.index(text, self._start(whole, entry_id) + offset)
        return self.masker.mask_part(whole.text, start, start + len(text))

    def shown_parts(self, text: str, omissions: Iterable[Omission], entry_id: int, offset: int = 0) -> str:
        """Masks a part and blanks its omitted ranges, so that a secret there does not count as masked."""
        pieces = []
        position = 0
        for start, end, _ in [*omissions, (len(text), len(text), "")]:
            pieces += [self.part(text[position:start], entry_id, offset + position), " " * (end - start)]
            position = end
        return "".join(pieces)

    def above(self, quote: str, entry_id: int) -> str:
        """Masks a heading, parent item or table header above the entry. The quote may have been cut short."""
        whole = self._whole()
        if whole is _NO_SECRETS:
            return quote
        words = quote.removesuffix(CUT)
        return self.masker.mask_quote(words, whole.text, self._start(whole, entry_id)) + quote[len(words) :]

    def passage(self, text: str) -> str:
        whole = self._whole()
        return text if whole is _NO_SECRETS else self.masker.mask_passage(text, whole.text)

    def retired(self, entry: Entry) -> str:
        """The reason why the entry is retired. The name of its successor is the note's own text, so it is masked."""
        return SUPERSEDED_BY + self.passage(entry.successor) if entry.successor else entry.retired

    def hides(self, word: str) -> bool:
        """True if the lower-case word is part of a secret."""
        text = self._whole().text
        return text.lower().count(word) > Masker(enabled=True).mask(text).lower().count(word)

    def title(self) -> str:
        title = self.document.title
        if self.document.path.rpartition("/")[2].rpartition(".")[0] == title:
            return self.masker.mask(title)
        whole = self._whole()
        return title if whole is _NO_SECRETS else self.masker.mask_quote(title, whole.text)


def line_offset(lines: list[str], number: int) -> int:
    """Where a line, counted from 1, starts in the text that was split into these."""
    before = lines[: number - 1]
    return sum(map(len, before)) + len(before)
