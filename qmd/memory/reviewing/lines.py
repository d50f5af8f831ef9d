"""What a review reads: the facts of the long-term memory, and the dated lines that may have overtaken them."""

import re
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal, NamedTuple

from indexer.notes import tasks
from indexer.notes.entry import Entry, is_in_cjk
from indexer.notes.layers import RAW, SEMANTIC
from indexer.store.catalog import Catalog, Document, Filters, StoredEntry, document_of
from qmd.config.layouts import DAILY, DECISION_NOTES, LEARNINGS, TREE, TREE_INDEX
from qmd.memory.reviewing.claims import UNVERIFIED, Claim
from qmd.memory.workspace import Workspace
from retrieval.candidates.status_lines import LEAST_REPEATS
from retrieval.query.small_talk import is_wrapping

REPORT_HEADING = "知识验证报告"
LEAST_ODDS = -2.0
"""A pair below this is not listed."""

_MOST_ENTRIES = 30_000
"""Of facts, and of logs. The work grows with the product of the two."""
_ARCHIVES = tuple(layout.archive.folder for layout in (DAILY, TREE) if layout.archive)
_RECORDS = (f"{DECISION_NOTES}/", "decisions/", LEARNINGS, *_ARCHIVES)
"""They tell what was so at the time, which stays true."""
_NO_STATEMENT = re.compile(r"\s*(?:#{1,6} |---|```|~~~)")
_LINK = re.compile(r"\[\[[^\]\n]{1,200}\]\]|\[[^\]\n]{0,200}\]\([^)\n]{1,400}\)")
_POINTING = re.compile(r"(?i)\b(?:see|also|and|related|links?|more|in|back|to)\b|[参详另]?见|参考|相关|链接|和|[\W\d_]")


@dataclass(frozen=True, eq=False)
class Line:
    id: int
    vector_key: int
    path: str
    document: Document
    entry: Entry
    claim: Claim
    day: date
    """When it was written; `date.min` if that is not known."""

    @cached_property
    def in_cjk(self) -> bool:
        return is_in_cjk(self.entry)

    @property
    def section(self) -> tuple[str, str]:
        return self.path, self.entry.headings


Kind = Literal["overtaken", "conflict", "duplicate", "unverified"]


class Pair(NamedTuple):
    kind: Kind
    fact: Line
    other: Line | None
    odds: float
    """The log-odds that it is worth acting on."""


class Lines(NamedTuple):
    facts: list[Line]
    logs: list[Line]
    marked: list[Line]
    """Those of the semantic layer that are marked as unverified."""


def read_lines(workspace: Workspace, catalog: Catalog, documents: dict[str, Document]) -> Lines:
    memory = {
        path: document
        for path, document in documents.items()
        if workspace.index.is_memory(document) and document.layer != RAW and path != TREE_INDEX
    }
    semantic = {path: document for path, document in memory.items() if document.layer == SEMANTIC}
    long_term = {path: document for path, document in semantic.items() if not path.startswith(_RECORDS)}
    dated = {path: document for path, document in memory.items() if path not in long_term}

    lasting = _as_lines(_entries(workspace, catalog, semantic, None), semantic)
    facts = [line for line in lasting if line.path in long_term and _is_a_fact(line)]
    events = _entries(workspace, catalog, dated, workspace.today)
    routine = catalog.repeats({each.shape for each in events}, LEAST_REPEATS)
    logs = _as_lines([each for each in events if each.shape not in routine], dated)
    marked = [line for line in lasting if UNVERIFIED.search(line.entry.text)]
    return Lines(_without_templates(facts), [line for line in logs if _states_something(line)], marked)


def _entries(
    workspace: Workspace, catalog: Catalog, documents: dict[str, Document], until: date | None
) -> list[StoredEntry]:
    """In reading order. With `until`, only the dated ones."""
    if not documents:
        return []
    filters = Filters(documents=tuple(document.id for document in documents.values()), until=until)
    ids = catalog.entry_ids(filters)
    if len(ids) > _MOST_ENTRIES:
        source = "the logs" if until else "the long-term memory"
        workspace.index.warn(f"only the newest {_MOST_ENTRIES:,} of {len(ids):,} entries of {source} were read", "cut")
    return sorted(catalog.entries(ids[:_MOST_ENTRIES]).values())


def _as_lines(entries: list[StoredEntry], documents: dict[str, Document]) -> list[Line]:
    paths = {document.id: path for path, document in documents.items()}
    lines = []
    for stored in entries:
        path = paths[document_of(stored.id)]
        entry = stored.entry
        if REPORT_HEADING not in entry.headings:
            lines.append(Line(stored.id, stored.key, path, documents[path], entry, Claim(entry), entry.day or date.min))
    return lines


def _states_something(line: Line) -> bool:
    """As against markup, code, an open task, retired text, a chat's wrapping, or a label for the lines below."""
    text = line.entry.text
    is_a_label = text.rstrip("*_ \r\n").endswith((":", "："))
    return not (
        line.entry.retired or _NO_STATEMENT.match(text) or is_a_label or is_wrapping(text) or tasks.is_open(text)
    )


def _only_points_elsewhere(text: str) -> bool:
    rest, links = _LINK.subn(" ", text)
    return links > 0 and not _POINTING.sub("", rest)


def _is_a_fact(line: Line) -> bool:
    is_known_to_conflict = line.entry.headings.endswith("Conflicts")  # `memory fact` keeps these
    if is_known_to_conflict or _only_points_elsewhere(line.entry.text):
        return False
    return _states_something(line) and bool(line.claim.terms)


def _without_templates(facts: list[Line]) -> list[Line]:
    """The same words with many numbers are a status line, and under many headings a part of a form."""
    uses: defaultdict[frozenset[str], set[object]] = defaultdict(set)
    for fact in facts:
        uses[fact.claim.terms].add((fact.claim.values, fact.claim.subject_terms))
    return [fact for fact in facts if len(uses[fact.claim.terms]) < LEAST_REPEATS]
