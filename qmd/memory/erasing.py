"""Leaving no copy of a text in the history or the index."""

from pathlib import Path

from indexer.errors import QmdError
from qmd.memory import copies, history, wording
from qmd.memory.citations import CitedNote
from qmd.memory.copies import Copy
from qmd.memory.history import Record
from qmd.memory.notefile import NoteFile
from qmd.memory.wording import Span
from qmd.memory.workspace import Workspace
from qmd.operations import maintenance
from retrieval.similarity import content_terms

_TELLING_TERMS = 3
_MOST_TRACES = 12


def traces_of(note: CitedNote, words: Span, taken: Span) -> list[str]:
    """What a copy would hold: the words, or a secret or another sentence that goes with them."""
    secrets = [secret.of(note.text) for secret in note.secrets if secret.overlaps(taken)]
    others = []
    for sentence in wording.sentences(note.text, taken):
        said = wording.without_marker(sentence.of(note.text))
        is_a_heading = sentence.of(note.text).startswith("#")
        if not sentence.overlaps(words) and not is_a_heading and len(content_terms(said)) >= _TELLING_TERMS:
            others.append(said)
    # The history has secrets covered.
    traces = [words.of(note.text), *secrets, words.of(note.covered), *others]
    return [trace for trace in dict.fromkeys(traces) if any(map(str.isalnum, trace))][:_MOST_TRACES]


class Erasure:
    def __init__(self, workspace: Workspace, note: NoteFile, traces: list[str], source: str) -> None:
        """`note` is as it will be saved, and `source` the note that the text was written in."""
        self._workspace = workspace
        self._note = note
        self._traces = traces
        self._source = source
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
        if is_done:
            remaining += self._in_the_log_of_the_catalog()
        return remaining

    def _in_the_log_of_the_catalog(self) -> list[Copy]:
        """SQLite cannot empty its log while another program reads an older state."""
        catalog = self._workspace.index.paths.catalog
        if copies.holds_bytes(Path(f"{catalog}-wal"), self._traces):
            return [
                Copy(str(catalog), "index", "another program was reading it; run `qmd cleanup` once that has ended")
            ]
        return []
