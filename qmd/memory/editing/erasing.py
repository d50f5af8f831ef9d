"""Leaving no copy of a text in the history or the index."""

from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.statements import content_terms
from qmd.memory.editing import history, remaining_copies, wording
from qmd.memory.editing.citations import CitedNote, cite_lines
from qmd.memory.editing.history import Origin, Record
from qmd.memory.editing.remaining_copies import Copy
from qmd.memory.editing.wording import Span
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace
from qmd.operations import maintenance

_TELLING_TERMS = 3
_MOST_TRACES = 12
_SHARED_WITH_AN_EARLIER_VERSION = 0.5


class Doomed(NamedTuple):
    """The text that is erased."""

    note: CitedNote
    words: Span
    taken: Span
    origin: Origin
    """The entry that it is, or was, a part of."""
    is_all: bool
    """Whether the whole entry goes, and so its earlier values too."""
    record: Record | None = None
    """If the text is in the history."""


def _traces_of(doomed: Doomed) -> list[str]:
    """What a copy would hold: the words, or a secret or a sentence that goes with them."""
    note, words, taken, *_ = doomed
    secrets = [secret.of(note.text) for secret in note.secrets if secret.overlaps(taken)]
    sentences = [each.of(note.text) for each in wording.sentences(note.text, taken)]
    telling = [each for each in sentences if not each.startswith("#") and len(content_terms(each)) >= _TELLING_TERMS]
    as_in_the_history = words.of(note.masked)
    traces = map(wording.without_marker_and_stamp, [words.of(note.text), *secrets, as_in_the_history, *telling])
    with_words = [trace for trace in dict.fromkeys(traces) if any(map(str.isalnum, trace))]
    return with_words[:_MOST_TRACES] or [words.of(note.text)]


class Erasure:
    def __init__(self, workspace: Workspace, note: NoteFile, doomed: Doomed) -> None:
        """`note` is as it will be saved."""
        self._workspace = workspace
        self._note = note
        self._traces = _traces_of(doomed)
        self._source = doomed.origin.source
        self._terms = set(content_terms(wording.without_marker_and_stamp(doomed.taken.of(doomed.note.text).strip())))
        records = history.records(workspace)
        if doomed.record:
            records = records[: records.index(doomed.record) + 1]
        own = history.of_the_entry(records, doomed.origin)
        self.records = [each for each in own if doomed.is_all or each == doomed.record or self._has_a_trace(each)]
        """Those of the history that go."""
        self._histories = history.without(workspace, self.records)

    def _has_a_trace(self, record: Record) -> bool:
        return any(wording.holds(record.text, trace) for trace in self._traces)

    def clear_history(self) -> None:
        """Before the note, since the same command can be run again only while the note has the words."""
        for note in self._histories:
            self._workspace.save(note)

    def clear_index(self) -> None:
        try:
            maintenance.cleanup(self._workspace.index)
        except (QmdError, OSError) as error:
            raise QmdError(f"the index may still have the text ({error}); run `qmd cleanup`") from error

    def remaining_copies(self, *, is_done: bool) -> list[Copy]:
        planned = {note.path: note.text for note in (self._note, *self._histories)}
        erased = remaining_copies.Erased(self._source, self._traces, self._note.encoding, planned)
        remaining = remaining_copies.remaining_copies(self._workspace, erased)
        remaining = [each for each in remaining if not history.is_history(each.place.partition("#")[0])]
        remaining += self._look_alikes(is_done=is_done)
        if is_done:
            remaining += self._in_the_log_of_the_catalog()
        return remaining

    def _look_alikes(self, *, is_done: bool) -> list[Copy]:
        """Records of the history that may be of another fact, and so are only named."""
        found = []
        for record in history.records(self._workspace):
            if not is_done and record in self.records:
                continue
            shared = self._terms.intersection(content_terms(record.text))
            is_alike = shared and len(shared) >= _SHARED_WITH_AN_EARLIER_VERSION * len(self._terms)
            if self._has_a_trace(record) or (is_alike and record.origin.source == self._source):
                remark = "like it, in the history; if it is the same fact, erase it there as well"
                found.append(Copy(cite_lines(record.path, record.lines), "history", remark))
        return found

    def _in_the_log_of_the_catalog(self) -> list[Copy]:
        """SQLite cannot empty its log while another program reads an older state."""
        catalog = self._workspace.index.paths.catalog
        if remaining_copies.holds_bytes(Path(f"{catalog}-wal"), self._traces):
            return [
                Copy(str(catalog), "index", "another program was reading it; run `qmd cleanup` once that has ended")
            ]
        return []
