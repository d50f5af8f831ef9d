"""Parsing a citation in any form that qmd prints, and finding words in the cited note without giving a secret away."""

import os
import re
from bisect import bisect_right
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from indexer.dates.patterns import ISO_DAY
from indexer.errors import QmdError
from indexer.sources.globs import MARKDOWN_SUFFIXES
from indexer.support.strings import some_of
from qmd.memory.editing import finding
from qmd.memory.editing.spans import Span
from qmd.memory.notefile import NoteFile
from qmd.memory.workspace import Workspace
from qmd.operations import get_note
from qmd.operations.get_document import DOCID
from qmd.secret_patterns import find_secrets
from qmd.secrets.masking import MASK, Masker
from retrieval.reply.text_form import cite

_LINES = re.compile(
    r"(?P<path>.+?)(?:#L|:L?)(?P<first>\d{1,9})(?:[-–]L?(?P<last>\d{1,9}))?"
    rf"(?:,? \(?{ISO_DAY}\)?| #[0-9a-f]{{6,}})?",  # a day or a docid may follow
    re.IGNORECASE,
)
_MOST_PLACES_NAMED = 5


class Citation(NamedTuple):
    path: str
    """Relative to the workspace."""
    lines: range | None
    """Counted from 0. None for the whole note."""

    def __str__(self) -> str:
        return cite_lines(self.path, self.lines) if self.lines else self.path


def cite_lines(path: str, lines: range) -> str:
    return cite(path, lines.start + 1, lines.stop)


def parse_citation(text: str) -> tuple[str, range | None]:
    """The name of the note as it was given, and the lines."""
    text = text.strip()
    if text[:1] + text[-1:] in ("[]", "``"):
        text = text[1:-1]
    cited = _LINES.fullmatch(text.replace("：", ":").replace("＃", "#")) or _LINES.fullmatch(text)
    if not cited:
        return text, None
    first = int(cited["first"])
    last = int(cited["last"] or first)
    if not 1 <= first <= last:
        raise QmdError(f"'{text}' names no lines; they count from 1, as in MEMORY.md#L12-L14")
    return text[: cited.end("path")], range(first - 1, last)


def read_citation(workspace: Workspace, text: str) -> Citation:
    name, lines = parse_citation(text)
    return Citation(_note_named(workspace, name), lines)


def _note_named(workspace: Workspace, name: str) -> str:
    root = workspace.root
    index = workspace.index
    with suppress(QmdError):
        path = workspace.checked(name)
        if (root / path).is_file() and workspace.is_served(path):
            return path
    docid = name.startswith("#") and DOCID.fullmatch(name)
    if docid:
        documents = index.read(lambda catalog: catalog.documents_with_hash(docid[1].lower()))
        if len(documents) != 1:
            raise QmdError(f"the docid {name} names no single note, as it changes with the note's text; cite its path")
        name = documents[0].uri
    if any(f"{suffix}#" in name for suffix in MARKDOWN_SUFFIXES):
        raise QmdError(f"'{name}' is no citation; give a note and its lines, as in MEMORY.md#L12")
    places = [get_note.resolve(index, spelled) for spelled in dict.fromkeys([name, unquote(name)])]
    place = next((each for each in places if os.path.lexists(each.file)), None)
    if place is None:
        raise QmdError(f"there is no note {name}; search again, since it may have been moved")
    file = Path(place.collection.root).resolve() / place.path
    if not file.is_relative_to(root.resolve()):
        raise QmdError(f"'{name}' is refused: it lies outside the workspace {root}")
    return workspace.checked(file.relative_to(root.resolve()).as_posix())


class CitedNote:
    """A note's text with its secrets known, so that neither a match nor a quotation gives one away."""

    def __init__(self, note: NoteFile) -> None:
        self.path = note.path
        self.text = "\n".join(note.lines)
        self.secrets = [Span(*each) for each in find_secrets(note.text)]
        self.masked = Masker(enabled=True).mask(note.text)
        self._starts = [0, *accumulate(len(line) + 1 for line in note.lines)]

    def lines_of(self, span: Span) -> range:
        return range(bisect_right(self._starts, span.start) - 1, bisect_right(self._starts, span.end - 1))

    def line_of(self, span: Span) -> int:
        return self.lines_of(span).start

    def span_of(self, lines: range) -> Span:
        return Span(self._starts[lines.start], self._starts[lines.stop] - 1)

    def secrets_in(self, span: Span) -> list[str]:
        return [secret.of(self.text) for secret in self.secrets if secret.overlaps(span)]

    def quoted(self, span: Span) -> str:
        """The span as `--was` can name it: on one line, with secrets masked."""
        return " ".join(span.of(self.masked).split())

    def find(self, words: str, lines: range | None = None) -> list[Span]:
        """The places of the words that start in the lines, since an entry may be cited by its first line alone.

        A secret matches only whole, in clear or masked. A match on a part of it would let it be guessed.
        """
        if not any(char.isalnum() or char == MASK for char in finding.sought(words)):
            raise QmdError("give some of the words that the cited lines hold, as `--was WORDS`")
        found = {span for span in finding.find(self.text, words) if span.widened(self.secrets) == span}
        if MASK in words:
            found.update(span.widened(self.secrets) for span in finding.find(self.masked, words))
        return sorted(span for span in found if lines is None or self.line_of(span) in lines)

    def without(self, leaving: list[range]) -> str:
        gone = {number for part in leaving for number in part}
        return "\n".join(line for number, line in enumerate(self.text.split("\n")) if number not in gone)

    def bared_in(self, changed: str) -> list[Span]:
        """The secrets that would no longer be masked if the note had the changed text."""
        values = {each.of(self.text) for each in self.secrets}
        masked = Masker(enabled=True).mask(changed) if values else ""
        bared = {value for value in values if masked.count(value) > self.masked.count(value)}
        return [each for each in self.secrets if each.of(self.text) in bared]

    def carried(self, lines: range, leaving: list[range]) -> str:
        """The lines, to be written in another note. A secret that loses its label is masked if this note keeps it."""
        span = self.span_of(lines)
        text = span.of(self.text)
        secrets = set(self.secrets_in(span))
        if not secrets:
            return text
        kept = self.without(leaving)
        alone = Masker(enabled=True).mask(text)
        for secret in sorted(secrets, key=len, reverse=True):
            if secret in alone and secret in kept:
                text = text.replace(secret, MASK * len(secret))
        return text

    def places(self, spans: list[Span]) -> str:
        cited = list(dict.fromkeys(cite_lines(self.path, self.lines_of(span)) for span in spans))
        return some_of(cited[:_MOST_PLACES_NAMED], len(cited))
