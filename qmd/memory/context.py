"""A context for a prompt: titled sections of cited passages, within a budget, for `recall`, `load` and `reflect`."""

from collections.abc import Callable, Sequence
from typing import Any

from indexer.notes.layers import EPISODIC, RAW, SEMANTIC, WORKING, precedence_rank
from indexer.store.catalog import Catalog, Filters
from indexer.text.token_cost import CITATION_TOKENS, count_tokens
from qmd.config.layouts import CONVENTIONS, HOLD
from qmd.memory import tables
from qmd.memory.registry import Reply
from qmd.memory.selection import hits_at, pack, without_headings
from qmd.memory.workspace import Workspace
from qmd.operations.recalled import RecalledPassage, quote_of
from qmd.operations.search_passages import present
from retrieval.hits import Hit, Unit, alone
from retrieval.reply import text_form
from retrieval.reply.packer import Passage
from retrieval.reply.text_form import Quote

PRESETS = {"micro": 600, "short": 1000, "deep": 1800}
LAYER_TITLES = {WORKING: "Working memory", SEMANTIC: "Knowledge", EPISODIC: "Episodes", RAW: "Raw log"}
LATEST_EPISODES = 3
_MOST_ENTRIES = 2000


class Context:
    def __init__(self, workspace: Workspace, catalog: Catalog, room: int) -> None:
        self._workspace = workspace
        self._catalog = catalog
        self.room = room
        """The tokens that are left."""
        self.text = ""
        self.passages: list[Passage] = []
        self.results: list[RecalledPassage] = []

    def add_text(self, text: str) -> None:
        self.text += text
        self.room -= count_tokens(text)

    def add_section(
        self, title: str, hits: Sequence[Hit], budget: float, unit_of: Callable[[Hit], Unit] = alone
    ) -> None:
        """Add the hits that fit, the earlier ones first. The title and the citations count against the budget too."""
        index = self._workspace.index
        allowance = budget = int(budget)
        while allowance > CITATION_TOKENS:
            passages, _ = pack(index, hits, allowance, unit_of)
            if not passages:
                break
            results = [present(index, self._catalog, passage, 1.0) for passage in passages]
            quotes = text_form.by_file([quote_of(each) for each in results])
            text = f"## {title}\n\n{text_form.as_text(quotes, show=self._printed)}\n\n"
            excess = count_tokens(text) - budget
            if excess <= 0:
                self.add_text(text)
                self.passages += passages
                self.results += results
                break
            allowance = min(allowance, sum(each.tokens for each in results)) - excess
        self._warn_of_missing_holds(hits)

    def _printed(self, quote: Quote, previous: Quote | None) -> str:
        """The rows of a table come with the confidence that they have decayed to."""
        text = text_form.printed(quote, previous)
        rows = [tables.row_of(quote.header, line) for line in quote.snippet.split("\n") if quote.header]
        values = [row.confidence(self._workspace.today) for row in rows]
        confidences = ", ".join(f"{value:.2f}" for value in values if value is not None)
        return f"{text}\n(confidence today: {confidences})" if confidences else text

    def _warn_of_missing_holds(self, hits: Sequence[Hit]) -> None:
        shown = {entry_id for each in self.passages for entry_id in range(each.first_id, each.last_id + 1)}
        missing = sum(hit.id not in shown and precedence_rank([HOLD], hit.document.path) == 0 for hit in hits)
        if missing:
            self._workspace.index.warn(f"{missing} holds did not fit; read {HOLD} before acting", "cut")

    def reply(self, budget: int, **data: Any) -> Reply:
        text = self.text.rstrip()
        results = [each.to_json() for each in self.results]
        return Reply(text, {"results": results, "tokens": count_tokens(text), "budget": budget, **data})


def working_hits(workspace: Workspace, catalog: Catalog, filters: Filters, related: Sequence[Hit] = ()) -> list[Hit]:
    """Working memory: holds first, then the task and decisions. In a file, related entries lead, then the newest."""
    ids = catalog.entry_ids(filters._replace(layers=(WORKING,)), _MOST_ENTRIES)
    relevant = {hit.id for hit in related}
    return sorted(
        without_headings(hits_at(workspace.index, catalog, ids)),
        key=lambda hit: (
            precedence_rank(CONVENTIONS.precedence, hit.document.path),
            hit.id not in relevant,
            hit.entry.day is not None,
        ),
    )


def latest_episodes(workspace: Workspace, catalog: Catalog, filters: Filters) -> list[Hit]:
    episodic = filters._replace(layers=(EPISODIC,))
    until_today = episodic._replace(until=workspace.today)
    ids = catalog.entry_ids(until_today, _MOST_ENTRIES) or catalog.entry_ids(episodic, _MOST_ENTRIES)
    hits = without_headings(hits_at(workspace.index, catalog, ids))
    hits.sort(key=lambda hit: (str(hit.entry.day or ""), hit.entry.time or "", hit.id), reverse=True)
    return hits[:LATEST_EPISODES]
