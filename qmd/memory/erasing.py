"""Leaving no copy of a text in the history or the index."""

from pathlib import Path
from typing import NamedTuple

from indexer.errors import QmdError
from qmd.memory import copies, history, wording
from qmd.memory.citations import CitedNote, cite_lines
from qmd.memory.copies import Copy
from qmd.memory.history import Record
from qmd.memory.notefile import NoteFile
from qmd.memory.wording import Span
from qmd.memory.workspace import Workspace
from qmd.operations import maintenance
from retrieval.similarity import content_terms

_TELLING_TERMS = 3
_MOST_TRACES = 12
_SHARED_WITH_AN_EARLIER_VERSION = 0.5


class Doomed(NamedTuple):
    """The text that is erased."""

    note: CitedNote
    words: Span
    taken: Span
    source: str
    """The note that it was first written in."""


def _traces_of(doomed: Doomed) -> list[str]:
    """What a copy would hold: the words, or a secret or a sentence that goes with them."""
    note, words, taken, _ = doomed
    secrets = [secret.of(note.text) for secret in note.secrets if secret.overlaps(taken)]
    sentences = [each.of(note.text) for each in wording.sentences(note.text, taken)]
    telling = [each for each in sentences if not each.startswith("#") and len(content_terms(each)) >= _TELLING_TERMS]
    as_in_the_history = words.of(note.covered)
    traces = map(wording.without_marker_and_stamp, [words.of(note.text), *secrets, as_in_the_history, *telling])
    with_words = [trace for trace in dict.fromkeys(traces) if any(map(str.isalnum, trace))]
    return with_words[:_MOST_TRACES] or [words.of(note.text)]


class Erasure:
    def __init__(self, workspace: Workspace, note: NoteFile, doomed: Doomed) -> None:
        """`note` is as it will be saved."""
        self._workspace = workspace
        self._note = note
        self._traces = _traces_of(doomed)
        self._source = doomed.source
        self._terms = set(content_terms(wording.without_marker_and_stamp(doomed.taken.of(doomed.note.text).strip())))
        self.records = list(filter(self._goes, history.records(workspace)))
        """Those of the history that go."""
        self._histories = history.without(workspace, self.records)

    def _goes(self, record: Record) -> bool:
        """A word or two in the old text of another note may be another fact, so that is only named."""
        for trace in self._traces:
            is_telling = record.source == self._source or len(content_terms(trace)) >= _TELLING_TERMS
            if is_telling and wording.holds(record.text, trace):
                return True
        return False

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
        erased = copies.Erased(self._source, self._traces, self._note.encoding, planned)
        remaining = copies.remaining_copies(self._workspace, erased)
        remaining += self._earlier_versions()
        if is_done:
            remaining += self._in_the_log_of_the_catalog()
        return remaining

    def _earlier_versions(self) -> list[Copy]:
        """A corrected fact's old value has other words, and may be as unwanted."""
        found = []
        for record in history.records(self._workspace):
            if record.source != self._source or self._goes(record):
                continue
            shared = self._terms.intersection(content_terms(record.text))
            if shared and len(shared) >= _SHARED_WITH_AN_EARLIER_VERSION * len(self._terms):
                remark = "perhaps an earlier version, in the history; erase it there as well"
                found.append(Copy(cite_lines(record.path, record.lines), "history", remark))
        return found

    def _in_the_log_of_the_catalog(self) -> list[Copy]:
        """SQLite cannot empty its log while another program reads an older state."""
        catalog = self._workspace.index.paths.catalog
        if copies.holds_bytes(Path(f"{catalog}-wal"), self._traces):
            return [
                Copy(str(catalog), "index", "another program was reading it; run `qmd cleanup` once that has ended")
            ]
        return []
