"""From a request to correct or forget to the changed note. Nothing here is saved."""

from copy import deepcopy
from datetime import date
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.statements import without_marker
from qmd.memory.editing import entry_edits, row_edits
from qmd.memory.editing.citations import Citation, CitedNote, cite_lines
from qmd.memory.editing.doubts import DoubtError
from qmd.memory.editing.outline import Outline
from qmd.memory.editing.spans import Span
from qmd.memory.editing.target import Revision, Target
from qmd.memory.notefile import NoteFile
from qmd.secrets.masking import MASK

_MOST_MATCHES_TRIED = 10


class Request(NamedTuple):
    citation: Citation
    was: str
    text: str | None
    """The new text, or None to forget."""
    whole: bool
    erase: bool = False
    apply: bool = False
    day: date | None = None
    """The day with which a correction is marked, if it is to be."""


class Change(NamedTuple):
    note: NoteFile
    """A copy of the note, with the change made."""
    before: CitedNote
    words: Span
    revision: Revision
    headings: list[str]
    """The headings above the words, with secrets masked."""

    @property
    def citation(self) -> str:
        return cite_lines(self.note.path, self.revision.lines)

    def old_lines(self, *, masked: bool) -> list[str]:
        text = self.before.masked if masked else self.before.text
        return self.before.span_of(self.revision.lines).of(text).split("\n")

    def old_secrets(self) -> list[str]:
        return self.before.secrets_in(self.before.span_of(self.revision.lines))


class AmbiguousError(QmdError):
    """The words stand in several places, and it matters which is meant."""


class NoteEditor:
    """Tries requests on a note, which it leaves as it is."""

    def __init__(self, note: NoteFile) -> None:
        self._note = note
        self.cited = CitedNote(note)
        self.outline = Outline(note)

    def matches(self, request: Request) -> list[Span]:
        return self.cited.find(request.was, request.citation.lines)

    def headings_above(self, line: int) -> list[str]:
        """The headings below the note's title, with secrets masked."""
        masked = self.cited.masked.split("\n")
        above = self.outline.headings_above(line)
        return [without_marker(masked[block.start]).strip() for block in above if block.level > 1]

    def revision(self, request: Request, words: Span) -> Revision:
        target = Target(self.outline, self.cited, words)
        is_a_row = target.kind in ("header", "row")
        if request.text is None:
            forget = row_edits.forget if is_a_row else entry_edits.forget
            return forget(target, whole=request.whole)
        correct = row_edits.correct if is_a_row else entry_edits.correct
        return correct(target, request.text, whole=request.whole, day=request.day)

    def change(self, request: Request) -> Change:
        """The request must have a match. Several will do if they all give the same lines."""
        words, *others = self.matches(request)
        try:
            revision = self.revision(request, words)
            for other in (*others[-1:], *others[:-1][:_MOST_MATCHES_TRIED]):
                rival = self.revision(request, other)
                if (rival.lines, rival.new_lines) != (revision.lines, revision.new_lines):
                    raise AmbiguousError
        except DoubtError:
            if others:
                raise AmbiguousError from None
            raise
        note = deepcopy(self._note)
        note.reword(revision.lines.start, revision.lines.stop, revision.new_lines)
        change = Change(note, self.cited, words, revision, self.headings_above(self.cited.line_of(words)))
        if note.to_bytes() == note.original:  # which refuses what the encoding lacks, before anything is written
            raise QmdError(f"{change.citation} says that already, so nothing was changed")
        if request.text and MASK * 3 in request.text and change.old_secrets():
            raise QmdError(
                f"the new text has {MASK} in the place of a secret, which would be lost; give only the words that"
                " change, in both the text and --was"
            )
        return change
