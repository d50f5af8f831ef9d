"""Entries and questions as a model server may read them: without secrets, whatever `--reveal` says."""

import re
from collections.abc import Callable
from functools import lru_cache

from indexer.notes.entry import CUT, HEADING_SEPARATOR, Entry
from indexer.notes.omissions import in_text, omit
from indexer.store.catalog import Catalog, Document, document_of
from indexer.store.masking import EntryMasker
from qmd.index.masked_notes import MaskedNote
from qmd.index.visibility import OutdatedError
from qmd.secrets.masking import MASK, Masker

_MARK = MASK * 3


def _shortened(masked: str) -> str:
    """Gives every secret the same short mask. One `•` a character would cost tokens, and tell its length."""
    return re.sub(f"{MASK}+(\n{MASK}+)*", _MARK, masked)


def masked_question(text: str) -> str:
    return _shortened(Masker(enabled=True).mask(text))


def masked_entry(catalog: Catalog, entry_id: int, entry: Entry) -> Entry:
    """The entry with its text, headings and table header masked as they are in the whole note."""
    try:
        document = _document_with(catalog, entry_id)
        note = MaskedNote(Masker(enabled=True), catalog, document)
        data = in_text(entry.text, CUT)  # found before masking, after which its rest might pass for words
        text = omit(note.shown_parts(entry.text, data, entry_id), data)
        headings = [note.above(heading, entry_id) for heading in entry.headings.split(HEADING_SEPARATOR)]
        header = note.above(entry.header, entry_id)
        is_current = catalog.entries([entry_id])[entry_id].entry.text == entry.text
        is_current &= _document_with(catalog, entry_id) == document
    except (LookupError, ValueError):
        is_current = False
    if not is_current:  # an update came between, so its secrets may be unknown
        raise OutdatedError
    return entry._replace(
        lead="", text=_shortened(text), headings=_shortened(HEADING_SEPARATOR.join(headings)), header=_shortened(header)
    )


def _document_with(catalog: Catalog, entry_id: int) -> Document:
    document_id = document_of(entry_id)
    return catalog.documents_by_id([document_id])[document_id]


def for_embedding(is_visible: Callable[[Document], bool]) -> EntryMasker:
    """A `masked_entry` that also refuses a note that was made private since the last update."""
    may_be_sent = lru_cache(maxsize=1)(is_visible)  # a note's entries come in a row

    def mask(catalog: Catalog, entry_id: int, entry: Entry) -> Entry:
        documents = catalog.documents_by_id([document_of(entry_id)]).values()
        if not all(map(may_be_sent, documents)):
            raise OutdatedError
        return masked_entry(catalog, entry_id, entry)

    return mask
