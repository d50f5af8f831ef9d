"""`memory_get`: a note's lines from the disk, if a collection would index that note."""

import os
import re
from dataclasses import dataclass, replace
from typing import Any

from indexer.errors import QmdError
from indexer.monitor import warning_fields
from indexer.notes.entry import CUT
from indexer.sources.globs import MARKDOWN_SUFFIXES
from indexer.store.catalog import Catalog, uri_of
from indexer.support.strings import some_of
from qmd.index import freshness, heat
from qmd.index.masked_notes import MaskedNote, line_offset
from qmd.index.opened import Index
from qmd.index.places import Place, places_on_disk, read_note
from qmd.index.references import LONGEST_PATH, climbs, note_places
from qmd.index.scope.filters import check_count
from qmd.operations.conversation import Conversation
from qmd.operations.note_references import as_path, first_few
from retrieval.reply.quoting import without_frame_tags
from retrieval.reply.text_form import CITED_LINES

DEFAULT_LINES = 120
_MOST_CHARS = 12_000
_MOST_CHARS_ASKED_FOR = 100_000
_MOST_HEADINGS_LISTED = 30
_HEADING_CHARS_SHOWN = 60
_CITATION = re.compile(f"(.+){CITED_LINES}")


@dataclass(frozen=True, kw_only=True)
class Excerpt:
    path: str
    text: str
    from_line: int
    lines: int
    found: bool = True
    truncated: bool = False
    next_from: int | None = None
    masked: bool = False
    warnings: tuple[str, ...] = ()
    _is_quoted: bool = False

    def to_json(self) -> dict[str, Any]:
        optional = {
            "status": not self.found and "not_found",
            "truncated": self.truncated,
            "nextFrom": self.next_from,
            "masked": self.masked,
            **warning_fields(self.warnings),
        }
        reply = {"path": self.path, "text": self.text, "from": self.from_line, "lines": self.lines}
        return {**reply, **{key: value for key, value in optional.items() if value}}


def _copy_of(index: Index, path: str) -> Place | None:
    """qmd's copy of a cited transcript, if it has one. Citing another project's conversation asks for it."""
    if not os.path.isabs(os.path.expanduser(path)) or not index.found.shows_conversations:
        return None
    from qmd.conversations.ledger import copy_of

    copy = copy_of(index.environment.path(path), index.environment)
    if copy and not copy.is_relative_to(index.found.conversations):
        index.include_all_projects()
    return next(places_on_disk(index, copy), None) if copy else None


def resolve(index: Index, path: str) -> Place:
    """The note that a path means, which need not exist yet."""
    if climbs(path):
        raise QmdError(f"'{path}' is refused: a path may not hold '..'; use the path that a search returned")
    if copy := _copy_of(index, path):
        return copy
    places = note_places(index, path)
    if not places:
        raise QmdError(
            f"'{path}' is refused: only the notes of a collection are served, and never the vault or a backup"
        )
    existing = [place for place in places if os.path.lexists(place.file)]
    declared = [place for place in existing if place.collection.name not in index.found.collections]
    rivals = {os.path.realpath(place.file): place for place in declared if place.path == existing[0].path}
    if len(rivals) > 1:
        choices = " or ".join(uri_of(each.collection.name, each.path) for each in rivals.values())
        raise QmdError(f"'{path}' is in several collections; use {choices}")
    return (existing or places)[0]


def _path_and_heading(index: Index, reference: str) -> tuple[str, str]:
    """Splits `PATH#Heading`. Both may hold a `#`, so the notes on disk decide where the path ends."""
    paths = [reference[: mark.start()] for mark in re.finditer("#", reference[:LONGEST_PATH])]
    if not paths:
        return reference, ""
    on_disk = (
        path for path in (reference, *paths) if any(os.path.isfile(each.file) for each in note_places(index, path))
    )
    named_as_notes = (path for path in paths if path.lower().endswith(MARKDOWN_SUFFIXES))
    path = next(on_disk, None) or next(named_as_notes, reference)
    return path, reference[len(path) :].lstrip("# ")


def _shown(index: Index, heading: str, text: str) -> str:
    masked = index.masker.mask_quote(heading, text)  # first, since half a secret is not known for one
    masked = without_frame_tags(masked)
    return masked if len(masked) <= _HEADING_CHARS_SHOWN else masked[:_HEADING_CHARS_SHOWN] + CUT


def _section_lines(index: Index, path: str, text: str, heading: str) -> range:
    from qmd.operations.sections import find_sections, read_sections  # the Markdown parser is slow to import

    sections = read_sections(text)
    found = find_sections(sections, heading)
    if not found:
        highest = sorted(sections, key=lambda each: each.level)[:_MOST_HEADINGS_LISTED]
        highest.sort(key=lambda each: each.first_line)
        listed = [f"{'#' * each.level} {_shown(index, each.titles[-1], text)}" for each in highest]
        known = f"its headings are: {some_of(listed, len(sections), '; ')}" if sections else "it has no headings"
        raise QmdError(f"'{path}' has no heading that matches '{_shown(index, heading, heading)}'; {known}")
    best, *rivals = found
    if rivals:
        cited = [f"{path}#L{each.first_line}-L{each.last_line}" for each in rivals]
        index.warn(f"other headings match too: {first_few(cited)}")
    return range(best.first_line, best.last_line + 1)


def _within(text: str, limit: int) -> tuple[str, bool]:
    """The whole lines that fit, and whether a line had to be cut because none did."""
    if len(text) <= limit:
        return text, False
    last_line_end = text.rfind("\n", 0, limit + 1)
    if last_line_end <= 0:
        return text[:limit], True
    return text[:last_line_end], False


def _conversation_at(
    index: Index, place: Place, path: str, first: int, lines: int | None, limit: int, room_for_neighbours: int
) -> Excerpt:
    """What was said on these lines of a transcript. `first` and `lines` count the lines of the file."""
    nothing = Excerpt(path=path, text="", from_line=first, lines=0)
    if not os.path.lexists(place.file):
        return replace(nothing, found=False, warnings=tuple(index.warnings))
    freshness.catch_up(index, (place.collection.name,))

    def work(catalog: Catalog) -> Excerpt:
        document = catalog.document_at(place.collection.name, place.path)
        if document is None:
            raise QmdError(f"'{path}' is not indexed, and a transcript is read from the index; run `qmd update`")
        if document.problem:
            raise QmdError(document.problem)
        if first > document.line_count:
            return nothing
        last = min(first + (lines or document.line_count) - 1, document.line_count)
        conversation = Conversation(MaskedNote(index.masker, catalog, document))
        masked_before = index.masker.masked
        page = conversation.page(first, last, limit, room_for_neighbours)
        if page.is_cut:
            _warn_of_a_cut(index, page.last_line, limit)
        if not page.text:
            index.warn(f"neither the user nor the assistant speaks on lines {first} to {last}", "not_found")
        return Excerpt(
            path=path,
            text=page.text,
            from_line=page.first_line,
            lines=page.last_line - page.first_line + 1,
            truncated=bool(page.next_line) or page.is_cut,
            next_from=page.next_line,
            masked=index.masker.masked > masked_before,
            _is_quoted=True,
        )

    return replace(index.read(work), warnings=tuple(index.warnings))


def _warn_of_a_cut(index: Index, line: int, limit: int) -> None:
    index.warn(f"line {line} is longer than {limit:,} characters and was cut; search for the part that you need", "cut")


def memory_get(
    index: Index, path: str, from_line: int | None = None, lines: int | None = None, *, most_chars: int | None = None
) -> Excerpt:
    """`path` may end in `#L12-L20` or `#Heading`. In a section too, `from_line` counts from the top of the note."""
    path = as_path(index, path)
    heading = ""
    cited = _CITATION.fullmatch(path)
    is_bare_citation = bool(cited) and not from_line and not lines
    if cited:
        path = cited[1]
        from_line = from_line or int(cited[2])
        lines = lines or int(cited[3] or cited[2]) - int(cited[2]) + 1
    else:
        path, heading = _path_and_heading(index, path)
    check_count("the first line", from_line)
    check_count("the number of lines", lines)
    first = from_line or 1
    limit = most_chars or (_MOST_CHARS_ASKED_FOR if lines else _MOST_CHARS)
    place = resolve(index, path)
    if place.collection.transcripts:
        if heading:
            raise QmdError(f"'{path}' is a transcript, which has no headings; name a line, as in {path}#L12")
        room_for_neighbours = min(limit, _MOST_CHARS) if is_bare_citation else 0
        return _conversation_at(index, place, path, first, lines, limit, room_for_neighbours)
    text = read_note(index, place)
    if text is None:
        return Excerpt(path=path, text="", from_line=first, lines=0, found=False, warnings=tuple(index.warnings))
    every_line = text.removesuffix("\n").split("\n") if text else []
    if heading:
        section = _section_lines(index, path, text, heading)
        first = from_line or section[0]
        if first not in section:
            raise QmdError(f"line {first} is outside that section, which has lines {section[0]} to {section[-1]}")
        every_line = every_line[: section[-1]]
    heat.record_access(index, place.collection, place.path, text)
    wanted = every_line[first - 1 : first - 1 + (lines or DEFAULT_LINES)]
    whole = "\n".join(wanted)
    shown, is_cut = _within(whole, limit)
    count = shown.count("\n") + 1 if wanted else 0
    start = line_offset(every_line, first)
    masked = index.masker.mask_part(text, start, start + len(shown))
    if is_cut:
        _warn_of_a_cut(index, first, limit)
    has_more = first + count <= len(every_line)
    return Excerpt(
        path=path,
        text=masked + "…" if is_cut else masked,
        from_line=first,
        lines=count,
        truncated=has_more or is_cut,
        next_from=first + count if has_more else None,
        masked=masked != shown,
        warnings=tuple(index.warnings),
    )
