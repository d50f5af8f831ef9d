"""Refusing an edit, with the commands that would work. Each command is tried on the note before it is printed."""

import re
import shlex
from collections.abc import Iterator

from indexer.errors import QmdError
from indexer.notes.entry import HEADING_SEPARATOR
from indexer.notes.statements import without_marker
from qmd.config.location import DEFAULT_INDEX
from qmd.memory.editing import finding, history
from qmd.memory.editing.citations import Citation, CitedNote, cite_lines
from qmd.memory.editing.clauses import clause_of
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.editor import AmbiguousError, Change, NoteEditor, Request
from qmd.memory.editing.replacing import with_repeated_edges
from qmd.memory.editing.spans import Span, has_words, with_emphasis
from qmd.memory.workspace import Workspace
from qmd.secrets.masking import Masker

MOST_COMMANDS = 5
_MOST_DOUBTS_IN_A_ROW = 2
_LONGEST_QUOTATION = 2000

Way = tuple[str, Request]
"""What a request is for, and the request."""


class RefusalError(QmdError):
    """An error whose message has a command for each of its requests."""

    requests: tuple[Request, ...] = ()


def change_or_refuse(workspace: Workspace, editor: NoteEditor, request: Request) -> Change:
    matches = editor.matches(request)
    if not matches:
        raise not_there(workspace, editor, request)
    places = editor.cited.places(matches)
    try:
        return editor.change(request)
    except AmbiguousError:
        reason = f"those words stand {len(matches)} times in {places}, so nothing was changed; say which"
        raise refusal(workspace, editor, reason, ways_at(editor, request, matches)) from None
    except DoubtError as doubt:
        if above := editor.headings_above(editor.cited.line_of(matches[0])):
            places += f" ({HEADING_SEPARATOR.join(above)})"
        reason = f"nothing was changed in {places}: {doubt}"
        raise refusal(workspace, editor, reason, ways(editor, request, matches[0])) from None


def not_there(workspace: Workspace, editor: NoteEditor, request: Request) -> QmdError:
    """The error for words that the cited lines lack. It says where they are, in the note or in the history."""
    citation, note = request.citation, editor.cited
    reason = f"{citation} does not hold those words, so nothing was changed"
    bare = without_marker(request.was)
    elsewhere = note.find(request.was) or (note.find(bare) if has_words(bare) else [])
    if elsewhere:
        found = [] if history.is_history(note.path) else ways_at(editor, request, elsewhere)
        return refusal(workspace, editor, f"{reason}; they are at {note.places(elsewhere)}", found)
    for record in reversed(history.records(workspace)):
        if record.origin.source == citation.path and finding.holds(record.text, request.was):
            place = cite_lines(record.path, record.lines)
            return QmdError(f"{reason}; they were corrected or forgotten before, and the history has them at {place}")
    return QmdError(f"{reason}; nor does the rest of {citation.path}, so search again")


def refuse_to_unmask(workspace: Workspace, editor: NoteEditor, change: Change) -> None:
    """Refuse a change that takes the label from a secret, as that would be a way to read the secret."""
    before = change.before
    secrets = before.bared_in(change.note.text)
    if not secrets or not workspace.index.masker.enabled:
        return
    secrets = [each for each in secrets if not each.overlaps(change.revision.taken)] or secrets
    citation = Citation(before.path, before.lines_of(secrets[0]))
    first = Request(citation, secrets[0].of(before.masked), "(removed)", whole=False, apply=True)
    reason = (
        f"nothing was changed: the secret in {before.places(secrets)} would lose the label by which it is masked."
        " If it is no secret, pass --reveal"
    )
    raise refusal(workspace, editor, reason, [("To take the secret out there first", first)])


def ways(editor: NoteEditor, request: Request, words: Span) -> list[Way]:
    """The requests that work on the words at this place, one for each purpose."""
    found: dict[str, Request] = {}
    for offer in _offers(editor, request, words, _MOST_DOUBTS_IN_A_ROW):
        way = _amended(editor.cited, request, offer, words)
        is_new = offer.purpose not in found and way not in found.values() and way.erase == request.erase
        # Only the caller's own text can be left out of the command.
        if is_new and _works(editor, way, offer.words or words) and not (offer.text and _has_a_secret(editor, way)):
            found[offer.purpose] = way
    whole = _amended(editor.cited, request, Offer("", whole=True), words)
    if not found and _works(editor, whole, words):
        found[f"To {'replace' if request.text else 'forget'} the whole entry, with its other words"] = whole
    elif request.erase and _works(editor, whole, words):  # this keeps the caller's words, by which copies are sought
        left = editor.change(whole).note.lines
        found = {purpose: whole if editor.change(way).note.lines == left else way for purpose, way in found.items()}
    return list(found.items())


def ways_at(editor: NoteEditor, request: Request, places: list[Span]) -> list[Way]:
    """One request for each place."""
    found = []
    for words in places[:MOST_COMMANDS]:
        label = line_label(editor, editor.cited.line_of(words))
        found += [(f"{label}. {purpose}".rstrip(". "), way) for purpose, way in ways(editor, request, words)[:1]]
    return found


def line_label(editor: NoteEditor, line: int) -> str:
    above = HEADING_SEPARATOR.join(editor.headings_above(line))
    return f"For line {line + 1}, under {above}" if above else f"For line {line + 1}"


def _offers(editor: NoteEditor, request: Request, words: Span, depth: int) -> Iterator[Offer]:
    """The offers of the doubt that the request raises, and of the doubts that the first offer raises in turn."""
    try:
        editor.revision(request, words)
    except DoubtError as doubt:
        yield from doubt.offers
        for offer in doubt.offers[:1] if depth else ():
            amended = _amended(editor.cited, request, offer, words)
            for later in _offers(editor, amended, offer.words or words, depth - 1):
                yield Offer(offer.purpose, later.words or offer.words, later.text or offer.text, later.whole)
    except QmdError:
        return
    else:
        yield Offer("")
        if request.text:  # with more of the line, should it have the words twice
            text = editor.cited.text
            line = editor.cited.span_of(editor.cited.lines_of(words))
            span = with_emphasis(text, with_repeated_edges(text, line, words, request.text)[0], request.text)
            for wider in (clause_of(text, line, span), line):
                yield Offer("", wider, wider.spliced(span, request.text, text))


def _amended(note: CitedNote, request: Request, offer: Offer, words: Span) -> Request:
    span = offer.words or words
    line = note.line_of(span)
    return request._replace(
        citation=Citation(note.path, range(line, line + 1)),
        was=note.quoted(span),
        text=offer.text or request.text,
        erase=request.erase and not offer.text,
        whole=request.whole if offer.whole is None else offer.whole,
    )


def _works(editor: NoteEditor, request: Request, words: Span) -> bool:
    """True if the request is carried out, and at the place of these words."""
    if len(request.was) > _LONGEST_QUOTATION:
        return False
    try:
        return any(map(words.overlaps, editor.matches(request))) and bool(editor.change(request))
    except QmdError:
        return False


def _has_a_secret(editor: NoteEditor, request: Request) -> bool:
    """True if the new text holds a secret, even one that only its label in the note marks."""
    text = request.text or ""
    notes = (editor.cited, CitedNote(editor.change(request).note))
    secrets = (each.of(note.text) for note in notes for each in note.secrets)
    return Masker(enabled=True).mask(text) != text or any(secret in text for secret in secrets)


def refusal(workspace: Workspace, editor: NoteEditor, reason: str, offered: list[Way]) -> RefusalError:
    lines = [reason]
    for purpose, way in offered[:MOST_COMMANDS]:
        arguments = [str(way.citation), *([] if way.text is None else [way.text])]
        if way.text and _has_a_secret(editor, way):
            arguments[1] = "-"
            purpose += ", with the text, which holds a secret, on stdin"
        was = Masker(enabled=True).mask(way.was)
        verb = "forget" if way.text is None else "correct"
        line = command(workspace, verb, *arguments, was=was, whole=way.whole, erase=way.erase, apply=way.apply)
        lines += [f"{purpose}:", line]
    error = RefusalError("\n".join(lines))
    error.requests = tuple(way for _, way in offered[:MOST_COMMANDS])
    return error


def _quoted(argument: str) -> str:
    if "'" in argument and not re.search(r'["$`\\!]', argument):
        return f'"{argument}"'  # which an MCP caller can read too
    return shlex.quote(argument)


def command(workspace: Workspace, verb: str, *arguments: str, **options: str | bool) -> str:
    """A `qmd memory` command for a shell, in which no text that starts with a dash passes for an option."""
    index = workspace.index.name
    flags = [] if index is None or index == DEFAULT_INDEX else ["--index", _quoted(index)]
    for name, value in options.items():
        if isinstance(value, str):
            flags.append(f"--{name}{'=' if value.startswith('-') else ' '}{_quoted(value)}")
        elif value:
            flags.append(f"--{name}")
    quoted = list(map(_quoted, arguments))
    has_a_dash = any(each.startswith("-") and each != "-" for each in arguments)
    return " ".join(["  qmd memory", verb, *([*flags, "--", *quoted] if has_a_dash else [*quoted, *flags])])
