"""The lines that a review compares: the facts of the long-term memory, and the dated lines of the logs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property

from indexer.dates.patterns import NUMERIC_DAY
from indexer.dates.stamps import any_stamp
from indexer.notes import tasks
from indexer.notes.entry import Entry, is_a_lead_in, is_in_cjk
from indexer.notes.layers import RAW, SEMANTIC
from indexer.notes.links import find_links
from indexer.notes.statements import content_terms, statement_key
from indexer.store.catalog import Catalog, Document, Filters, document_of
from qmd.config import layouts
from qmd.config.layouts import DAILY, DECISION_NOTES, LEARNINGS, TREE, TREE_INDEX
from qmd.memory.selection import only
from qmd.memory.tables import lists_conflicts
from qmd.memory.workspace import Workspace
from retrieval.candidates.status_lines import LEAST_REPEATS
from retrieval.query import cues
from retrieval.query.small_talk import is_wrapping
from retrieval.rank.feedback import kinds_of_value

REPORT_HEADING = "知识验证报告"

_MOST_ENTRIES = 30_000
"""The limit on facts, and on lines of the logs. The work grows with the product of the two."""
_ARCHIVES = tuple(layout.archive.folder for layout in (DAILY, TREE) if layout.archive)
_RECORDS = (f"{DECISION_NOTES}/", "decisions/", LEARNINGS, *_ARCHIVES)
"""Folders whose notes tell what was so at the time. They count as logs, whatever their layer."""
_MARKUP = re.compile(r"\s*(?:#{1,6} |---|```|~~~)")
_POINTING = re.compile(r"(?i)\b(?:see|also|and|related|links?|more|in|back|to)\b|[参详另]?见|参考|相关|链接|和|[\W\d_]")
_END_OF_THE_DAY = "24:00"
_BEFORE_A_ROW_OR_A_FIELD = re.compile(r"\n(?=[ \t]*(?:\||\*\*[^*\n]+(?:\*\*[:：]|[:：]\*\*)))")


@dataclass(frozen=True, eq=False)
class Line:
    """An entry of the memory. Its properties are cached, as one line is the neighbour of many facts."""

    id: int
    vector_key: int
    path: str
    document: Document
    entry: Entry
    is_a_fact: bool
    offset: int = 0
    """Where the text starts in the indexed entry, which may hold several facts."""

    @cached_property
    def statement(self) -> str:
        return statement_key(self.entry.text)

    @cached_property
    def kinds_of_value(self) -> frozenset[str]:
        return kinds_of_value(self.entry.text)

    @cached_property
    def is_in_cjk(self) -> bool:
        return is_in_cjk(self.entry)

    @cached_property
    def terms(self) -> set[str]:
        return set(content_terms(self.entry.text))

    @cached_property
    def numbers(self) -> set[str]:
        return set(filter(str.isdigit, self.terms))

    @cached_property
    def tells_of_a_change(self) -> bool:
        return re.search(cues.TELLING_OF_A_CHANGE, self.entry.text.lower()) is not None

    @cached_property
    def tells_of_open_work(self) -> bool:
        return re.search(cues.TELLING_OF_OPEN_WORK, self.entry.text.lower()) is not None

    @cached_property
    def tells_of_finished_work(self) -> bool:
        return re.search(cues.TELLING_OF_FINISHED_WORK, self.entry.text.lower()) is not None


def read_lines(workspace: Workspace, catalog: Catalog, documents: dict[str, Document]) -> list[Line]:
    """The entries of the memory, without status lines, earlier reports and the conflicts that `memory fact` lists."""
    memory = {
        path: document
        for path, document in documents.items()
        if workspace.index.is_memory(document) and document.layer != RAW and path != TREE_INDEX
    }
    long_term = {path for path, each in memory.items() if each.layer == SEMANTIC and not path.startswith(_RECORDS)}
    paths = {document.id: path for path, document in memory.items()}
    facts = _newest(workspace, catalog, [memory[path] for path in long_term], None)
    logs = _newest(workspace, catalog, [memory[path] for path in memory.keys() - long_term], workspace.today)
    entries = catalog.entries(facts + logs)
    status_lines = catalog.repeats({entries[each].shape for each in logs}, LEAST_REPEATS)
    lines = []
    for entry_id, key, shape, entry in entries.values():
        path = paths[document_of(entry_id)]
        if REPORT_HEADING in entry.headings or (path == layouts.SEMANTIC and lists_conflicts(entry.headings)):
            continue
        if path in long_term:
            lines += [Line(entry_id, key, path, memory[path], fact, True, offset) for fact, offset in _facts_in(entry)]
        elif shape not in status_lines:
            lines.append(Line(entry_id, key, path, memory[path], entry, False))
    return lines


def _facts_in(entry: Entry) -> Iterator[tuple[Entry, int]]:
    """Each fact, with its offset. Markdown joins `**Field:**` lines, and rows without a header, into one paragraph."""
    offset = 0
    for text in [entry.text] if _MARKUP.match(entry.text) else _BEFORE_A_ROW_OR_A_FIELD.split(entry.text):
        first = entry.start_line + entry.text.count("\n", 0, offset)
        yield entry._replace(text=text, start_line=first, end_line=first + text.rstrip().count("\n")), offset
        offset += len(text) + 1


def _newest(workspace: Workspace, catalog: Catalog, documents: list[Document], until: date | None) -> list[int]:
    """The ids of the documents' entries. With `until`, only those dated up to that day."""
    ids = catalog.entry_ids(only(documents, Filters(until=until)))
    if len(ids) > _MOST_ENTRIES:
        source = "the logs" if until else "the long-term memory"
        workspace.index.warn(f"only the newest {_MOST_ENTRIES:,} of {len(ids):,} entries of {source} were read", "cut")
    return ids[:_MOST_ENTRIES]


def is_a_statement(entry: Entry) -> bool:
    """False for markup, code, open tasks, retired text, a chat's wrapping, bare links and labels."""
    text = entry.text
    if entry.retired or is_a_lead_in(text):
        return False
    return not (_MARKUP.match(text) or is_wrapping(text) or tasks.is_open(text) or _is_only_links(text))


def _is_only_links(text: str) -> bool:
    links = list(find_links(text)) if "[" in text else []
    for _, start, end in reversed(links):
        text = f"{text[:start]} {text[end:]}"
    return bool(links) and not _POINTING.sub("", text)


def moment_of(line: Line, today: date) -> tuple[date, str]:
    """The day and time at which a line was last known to hold. An undated fact is older than everything."""
    entry = line.entry
    if not line.is_a_fact:
        return entry.moment
    # A date in the text counts, so that `(checked 2026-10-04)` settles all that the logs said before.
    stamps = map(any_stamp, re.findall(NUMERIC_DAY, entry.text))
    moments = [(stamp.day, _END_OF_THE_DAY) for stamp in stamps if stamp and stamp.day and stamp.day <= today]
    return max([(entry.day or date.min, entry.time or _END_OF_THE_DAY), *moments])
