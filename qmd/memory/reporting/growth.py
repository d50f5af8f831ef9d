"""How many entries each layer has gained, month by month."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date
from typing import NamedTuple

from indexer.notes.layers import LAYERS
from indexer.store.catalog import Catalog, Document, document_of

_MOST_MONTHS = 24


class Month(NamedTuple):
    start: date | None
    """The first day, or None for the sum of all months before the charted ones."""
    entries: Counter[str]
    """The count of entries in each layer."""
    new_notes: int


class Layer(NamedTuple):
    name: str
    notes: int
    entries: int
    undated: int


class Growth(NamedTuple):
    months: list[Month]
    """The months in order, including those in which nothing was written."""
    layers: list[Layer]


def _number_of(day: date) -> int:
    return day.year * 12 + day.month - 1


def _start_of(number: int) -> date:
    return date(number // 12, number % 12 + 1, 1)


def growth_of(catalog: Catalog, documents: Iterable[Document], today: date) -> Growth:
    """Counts entries by their own dates, since a clone or a sync resets the time of a file."""
    layer_of = {document.id: document.layer for document in documents}
    written: dict[int, Counter[str]] = defaultdict(Counter)
    first_months: dict[int, int] = {}
    entries: Counter[str] = Counter()
    undated: Counter[str] = Counter()
    for entry_id, _, day, _, _ in catalog.entry_keys():
        note = document_of(entry_id)
        if note not in layer_of:
            continue
        layer = layer_of[note]
        entries[layer] += 1
        if not 0 < day <= today.toordinal():  # a later day is one that is planned for
            undated[layer] += 1
            continue
        month = _number_of(date.fromordinal(day))
        written[month][layer] += 1
        first_months[note] = min(month, first_months.get(note, month))
    notes = Counter(layer_of.values())
    layers = [Layer(name, notes[name], entries[name], undated[name]) for name in LAYERS if notes[name]]
    return Growth(_months(written, Counter(first_months.values())), layers)


def _months(written: dict[int, Counter[str]], new_notes: Counter[int]) -> list[Month]:
    if not written:
        return []
    last = max(written)
    first = min(number for number in written if number > last - _MOST_MONTHS)
    earlier = [number for number in written if number < first]
    months = []
    if earlier:
        entries: Counter[str] = sum((written[number] for number in earlier), Counter())
        months.append(Month(None, entries, sum(new_notes[number] for number in earlier)))
    for number in range(first, last + 1):
        months.append(Month(_start_of(number), written.get(number, Counter()), new_notes[number]))
    return months
