"""The to-do items within a search's scope, as hits."""

from collections.abc import Callable, Sequence
from datetime import date
from functools import cached_property

from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, document_of
from retrieval import tasks
from retrieval.candidates import passes
from retrieval.ranking import Hit, in_order
from retrieval.timeexpr import Span

_MOST_TASKS = 3000
_HALF_BEHIND_AT_PLACE = 50


def _is_in(day: date | None, spans: Sequence[Span]) -> bool:
    return day is not None and any(span.first <= day <= span.last for span in spans)


class Tasks:
    """Nothing is read until an open item is asked about."""

    def __init__(self, catalog: Catalog, filters: Filters, is_visible: Callable[[Document], bool] | None) -> None:
        self._catalog = catalog
        self._filters = filters
        self._is_visible = is_visible or bool

    @cached_property
    def _items(self) -> list[StoredEntry]:
        # An item of the days or tags asked for may be ticked outside them.
        everywhere = self._filters._replace(since=None, until=None, tags=())
        return self._catalog.tasks(everywhere, _MOST_TASKS)

    @cached_property
    def _documents(self) -> dict[int, Document]:
        documents = self._catalog.documents_by_id({document_of(each.id) for each in self._items})
        return {document_id: document for document_id, document in documents.items() if self._is_visible(document)}

    @cached_property
    def _ticks(self) -> dict[int, StoredEntry]:
        return tasks.ticked_later(each for each in self._items if document_of(each.id) in self._documents)

    def _hit(self, item: StoredEntry, relevance: float) -> Hit:
        return Hit(item.id, item.entry, self._documents[document_of(item.id)], relevance, {"task": relevance})

    def tick_of(self, entry_id: int) -> Hit | None:
        """The later item that ticks this open one."""
        return self._hit(self._ticks[entry_id], 0.0) if entry_id in self._ticks else None

    def _is_open(self, item: StoredEntry) -> bool:
        is_shown = document_of(item.id) in self._documents and passes(item.entry, self._filters)
        return is_shown and tasks.is_open(item.entry.text) and item.id not in self._ticks

    def open_items(self, spans: Sequence[Span]) -> list[Hit]:
        """Those of the days named, then the undated, which are a standing list, and then the newest."""
        items = sorted(filter(self._is_open, self._items), key=lambda item: not _is_in(item.entry.day, spans))
        return [self._hit(each, -place / (place + _HALF_BEHIND_AT_PLACE)) for place, each in enumerate(items)]

    def favour_open(self, hits: list[Hit], weight: float) -> list[Hit]:
        """For a question about tasks. An item that was ticked later gives its place to the tick."""
        placed: dict[int, Hit] = {}
        for hit in hits:
            if tasks.is_open(hit.entry.text):
                tick = self.tick_of(hit.id)
                hit = tick._replace(relevance=hit.relevance, parts=hit.parts) if tick else hit.plus("task", weight)
            placed.setdefault(hit.id, hit)
        return in_order(placed.values())
