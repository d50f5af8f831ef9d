"""`forget --erase`: which records of the history go with a text, and what still holds it afterwards."""

from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.statements import content_terms, without_marker_and_stamps
from qmd.memory.editing import finding, history, remaining_copies
from qmd.memory.editing.citations import CitedNote, cite_lines
from qmd.memory.editing.clauses import sentences_in
from qmd.memory.editing.history import Origin, Record
from qmd.memory.editing.remaining_copies import Copy
from qmd.memory.editing.spans import Span, has_words
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace
from qmd.operations import maintenance

CLEANUP_STEP = "clear the index of all that no note holds, as `qmd cleanup` does"
_FEWEST_TERMS_IN_A_TRACE = 3
_MOST_TRACES = 12
_SHARED_WITH_AN_EARLIER_VERSION = 0.5


class ErasedText(NamedTuple):
    note: CitedNote
    words: Span
    """The words that the caller named."""
    taken: Span
    """All the text that goes with them."""
    origin: Origin
    """The entry that the text is, or was, a part of."""
    is_whole_entry: bool = False
    """If so, the entry's earlier values go too."""
    record: Record | None = None
    """The record that holds the text, if the history was cited."""


def _traces_of(text: ErasedText) -> list[str]:
    """What a copy would hold: the words, or a secret or a sentence that goes with them."""
    note = text.note
    named = text.words.of(note.text)
    as_in_the_history = text.words.of(note.masked)
    sentences = [each.of(note.text) for each in sentences_in(note.text, text.taken)]
    long = [each for each in sentences if each[0] != "#" and len(content_terms(each)) >= _FEWEST_TERMS_IN_A_TRACE]
    traces = map(without_marker_and_stamps, [named, *note.secrets_in(text.taken), as_in_the_history, *long])
    return list(filter(has_words, dict.fromkeys(traces)))[:_MOST_TRACES] or [named]


class Erasure:
    def __init__(self, workspace: Workspace, note: NoteFile, text: ErasedText) -> None:
        """`note` is the cited note as it will be saved."""
        self._workspace = workspace
        self._note = note
        self._traces = _traces_of(text)
        self._source = text.origin.source
        self._terms = set(content_terms(without_marker_and_stamps(text.taken.of(text.note.text).strip())))
        records = history.records(workspace)
        if text.record:
            records = records[: records.index(text.record) + 1]
        own = history.of_the_entry(records, text.origin)
        self.records = [each for each in own if text.is_whole_entry or each == text.record or self._has_a_trace(each)]
        """The records of the history that go."""
        self._histories = history.without(workspace, self.records)

    def _has_a_trace(self, record: Record) -> bool:
        return any(finding.holds(record.text, trace) for trace in self._traces)

    def clear_history(self) -> None:
        """Call this before saving the note: the command can be run again only while the note has the words."""
        for note in self._histories:
            self._workspace.save(note)

    def clear_index(self) -> None:
        try:
            maintenance.cleanup(self._workspace.index)
        except (QmdError, OSError) as error:
            raise QmdError(f"the index may still have the text ({error}); run `qmd cleanup`") from error

    def copies(self, *, is_done: bool) -> list[Copy]:
        """What holds the text once it is erased."""
        planned = {note.path: note.text for note in (self._note, *self._histories)}
        erased = remaining_copies.Erased(self._source, self._traces, self._note.encoding, planned)
        found = remaining_copies.find(self._workspace, erased)
        copies = [each for each in found if not history.is_history(each.place.partition("#")[0])]
        remark = "like it, in the history; if it is the same fact, erase it there as well"
        for record in history.records(self._workspace):
            if (is_done or record not in self.records) and self._may_be_an_earlier_version(record):
                copies.append(Copy(cite_lines(record.path, record.lines), "history", remark))
        if is_done:
            copies += remaining_copies.in_the_catalogs_log(self._workspace, self._traces)
        return copies

    def _may_be_an_earlier_version(self, record: Record) -> bool:
        """Such a record may as well be of another fact, so it is named for the caller to judge, and never erased."""
        shared = self._terms.intersection(content_terms(record.text))
        is_similar = bool(shared) and len(shared) >= _SHARED_WITH_AN_EARLIER_VERSION * len(self._terms)
        return self._has_a_trace(record) or (is_similar and record.origin.source == self._source)
