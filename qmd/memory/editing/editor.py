"""From a request to correct or forget to the change that it means, or to a refusal with the commands that work."""

from collections.abc import Iterable, Iterator
from copy import deepcopy
from datetime import date
from itertools import islice
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.notes.entry import HEADING_SEPARATOR
from qmd.memory.editing import history, wording
from qmd.memory.editing.citations import Citation, CitedNote, cite_lines
from qmd.memory.editing.doubts import DoubtError, Offer, command
from qmd.memory.editing.entry_edits import Entry, Revision
from qmd.memory.editing.outline import Outline
from qmd.memory.editing.replacing import with_repeated_edges
from qmd.memory.editing.wording import Span
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import MASK, Masker

_MOST_MATCHES_TRIED = 10
_MOST_COMMANDS = 5
_MOST_DOUBTS_IN_A_ROW = 2
_LONGEST_QUOTATION = 2000


class Request(NamedTuple):
    citation: Citation
    was: str
    text: str | None
    """None to forget."""
    whole: bool
    erase: bool = False
    apply: bool = False
    day: date | None = None
    """With which a correction is stamped."""


class Change(NamedTuple):
    note: NoteFile
    """With the change made, but not yet saved."""
    before: CitedNote
    words: Span
    revision: Revision
    headings: list[str]
    """Those above it. Their secrets are covered."""

    @property
    def citation(self) -> str:
        return cite_lines(self.note.path, self.revision.lines)

    def old_lines(self, *, masked: bool) -> list[str]:
        text = self.before.masked if masked else self.before.text
        return self.before.span_of(self.revision.lines).of(text).split("\n")

    def old_secrets(self) -> list[str]:
        span = self.before.span_of(self.revision.lines)
        return [secret.of(self.before.text) for secret in self.before.secrets if secret.overlaps(span)]


Way = tuple[str, Request]
"""A request that works, and what it is for."""


class RefusalError(QmdError):
    """Its message has a command for each of its requests."""

    requests: tuple[Request, ...] = ()


class _AmbiguousError(QmdError):
    pass


class NoteEditor:
    """Tries requests on a note, which it leaves as it is."""

    def __init__(self, note: NoteFile) -> None:
        self._note = note
        self.cited = CitedNote(note)
        self.outline = Outline(note)

    def matches(self, request: Request) -> list[Span]:
        return self.cited.within(self.cited.find(request.was), request.citation.lines)

    def headings_above(self, line: int) -> list[str]:
        above = (block.start for block in self.outline.headings_above(line) if block.level > 1)
        lines = (self.cited.span_of(range(number, number + 1)).of(self.cited.masked) for number in above)
        return [wording.without_marker(each).strip() for each in lines]

    def place_of(self, line: int) -> str:
        above = HEADING_SEPARATOR.join(self.headings_above(line))
        return f"For line {line + 1}" + f", under {above}" * bool(above)

    def _revision(self, request: Request, words: Span) -> Revision:
        entry = Entry(self.outline, self.cited, words)
        if request.text is None:
            return entry.forgotten(whole=request.whole)
        return entry.corrected(request.text, whole=request.whole, day=request.day)

    def change(self, request: Request, matches: list[Span]) -> Change:
        """Several matches will do if they come to the same."""
        try:
            revision = self._revision(request, matches[0])
            others = (
                self._revision(request, each) for each in (*matches[1:][-1:], *matches[1:-1][:_MOST_MATCHES_TRIED])
            )
            if any((each.lines, each.new_lines) != (revision.lines, revision.new_lines) for each in others):
                raise _AmbiguousError
        except DoubtError:
            if len(matches) == 1:
                raise
            raise _AmbiguousError from None
        note = deepcopy(self._note)
        note.reword(revision.lines.start, revision.lines.stop, revision.new_lines)
        headings = self.headings_above(self.cited.lines_of(matches[0]).start)
        change = Change(note, self.cited, matches[0], revision, headings)
        if note.to_bytes() == note.original:  # which refuses what the encoding lacks, before anything is written
            raise QmdError(f"{change.citation} says that already, so nothing was changed")
        if request.text and MASK * 3 in request.text and change.old_secrets():
            raise QmdError(
                f"the new text has {MASK} in the place of a secret, which would be lost; give only the words that"
                " change, in both the text and --was"
            )
        return change

    def _put_as(self, request: Request, offer: Offer, words: Span) -> Request:
        span = offer.words or words
        lines = self.cited.lines_of(span)
        return request._replace(
            citation=Citation(self._note.path, range(lines.start, lines.start + 1)),
            was=" ".join(span.of(self.cited.masked).split()),
            text=offer.text or request.text,
            erase=request.erase and not offer.text,
            whole=request.whole if offer.whole is None else offer.whole,
        )

    def _works(self, request: Request, words: Span) -> bool:
        """And at that place."""
        if len(request.was) > _LONGEST_QUOTATION:
            return False
        try:
            matches = self.matches(request)
            return any(map(words.overlaps, matches)) and bool(self.change(request, matches))
        except QmdError:
            return False

    def _result(self, request: Request) -> NoteFile:
        return self.change(request, self.matches(request)).note

    def has_a_secret(self, request: Request) -> bool:
        """In its text. That may be one only by the label that the note gives it."""
        after = CitedNote(self._result(request))
        text = request.text or ""
        secrets = (each.of(note.text) for note in (self.cited, after) for each in note.secrets)
        return Masker(enabled=True).mask(text) != text or any(secret in text for secret in secrets)

    def _offers(self, request: Request, words: Span, depth: int) -> Iterator[Offer]:
        """Settling one doubt may raise the next."""
        try:
            self._revision(request, words)
        except DoubtError as doubt:
            yield from doubt.offers
            for offer in doubt.offers[:1] if depth else ():
                for later in self._offers(self._put_as(request, offer, words), offer.words or words, depth - 1):
                    yield Offer(offer.purpose, later.words or offer.words, later.text or offer.text, later.whole)
        except QmdError:
            return
        else:
            yield from self._unmistakable(request, words)

    def ways(self, request: Request, words: Span) -> list[Way]:
        """For the request to work on the words at this place."""
        found: dict[str, Request] = {}
        for offer in self._offers(request, words, _MOST_DOUBTS_IN_A_ROW):
            way = self._put_as(request, offer, words)
            is_new = offer.purpose not in found and way not in found.values() and way.erase == request.erase
            # Only the caller's own text can be left out of the command.
            if is_new and self._works(way, offer.words or words) and not (offer.text and self.has_a_secret(way)):
                found[offer.purpose] = way
        way = self._put_as(request, Offer("", whole=True), words)
        if not found and self._works(way, words):
            found[f"To {'replace' if request.text else 'forget'} the whole entry, with its other words"] = way
        elif request.erase and self._works(way, words):  # the caller's own words are those by which copies are sought
            left = self._result(way).lines
            found = {purpose: way if self._result(each).lines == left else each for purpose, each in found.items()}
        return list(found.items())

    def _unmistakable(self, request: Request, words: Span) -> Iterator[Offer]:
        """The words, and then more of their line, should it have them twice."""
        yield Offer("")
        text = self.cited.text
        line = self.cited.span_of(self.cited.lines_of(words))
        if request.text:
            span, _ = with_repeated_edges(text, line, words, request.text)
            span = wording.with_marks(text, span, request.text)
            for wider in (wording.clause_of(text, line, span), line):
                yield Offer("", wider, f"{text[wider.start : span.start]}{request.text}{text[span.end : wider.end]}")

    def ways_at(self, request: Request, places: Iterable[Span]) -> list[Way]:
        """One for each place, which is named by what stands above it."""
        found = []
        for words in islice(places, _MOST_COMMANDS):
            label = self.place_of(self.cited.lines_of(words).start)
            found += [(f"{label}. {purpose}".rstrip(". "), way) for purpose, way in self.ways(request, words)[:1]]
        return found


def refusal(workspace: Workspace, reason: str, ways: list[Way]) -> QmdError:
    lines = [reason]
    for purpose, way in ways[:_MOST_COMMANDS]:
        arguments = [str(way.citation), *([] if way.text is None else [way.text])]
        if way.text and NoteEditor(workspace.load(way.citation.path)).has_a_secret(way):
            arguments[1] = "-"
            purpose += ", with the text, which holds a secret, on stdin"
        was = Masker(enabled=True).mask(way.was)
        switches = {"whole": way.whole, "erase": way.erase, "apply": way.apply}
        verb = "forget" if way.text is None else "correct"
        lines += [f"{purpose}:", command(workspace.index.name, verb, arguments, {"was": was, **switches})]
    error = RefusalError("\n".join(lines))
    error.requests = tuple(way for _, way in ways[:_MOST_COMMANDS])
    return error


def not_there(workspace: Workspace, request: Request, note: CitedNote, editor: NoteEditor | None = None) -> QmdError:
    citation = request.citation
    reason = f"{citation} does not hold those words, so nothing was changed"
    bare = wording.without_marker(request.was)
    elsewhere = note.find(request.was) or (note.find(bare) if wording.has_words(bare) else [])
    if elsewhere:
        ways = editor.ways_at(request, elsewhere) if editor else []
        return refusal(workspace, f"{reason}; they are at {note.places(elsewhere)}", ways)
    for record in reversed(history.records(workspace)):
        if record.origin.source == citation.path and wording.holds(record.text, request.was):
            place = cite_lines(record.path, record.lines)
            return QmdError(f"{reason}; they were corrected or forgotten before, and the history has them at {place}")
    return QmdError(f"{reason}; nor does the rest of {citation.path}, so search again")


def change_for(workspace: Workspace, request: Request, editor: NoteEditor) -> Change:
    matches = editor.matches(request)
    if not matches:
        raise not_there(workspace, request, editor.cited, editor)
    places = editor.cited.places(matches)
    try:
        return editor.change(request, matches)
    except _AmbiguousError:
        reason = f"those words stand {len(matches)} times in {places}, so nothing was changed; say which"
        raise refusal(workspace, reason, editor.ways_at(request, matches)) from None
    except DoubtError as doubt:
        above = HEADING_SEPARATOR.join(editor.headings_above(editor.cited.lines_of(matches[0]).start))
        reason = f"nothing was changed in {places}{f' ({above})' * bool(above)}: {doubt}"
        raise refusal(workspace, reason, editor.ways(request, matches[0])) from None
