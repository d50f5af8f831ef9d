"""Narrowing a search to the notes whose front matter has given values."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.fields import comparable, may_hold, values_of
from indexer.notes.frontmatter import yaml_at_the_top
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, first_entry_id
from qmd.index.masked_notes import MaskedNote
from qmd.index.opened import Index
from qmd.secrets.masking import Masker

_NO_NOTE = (0,)
"""No note has this id, so the search finds nothing rather than everything."""
_MOST_CONDITIONS = 32
_MOST_CHARS_QUOTED = 60
_MOST_VALUES_SHOWN = 8
_MOST_KEPT = 50_000
_MOST_KEPT_CHARS = 8_000_000
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[t ]\d\d?:\d\d")


class _Condition(NamedTuple):
    key: str
    value: str

    def is_met_by(self, yaml: str) -> bool:
        """A day is also met by any time in it."""
        if not may_hold(yaml, self.value):
            return False
        for value in map(comparable, values_of(yaml, self.key) or ()):
            moment = _MOMENT.match(value)
            if value == self.value or (moment and moment[1] == self.value):
                return True
        return False


class _FrontMatter:
    def __init__(self, yaml: str) -> None:
        self.yaml = yaml
        self._masked: str | None = None

    def as_shown(self, index: Index) -> str:
        if not index.masker.enabled:
            return self.yaml
        if self._masked is None:
            # Not by the index's masker, whose count would tell the caller that a guess was right.
            self._masked = Masker(enabled=True).mask(self.yaml)
        return self._masked


_Notes = list[tuple[Document, _FrontMatter]]
_KEPT: dict[str, _FrontMatter] = {}
"""By the digest of the note, for a resident process's next search."""


def narrowed(index: Index, catalog: Catalog, filters: Filters, where: Sequence[str]) -> Filters:
    """A withheld note and a covered secret count for nothing, so that no reply tells a right guess from a wrong one."""
    conditions = _conditions(where)
    notes = _front_matter(catalog, filters)
    meeting = [_meeting(index, catalog, notes, condition) for condition in conditions]
    return filters._replace(documents=tuple(sorted(set.intersection(*meeting))) or _NO_NOTE)


def _conditions(where: Sequence[str]) -> list[_Condition]:
    given = [where] if isinstance(where, str) else where
    if len(given) > _MOST_CONDITIONS:
        raise QmdError(f"a search may have {_MOST_CONDITIONS} conditions on front matter, not {len(given)}")
    return [_condition(str(text).encode(errors="replace").decode()) for text in given]


def _condition(text: str) -> _Condition:
    key, *rest = map(comparable, re.split("[=＝]", text, maxsplit=1))
    quoted = f"'{text[:_MOST_CHARS_QUOTED]}'"
    if not key or not rest or not rest[0]:
        raise QmdError(f"the condition {quoted} needs a key, `=` and a value, as in status=published")
    if key.endswith(("!", "<", ">", "~")):
        raise QmdError(f"the condition {quoted} is not understood: only `=` compares, as in status=published")
    return _Condition(key, rest[0])


def _front_matter(catalog: Catalog, filters: Filters) -> _Notes:
    """That of each note that has some. It lies in the note's first entries."""
    documents = catalog.documents_by_id(catalog.document_ids(filters)).values()
    known = _KEPT.copy()  # another thread may clear it
    openings = catalog.entries(first_entry_id(each.id) for each in documents if each.digest not in known)
    notes = []
    for document in documents:
        opening = openings.get(first_entry_id(document.id))
        if opening:
            known[document.digest] = _FrontMatter(yaml_at_the_top(_pieces(catalog, document, opening)))
        front = known.get(document.digest)
        if front and front.yaml:
            notes.append((document, front))
    if openings:
        _keep(known)
    return notes


def _keep(known: dict[str, _FrontMatter]) -> None:
    _KEPT.clear()
    if len(known) <= _MOST_KEPT and sum(len(each.yaml) for each in known.values()) <= _MOST_KEPT_CHARS:
        _KEPT.update(known)


def _pieces(catalog: Catalog, document: Document, opening: StoredEntry) -> Iterator[str]:
    yield opening.entry.lead + opening.entry.text
    for stored in catalog.entries_of(document.id):
        if stored.id != opening.id:
            yield stored.entry.lead + stored.entry.text


def _meeting(index: Index, catalog: Catalog, notes: _Notes, condition: _Condition) -> set[int]:
    ids = set()
    for document, front in notes:
        if not condition.is_met_by(front.yaml) or not index.is_visible(document):
            continue
        shown = front.as_shown(index)
        if shown == front.yaml or condition.is_met_by(shown):
            ids.add(document.id)
    if not ids:
        index.warn(_why_none(index, catalog, notes, condition.key), "not_found")
    return ids


def _why_none(index: Index, catalog: Catalog, notes: _Notes, key: str) -> str:
    seen: set[tuple[str, ...]] = set()
    shown: dict[str, str] = {}
    for document, front in notes:
        values = values_of(front.yaml, key)
        if values is None or tuple(values) in seen or not index.is_visible(document):
            continue
        seen.add(tuple(values))
        note = MaskedNote(Masker(enabled=index.masker.enabled), catalog, document)
        for value in values_of(note.passage(front.yaml), key) or ():
            shown.setdefault(comparable(value), " ".join(value.split())[:_MOST_CHARS_QUOTED])
        if len(shown) > _MOST_VALUES_SHOWN:
            break
    name = key[:_MOST_CHARS_QUOTED]
    if not seen:
        return f"no note that was searched has '{name}' in its front matter"
    examples = list(filter(None, shown.values()))
    if len(examples) > _MOST_VALUES_SHOWN:
        examples[_MOST_VALUES_SHOWN:] = ["…"]
    return f"no note that was searched has that value of '{name}'; they have: {', '.join(examples) or 'no value'}"
