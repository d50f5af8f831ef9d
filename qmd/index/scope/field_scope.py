"""`--where`: the notes whose front matter has given values."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from indexer.dates.patterns import CLOCK, ISO_DAY
from indexer.errors import QmdError
from indexer.notes.fields import comparable, may_hold, values_of
from indexer.notes.frontmatter import yaml_at_the_top
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, first_entry_id
from indexer.support.cache import SizedCache
from indexer.support.strings import encodable
from qmd.index.masked_notes import MaskedNote
from qmd.index.opened import Index
from qmd.secrets.masking import Masker

_MOST_CONDITIONS = 32
_MOST_CHARS_QUOTED = 60
_MOST_VALUES_SHOWN = 8
_MOMENT = re.compile(f"({ISO_DAY})[t ]{CLOCK}")


class _Condition(NamedTuple):
    key: str
    value: str

    def is_met_by(self, yaml: str) -> bool:
        """A condition on a day is also met by any time on that day."""
        if not may_hold(yaml, self.value):
            return False
        for value in map(comparable, values_of(yaml, self.key) or ()):
            moment = _MOMENT.match(value)
            if value == self.value or (moment and moment[1] == self.value):
                return True
        return False


_Notes = list[tuple[Document, str]]
"""Notes, each with the YAML of its front matter."""
_CACHE: SizedCache[str, str] = SizedCache(16_000_000)
"""The YAML by the note's digest, for a resident process's next search."""


def notes_where(index: Index, catalog: Catalog, filters: Filters, where: Sequence[str]) -> set[int]:
    """A private note and a masked secret match nothing, so that no reply tells a right guess from a wrong one."""
    conditions = _conditions(where)
    notes = _front_matter(catalog, filters)
    return set.intersection(*(_meeting(index, catalog, notes, condition) for condition in conditions))


def _conditions(where: Sequence[str]) -> list[_Condition]:
    given = [where] if isinstance(where, str) else where
    if len(given) > _MOST_CONDITIONS:
        raise QmdError(f"a search may have {_MOST_CONDITIONS} conditions on front matter, not {len(given)}")
    return [_condition(encodable(str(text))) for text in given]


def _condition(text: str) -> _Condition:
    key, *rest = map(comparable, re.split("[=＝]", text, maxsplit=1))
    quoted = f"'{text[:_MOST_CHARS_QUOTED]}'"
    if not key or not rest or not rest[0]:
        raise QmdError(f"the condition {quoted} needs a key, `=` and a value, as in status=published")
    if key.endswith(("!", "<", ">", "~")):
        raise QmdError(f"the condition {quoted} is not understood: only `=` compares, as in status=published")
    return _Condition(key, rest[0])


def _front_matter(catalog: Catalog, filters: Filters) -> _Notes:
    documents = catalog.documents_by_id(catalog.document_ids(filters)).values()
    cached = {document: _CACHE.get(document.digest) for document in documents}
    openings = catalog.entries(first_entry_id(document.id) for document, yaml in cached.items() if yaml is None)
    notes = []
    for document, yaml in cached.items():
        if opening := openings.get(first_entry_id(document.id)):
            yaml = yaml_at_the_top(_pieces(catalog, document, opening))
            _CACHE.add(document.digest, yaml, len(yaml))
        if yaml:
            notes.append((document, yaml))
    return notes


def _pieces(catalog: Catalog, document: Document, opening: StoredEntry) -> Iterator[str]:
    yield opening.entry.lead + opening.entry.text
    for stored in catalog.entries_of(document.id):
        if stored.id != opening.id:
            yield stored.entry.lead + stored.entry.text


def _meeting(index: Index, catalog: Catalog, notes: _Notes, condition: _Condition) -> set[int]:
    masker = Masker(enabled=index.masker.enabled)  # the count of the index's own would tell that a guess was right
    ids = set()
    for document, yaml in notes:
        if not condition.is_met_by(yaml) or not index.is_visible(document):
            continue
        shown = MaskedNote(masker, catalog, document).passage(yaml)
        if shown == yaml or condition.is_met_by(shown):
            ids.add(document.id)
    if not ids:
        index.warn(_why_none(index, catalog, notes, condition.key), "not_found")
    return ids


def _why_none(index: Index, catalog: Catalog, notes: _Notes, key: str) -> str:
    seen: set[tuple[str, ...]] = set()
    shown: dict[str, str] = {}
    for document, yaml in notes:
        values = values_of(yaml, key)
        if values is None or tuple(values) in seen or not index.is_visible(document):
            continue
        seen.add(tuple(values))
        note = MaskedNote(Masker(enabled=index.masker.enabled), catalog, document)
        for value in values_of(note.passage(yaml), key) or ():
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
