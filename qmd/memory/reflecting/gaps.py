"""KNOWLEDGE_GAP: an entity was recorded, and long-term memory says nothing about it."""

from collections.abc import Iterator
from typing import NamedTuple

from indexer.notes import layers
from indexer.store.catalog import Filters
from indexer.store.lexical import LexicalReader
from indexer.support.strings import some_of
from indexer.text.analysis import analyse, name_key
from indexer.text.token_cost import shortened
from qmd.memory import tables
from qmd.memory.events import USER_NAMES
from qmd.memory.reflecting.history import (
    EVIDENCE_TOKENS,
    MOST_LISTED,
    NAME_TOKENS,
    Evidence,
    History,
    Trigger,
    names_entity,
)
from qmd.memory.selection import hits_at
from qmd.secrets.masking import MASK

_MOST_MENTIONS_READ = 50


def _is_blank(cells: dict[str, str]) -> bool:
    """Whether a row only names an entity, as the one that `memory event` adds does."""
    return "Entity" in cells and not cells.get("Type") and not cells.get("Properties")


def _unknown(history: History, names: list[str]) -> list[str]:
    """The names that the semantic layer holds nowhere but in a blank row."""
    index, catalog = history.workspace.index, history.catalog
    reader = LexicalReader(index.paths.lexical, catalog)
    conditions = reader.conditions(Filters(collections=index.scope(), layers=(layers.SEMANTIC,)))

    def is_unknown(name: str) -> bool:
        terms = analyse(name).sequence
        if not terms or MASK in name:
            return False
        hits = hits_at(index, catalog, reader.search(reader.phrase(terms), conditions, _MOST_MENTIONS_READ).ids)
        return all(_is_blank(tables.row_of(hit.entry.header, hit.entry.text).cells) for hit in hits)

    return list(filter(is_unknown, names))


class _Mention(NamedTuple):
    name: str
    evidence: Evidence
    is_by_the_user: bool


def _mentions(history: History, message: str) -> Iterator[_Mention]:
    """The blank entities that the message names, and then the entities of fresh events, the latest first."""
    for name in (cells["Entity"] for cells in history.entity_rows if _is_blank(cells)):
        is_news = not history.was_raised("KNOWLEDGE_GAP", history.fresh_since, name)
        if is_news and name.casefold() not in USER_NAMES and names_entity(message, name):
            yield _Mention(name, Evidence("the message", "now", shortened(message, EVIDENCE_TOKENS)), True)
    for event in reversed(history.events):
        if event.moment < history.fresh_since or history.was_raised("KNOWLEDGE_GAP", event.moment):
            return
        for name in event.entities:
            yield _Mention(name, history.evidence([event])[0], event.type == "user_request")


def knowledge_gaps(history: History, message: str) -> Iterator[Trigger]:
    mentions: dict[str, _Mention] = {}
    for mention in sorted(_mentions(history, message), key=lambda each: not each.is_by_the_user):
        mentions.setdefault(name_key(mention.name), mention)
    names = _unknown(history, [each.name for each in mentions.values()]) if mentions else []
    if names:
        shown = [mentions[name_key(name)] for name in names[:MOST_LISTED]]
        listed = some_of([shortened(each.name, NAME_TOKENS) for each in shown], len(names))
        evidence = list(dict.fromkeys(each.evidence for each in shown))
        importance = 5 if shown[0].is_by_the_user else 4
        yield Trigger("KNOWLEDGE_GAP", importance, f"Long-term memory says nothing about {listed}.", evidence)
