"""The to-do items within a search's scope, as hits."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property

from indexer.dates.spans import Span
from indexer.notes import tasks
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, document_of
from retrieval.candidates.pool import passes
from retrieval.hits import Hit, in_order, penalty_at


def _is_in(day: date | None, spans: Sequence[Span]) -> bool:
    return day is not None and any(span.first <= day <= span.last for span in spans)


class Tasks:
    """The to-do items that pass some filters. The catalog is read only when an item is asked about."""

    def __init__(self, catalog: Catalog, filters: Filters, is_visible: Callable[[Document], bool] | None) -> None:
        self._catalog = catalog
        self._filters = filters
        self._is_visible = is_visible or bool

    @cached_property
    def _entries(self) -> list[StoredEntry]:
        # The filter on days and tags comes later, since an item may be ticked outside them.
        return self._catalog.tasks(self._filters)

    @cached_property
    def _documents(self) -> dict[int, Document]:
        documents = self._catalog.documents_by_id({document_of(each.id) for each in self._entries})
        notes = (each for each in documents.values() if not each.is_a_transcript)  # nobody ticks a plan in a chat
        return {note.id: note for note in notes if self._is_visible(note)}

    @cached_property
    def _items(self) -> list[tasks.Item]:
        placed = ((each, self._documents.get(document_of(each.id))) for each in self._entries)
        return [tasks.Item(each.id, note.collection, note.path, each.entry) for each, note in placed if note]

    @cached_property
    def _list(self) -> tasks.TaskList:
        return tasks.task_list(self._items)

    def _hit(self, item: tasks.Item, relevance: float = 0.0) -> Hit:
        return Hit(item.id, item.entry, self._documents[document_of(item.id)], relevance, {"task": relevance})

    def tick_of(self, entry_id: int) -> Hit | None:
        """The later item that closes this unticked one."""
        tick = self._list.closed_by.get(entry_id)
        return self._hit(tick) if tick else None

    def copied_from(self, entry_id: int) -> list[Hit]:
        """The items of earlier days that an open one repeats."""
        return list(map(self._hit, self._list.open[entry_id]))

    def open_items(self, spans: Sequence[Span] = ()) -> list[Hit]:
        """Lists the items of the named days, then the undated ones, which are a standing list, and then the newest."""
        items = []
        for item in self._items:
            if item.id in self._list.open:
                copies = [each for each in (item, *self._list.open[item.id]) if passes(each.entry, self._filters)]
                items += [each for each in copies if _is_in(each.entry.day, spans)][:1] or copies[:1]
        items.sort(key=lambda item: not _is_in(item.entry.day, spans))
        return [self._hit(each, -penalty_at(place)) for place, each in enumerate(items)]

    def with_ticks(self, hits: list[Hit]) -> list[Hit]:
        """Gives the place of each item that was ticked later to the line that ticks it."""
        placed: dict[int, Hit] = {}
        for hit in hits:
            tick = self.tick_of(hit.id) if tasks.is_open(hit.entry.text) else None
            if tick:
                hit = tick._replace(relevance=hit.relevance, parts=hit.parts).plus("task", -hit.parts.get("task", 0.0))
            placed.setdefault(hit.id, hit)
        return in_order(placed.values())
