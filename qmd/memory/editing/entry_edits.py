"""Correcting and forgetting in a list item, paragraph, heading or line of code."""

import re
from datetime import date

from indexer.dates.stamps import field_value
from indexer.notes.corrected import UNVERIFIED, with_the_mark
from indexer.notes.statements import BOX, BULLET, STAMP, TAG
from qmd.memory import plaintext
from qmd.memory.editing import removing
from qmd.memory.editing.citations import cite_lines
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.outline import indentation
from qmd.memory.editing.replacing import Correction, Replacement, with_repeated_edges, words_of
from qmd.memory.editing.spans import Span, has_words, unpaired
from qmd.memory.editing.target import FENCE, Revision, Target

_STAMP = re.compile(STAMP)
_UNVERIFIED = rf"(?:⚠\ufe0f? ?)?{UNVERIFIED.pattern}"
_COMMENT = r"<!--(?:(?!<!--).)*?-->|%%.*?%%"
_TRAILER = re.compile(rf"{_UNVERIFIED}|(?<= ){TAG}|(?<= )\^[\w-]+|{_COMMENT}")
"""What may follow an entry's words: the mark of an unverified fact, a tag, a block id, a comment."""
_COMMENT_MARK = re.compile(r"<!--|-->|%%")
_GIVEN_MARKER = re.compile(rf"(?P<bullet>{BULLET} +)?(?:(?P<box>{BOX}) +)?(?P<hashes>#{{1,6}} +)?")


def _body(entry: Target, new: str = "") -> Span:
    """What the entry says, between its stamps and its trailers. Any that the caller names are a part of it."""
    text, words = entry.text, entry.words
    start, end = entry.content
    if entry.kind == "code":
        marks = [] if entry.block else [Span(*each.span()) for each in _COMMENT_MARK.finditer(text, *entry.span)]
        start = max((each.end for each in marks if each.end <= words.start), default=start)
        end = min((each.start for each in marks if each.start >= words.end), default=end)
        return Span(start, end).trimmed(text)
    while (stamp := _STAMP.match(text, start)) and stamp.end() <= words.start and not new.startswith(stamp[0]):
        start = stamp.end()
    for trailer in reversed(list(_TRAILER.finditer(text, start, end))):
        if text[trailer.end() : end].strip(" \t") or trailer.start() < words.end:
            break
        end = trailer.start()
    return Span(start, end).trimmed(text)


def _nested(entry: Target) -> range:
    own = range(entry.lines.start, entry.block.end) if entry.block and entry.kind == "heading" else entry.lines
    is_a_key = entry.kind == "code" and entry.old_lines[-1].rstrip().endswith(":")
    return entry.outline.nested(own, is_a_parent=is_a_key or bool(entry.marker.strip(" \t>#")))


def _escaped(entry: Target, lines: list[str]) -> list[str]:
    """Escape each line that would now open a heading, a row or a fence."""
    if entry.kind not in ("text", "code") or (entry.kind == "code" and not any(map(FENCE.match, lines))):
        return lines
    had_structure = plaintext.escaped(entry.old_lines[0]) != entry.old_lines[0]
    kept = {*entry.old_lines, *(lines[:1] if had_structure and not FENCE.match(lines[0]) else ())}
    return [line if line in kept else plaintext.escaped(line) for line in lines]


def correct(entry: Target, text: str, *, whole: bool, day: date | None) -> Revision:
    """With `day`, a list item or paragraph is marked as corrected, which puts it ahead of older logs."""
    marker, body, (span, new) = _with_marker(entry, text, whole=whole)
    following = entry.text[span.end : entry.span.end]
    is_verified = not UNVERIFIED.search(new)
    if is_verified:
        following = re.sub(rf"^([.。]?) *+{_UNVERIFIED}", r"\1", following)
    new_lines = entry.lines_with(Span(span.start, entry.span.end), new + following)
    words = new_lines[0][len(entry.marker) :]
    nested = _nested(entry) if entry.kind == "text" else range(0)
    is_changed = new_lines != entry.old_lines or marker != entry.marker
    is_a_fact = entry.kind == "text" and not field_value(words) and not words.startswith("[!")  # nor a callout
    is_a_bold_heading = nested and not entry.marker.strip()
    if day and is_changed and is_verified and is_a_fact and not is_a_bold_heading:
        words = with_the_mark(words, day)
    new_lines[0] = marker + words
    return Revision(entry.lines, _escaped(entry, new_lines), span, has_words(body.outside(span, entry.text)), nested)


def _with_marker(entry: Target, text: str, *, whole: bool) -> tuple[str, Span, Replacement]:
    """The entry's new marker, its body and the replacement. A text that restates the entry may open with a marker."""
    new = _indented(entry, text, is_a_list=False)
    given = _GIVEN_MARKER.match(new)
    if given and given[0] and entry.kind != "code" and entry.marker.strip(" \t>") and given.end() < len(new):
        hashes_are_text = given["hashes"] and entry.kind not in ("heading", "inner_heading")
        end = given.start("hashes") if hashes_are_text else given.end()
        body, replacement = _replace(entry, _indented(entry, text, is_a_list=bool(given["bullet"]))[end:], whole=whole)
        is_a_number = given[0][0].isdigit() and not re.search(r"\d", entry.marker)  # as in "3. Juni"
        if replacement.span.start <= body.start and not is_a_number:
            marker = entry.marker
            if given["box"]:
                marker = re.sub(BOX, given["box"], marker) if re.search(BOX, marker) else f"{marker}{given['box']} "
            return marker, body, replacement
    return entry.marker, *_replace(entry, new, whole=whole)


def _indented(entry: Target, text: str, *, is_a_list: bool) -> str:
    """The text with its later lines indented to stay in the entry or, if it `is_a_list`, in the entry's list."""
    lines = plaintext.lines(text)
    if entry.kind == "code" and entry.block:
        return f"\n{entry.marker}".join(lines)
    margin = indentation(entry.marker)
    if not is_a_list:
        margin += " " * len(re.sub(rf"{BOX}\s+", "", entry.marker[len(margin) :]))
    between = f"\n{margin}" if entry.kind == "text" else " "
    return between.join(line.rstrip() for line in lines if line.strip())


def _replace(entry: Target, new: str, *, whole: bool) -> tuple[Span, Replacement]:
    body = _body(entry, new)
    reach = Span(body.start, entry.span.end)
    if whole:
        return body, Replacement(with_repeated_edges(entry.text, reach, body, new)[0], new)
    return body, Correction(entry.text, body, reach, entry.words, new).replacement()


def forget(entry: Target, *, whole: bool) -> Revision:
    text = entry.text
    if not whole and (trailer := _named_trailer(entry)):
        with_its_space = Span(trailer.start - text.endswith(" ", 0, trailer.start), trailer.end)
        return Revision(entry.lines, entry.lines_with(with_its_space, ""), trailer, rest_stays=True)
    body = _body(entry)
    rest = "" if whole else removing.without(text, body, entry.words)
    if rest and entry.is_several:
        raise DoubtError("the words run over several entries", Offer("To forget all of them", body))
    is_in_a_comment = entry.kind == "code" and body != entry.span.trimmed(text)
    if rest or is_in_a_comment:
        return Revision(entry.lines, _escaped(entry, entry.lines_with(body, rest)), entry.words, rest_stays=True)
    nested = _nested(entry)
    gone = range(entry.lines.start, nested.stop)
    if not whole:
        marks = body.outside(entry.words, text)
        if entry.kind == "code" and (any(unpaired(marks)) or set(marks) & set("{}")):
            raise DoubtError("the line has brackets that other lines need", Offer("To forget the line", body))
        if nested:
            raise DoubtError(
                f"{cite_lines(entry.cited.path, nested)} stands under it, and would lose its subject",
                Offer("To forget that too", whole=True),
            )
        if comments := re.findall(_COMMENT, text[body.end : entry.span.end]):
            return Revision(gone, [indentation(entry.marker) + " ".join(comments)], body)
    return Revision(entry.outline.with_what_it_leaves_empty(gone, whole=whole), [], entry.cited.span_of(gone))


def _named_trailer(entry: Target) -> Span | None:
    """The tag or comment of which the words are all. It is forgotten alone."""
    named = words_of(entry.words.of(entry.text))
    for trailer in _TRAILER.finditer(entry.text, entry.content.start + 1, entry.span.end):
        span = Span(*trailer.span())
        if span.holds(entry.words) and words_of(trailer[0]) == named and entry.kind != "code":
            return span
    return None
