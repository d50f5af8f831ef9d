"""The lines that a correction or a removal changes in a note, by the kind of block that the words stand in."""

import re
from collections import Counter
from datetime import date
from typing import NamedTuple

from indexer.dates.stamps import field_value, line_stamp
from indexer.errors import QmdError
from indexer.notes.corrected import UNVERIFIED, with_the_mark, without_the_mark
from indexer.notes.statements import BOX
from qmd.memory import plaintext, tables
from qmd.memory.editing import removing, replacing, wording
from qmd.memory.editing.citations import CitedNote, cite_lines
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.outline import Outline
from qmd.memory.editing.replacing import Correction, Replacement
from qmd.memory.editing.wording import MARKER, STAMP, Span

_UNVERIFIED = rf"(?:⚠\ufe0f? ?)?{UNVERIFIED.pattern}"
_COMMENT = r"<!--(?:(?!<!--).)*?-->|%%.*?%%"
_AFTERWORD = re.compile(rf"{_UNVERIFIED}|(?<= )#[^\W\d][\w/-]*|(?<= )\^[\w-]+|{_COMMENT}")
"""What may follow an entry's words: a mark of doubt, a tag, a block id, a comment."""
_COMMENT_MARK = re.compile(r"<!--|-->|%%")
_GIVEN_MARKER = re.compile(rf"(?P<bullet>(?:[-*+]|\d{{1,9}}[.)]) +)?(?:(?P<box>{BOX}) +)?(?P<rank>#{{1,6}} +)?")
_CELL = re.compile(r"(?:\\.|[^|\\])+")
_FENCE = re.compile(r"\s*(?:```|~~~)")
_TABLE = ("header", "row")
_HEADINGS = ("heading", "inner_heading")
REST_STAYS = "The rest of the entry stays; --whole takes all of it."


class Revision(NamedTuple):
    lines: range
    """Counted from 0."""
    new_lines: list[str]
    taken: Span
    """The text that goes, without what it only leaves empty."""
    remarks: tuple[str, ...] = ()


class Entry:
    """The list item, paragraph, heading, table row or line of code in which the words stand."""

    def __init__(self, outline: Outline, cited: CitedNote, words: Span) -> None:
        self._outline = outline
        self._cited = cited
        self._path = cited.path
        self._text = cited.text
        lines = cited.lines_of(words)
        touched = [block for block in outline.blocks if block.start < lines.stop and lines.start < block.end]
        kinds = {block.kind for block in touched}
        self._is_several = len(touched) > 1
        if len(kinds) > 1 or (self._is_several and kinds != {"text"}):
            raise QmdError(f"the words run over several entries of {cite_lines(self._path, lines)}; take one at a time")
        self._block = touched[0] if touched else None
        self._kind = touched[0].kind if touched else "code"  # front matter and comments go line by line too
        self.lines = lines
        if self._kind == "text":
            self.lines = self._between_stamps(range(touched[0].start, touched[-1].end), lines)
        self._span = cited.span_of(self.lines)
        self._old_lines = outline.lines[self.lines.start : self.lines.stop]
        if self._kind == "code" and any(map(_FENCE.match, self._old_lines)):
            raise QmdError(f"{self._citation} holds the fence of a code block; give words from inside the block")
        first = self._old_lines[0]
        rest = first.lstrip() if self._kind == "code" else MARKER.sub("", first, count=1)
        self._marker = first[: len(first) - len(rest)]
        self._start = self._span.start + len(self._marker)
        self._words = Span(max(words.start, self._start), words.end)
        if words.end <= self._start:
            raise QmdError(f"the words are only the marker of {self._citation}; give words of its text")

    @property
    def _citation(self) -> str:
        return cite_lines(self._path, self.lines)

    def _between_stamps(self, block: range, lines: range) -> range:
        """Stamped lines in a row are one paragraph to Markdown, but each is an entry."""
        starts = [number for number in block if line_stamp(self._outline.lines[number], None)]
        first = max((number for number in starts if number <= lines.start), default=block.start)
        stop = min((number for number in starts if number >= lines.stop), default=block.stop)
        return range(first, stop)

    def _body(self, new: str = "") -> Span:
        """What it says, between its marker or stamps and its tags. Those that the caller gives too are a part of it."""
        text = self._text
        if self._kind == "code":
            marks = [Span(*each.span()) for each in _COMMENT_MARK.finditer(text, *self._span) if not self._block]
            start = max((each.end for each in marks if each.end <= self._words.start), default=self._start)
            end = min((each.start for each in marks if each.start >= self._words.end), default=self._span.end)
            return wording.trimmed(text, Span(start, end))
        start = self._start
        while (stamp := STAMP.match(text, start)) and stamp.end() <= self._words.start and not new.startswith(stamp[0]):
            start = stamp.end()
        end = self._span.end
        for afterword in reversed(list(_AFTERWORD.finditer(text, start, end))):
            if text[afterword.end() : end].strip(" \t") or afterword.start() < self._words.end:
                break
            end = afterword.start()
        return wording.trimmed(text, Span(start, end))

    def _cells(self) -> list[Span]:
        """Less the stamp of a correction, unless the words name it."""
        found = _CELL.finditer(self._text, *wording.trimmed(self._text, Span(self._start, self._span.end)))
        cells = [wording.trimmed(self._text, Span(*cell.span())) for cell in found]
        bare = (Span(cell.end - len(without_the_mark(cell.of(self._text))), cell.end) for cell in cells)
        return [each if each.start <= self._words.start else cell for cell, each in zip(cells, bare, strict=True)]

    def _rest_of_the_row(self, span: Span) -> str:
        return without_the_mark(f"{self._text[self._start : span.start]} {self._text[span.end : self._span.end]}")

    def _nested(self) -> range:
        own = range(self.lines.start, self._block.end) if self._block and self._kind == "heading" else self.lines
        is_a_key = self._kind == "code" and self._old_lines[-1].rstrip().endswith(":")
        return self._outline.nested(own, is_a_parent=is_a_key or bool(self._marker.strip(" \t>#")))

    def _with(self, span: Span, new: str) -> list[str]:
        return (self._text[self._span.start : span.start] + new + self._text[span.end : self._span.end]).split("\n")

    def _as_text(self, lines: list[str]) -> list[str]:
        """A line that would now open a heading, a row or a fence is escaped."""
        if self._kind not in ("text", "code") or (self._kind == "code" and not any(map(_FENCE.match, lines))):
            return lines
        had_structure = plaintext.escaped(self._old_lines[0]) != self._old_lines[0]
        kept = {*self._old_lines, *(lines[:1] if had_structure and not _FENCE.match(lines[0]) else ())}
        return [line if line in kept else plaintext.escaped(line) for line in lines]

    def _remarks(self, body: Span, span: Span) -> tuple[str, ...]:
        return (REST_STAYS,) * wording.has_words(self._text[body.start : span.start] + self._text[span.end : body.end])

    def corrected(self, text: str, *, whole: bool, day: date | None) -> Revision:
        """With `day`, a list item, paragraph or row is stamped with it."""
        if self._kind in _TABLE:
            revision = self._corrected_row(text, whole=whole)
            if day and self._kind == "row":
                return revision._replace(new_lines=[self._dated_row(revision.new_lines[0], text, day)])
            return revision
        marker, body, (span, new) = self._replacement(text, whole=whole)
        following = self._text[span.end : self._span.end]
        if not UNVERIFIED.search(new):  # what was marked as doubtful has just been settled
            following = re.sub(rf"^([.。]?) *+{_UNVERIFIED}", r"\1", following)
        new_lines = self._with(Span(span.start, self._span.end), new + following)
        words = new_lines[0][len(self._marker) :]
        is_changed = new_lines != self._old_lines or marker != self._marker
        is_a_fact = self._kind == "text" and not field_value(words) and not words.startswith("[!")  # nor a callout
        is_a_heading = self._nested() and not self._marker.strip()
        if day and is_changed and is_a_fact and not is_a_heading and not UNVERIFIED.search(new):
            words = with_the_mark(words, day)  # which makes the line newer than the logs that hold the old value
        new_lines[0] = marker + words
        remarks = self._remarks(body, span)
        if self._kind == "text" and self._nested():
            remarks += (f"What is nested under it stays: {cite_lines(self._path, self._nested())}.",)
        return Revision(self.lines, self._as_text(new_lines), span, remarks)

    def _replacement(self, text: str, *, whole: bool) -> tuple[str, Span, Replacement]:
        """With the entry's marker as it will be, and its body. A text may open with a marker as the entry does."""
        new = self._laid_out(text, is_a_list=False)
        given = _GIVEN_MARKER.match(new)
        if given and given[0] and self._kind != "code" and self._marker.strip(" \t>") and given.end() < len(new):
            has_a_box = re.search(BOX, self._marker) is not None
            has_no_rank = bool(given["rank"]) and self._kind not in _HEADINGS
            end = given.start("rank") if has_no_rank else given.end()
            bare = self._laid_out(text, is_a_list=bool(given["bullet"]))[end:]
            body, replacement = self._replaced(bare, whole=whole)
            is_a_number = given[0][0].isdigit() and not re.search(r"\d", self._marker)
            if replacement.span.start <= body.start and not is_a_number:
                marker = self._marker
                if given["box"]:
                    marker = re.sub(BOX, given["box"], marker) if has_a_box else f"{marker}{given['box']} "
                return marker, body, replacement
        return self._marker, *self._replaced(new, whole=whole)

    def _laid_out(self, text: str, *, is_a_list: bool) -> str:
        """Later lines are indented to stay in the entry, or in its list."""
        lines = plaintext.lines(text)
        if self._kind == "code" and self._block:
            return f"\n{self._marker}".join(lines)
        indentation = self._marker[: len(self._marker) - len(self._marker.lstrip(" \t>"))]
        if not is_a_list:
            indentation += " " * len(re.sub(rf"{BOX}\s+", "", self._marker[len(indentation) :]))
        between = f"\n{indentation}" if self._kind == "text" else " "
        return between.join(line.rstrip() for line in lines if line.strip())

    def _replaced(self, new: str, *, whole: bool) -> tuple[Span, Replacement]:
        body = self._body(new)
        reach = Span(body.start, self._span.end)
        if whole:
            return body, Replacement(replacing.with_repeated_edges(self._text, reach, body, new)[0], new)
        return body, Correction(self._text, body, reach, self._words, new).replacement()

    def _corrected_row(self, text: str, *, whole: bool) -> Revision:
        row = wording.trimmed(self._text, Span(self._start, self._span.end))
        line = " ".join(each.strip() for each in plaintext.lines(text) if each.strip())
        wanted = len(tables.split_row(row.of(self._text)))
        cells = tables.split_row(f"{line} " if line.endswith("\\") else line)
        touched = [each for each in self._cells() if each.overlaps(self._words)]
        in_a_cell = re.sub(r"(?<!\\)\|", r"\\|", line)
        if len(cells) == wanted and (line.startswith("|") or wanted > 1 or whole):
            unnamed = self._rest_of_the_row(self._words)
            if not whole and Counter(replacing.words_of(unnamed)) - Counter(replacing.words_of(line)):
                offers = [Offer("To put the text in one cell", text=in_a_cell)] * (not line.startswith("|"))
                raise DoubtError(
                    "the new row lacks words of the old one", Offer("To replace the row", whole=True), *offers
                )
            return Revision(self.lines, self._with(row, tables.join_row(cells)), row)
        if whole or line.startswith("|") or not touched or (len(touched) > 1 and len(cells) != len(touched)):
            raise DoubtError(
                f"it is a table row of {wanted} cells; give as many, as in `| a | b |`, or words that lie in one cell"
                " and the text for that cell",
                *[Offer("To replace only this cell", each, whole=False) for each in touched[:1] if len(cells) == 1],
            )
        scope = touched[0].joined(touched[-1])
        words = Span(max(scope.start, self._words.start), min(scope.end, self._words.end))
        new = in_a_cell if len(touched) == 1 else line
        span, new = Correction(self._text, scope, scope, words, new).replacement()
        if new.endswith("\\") and self._text.startswith("|", span.end):
            new += " "
        remarks = (REST_STAYS,) * wording.has_words(self._rest_of_the_row(span))
        return Revision(self.lines, self._with(span, new), span, remarks)

    def _columns(self) -> list[str]:
        headers = (each.start for each in self._outline.blocks if each.kind == "header")
        header = self._outline.lines[max(start for start in headers if start <= self.lines.start)]
        return tables.split_row(wording.without_marker(header))

    def _dated_row(self, line: str, text: str, day: date) -> str:
        """The brain's confidence decays from its own dates. One that the correction itself sets is left alone."""
        row = line[len(self._marker) :]
        old = tables.split_row(self._text[self._start : self._span.end])
        new = tables.split_row(row)
        if new == old:
            return self._old_lines[0]
        columns = self._columns()
        dated = list(new)
        for place, (column, before, after) in enumerate(zip(columns, old, new, strict=False)):
            if "Confidence" in columns and column in tables.DATED_COLUMNS and before == after:
                dated[place] = re.sub(r"\d{4}-\d\d-\d\d", str(day), after)
        if dated != new:
            row = tables.join_row(dated)
        return self._marker + (row if UNVERIFIED.search(text) else with_the_mark(row, day))

    def forgotten(self, *, whole: bool) -> Revision:
        if self._kind == "header":
            raise QmdError(f"{self._citation} is the header of a table; forget its rows, or correct it")
        if self._kind == "row":
            return self._forgotten_in_a_row(whole=whole)
        body = self._body()
        is_in_a_comment = self._kind == "code" and body != wording.trimmed(self._text, self._span)
        if not whole and (afterword := self._without_an_afterword()):
            return afterword
        rest = "" if whole else removing.without(self._text, body, self._words)
        if self._kind == "code" and not rest and not whole and not is_in_a_comment:
            marks = self._text[body.start : self._words.start] + self._text[self._words.end : body.end]
            if any(wording.left_open(marks)) or set(marks) & set("{}"):
                raise DoubtError("the line has brackets that other lines need", Offer("To forget the line", body))
        if rest and self._is_several:
            raise DoubtError("the words run over several entries", Offer("To forget all of them", body))
        if rest or is_in_a_comment:
            return Revision(self.lines, self._as_text(self._with(body, rest)), self._words, (REST_STAYS,))
        nested = self._nested()
        if nested and not whole:
            raise DoubtError(
                f"{cite_lines(self._path, nested)} stands under it, and would lose its subject",
                Offer("To forget that too", whole=True),
            )
        gone = range(self.lines.start, nested.stop)
        comments = [] if whole else re.findall(_COMMENT, self._text[body.end : self._span.end])
        if comments:
            indentation = self._marker[: len(self._marker) - len(self._marker.lstrip(" \t>"))]
            return Revision(gone, [indentation + " ".join(comments)], body)
        return Revision(self._outline.with_what_it_leaves_empty(gone, whole=whole), [], self._cited.span_of(gone))

    def _without_an_afterword(self) -> Revision | None:
        """A tag or a comment goes alone, if the words are all of it."""
        named = replacing.words_of(self._words.of(self._text))
        for afterword in _AFTERWORD.finditer(self._text, self._start + 1, self._span.end):
            span = Span(*afterword.span())
            if span.holds(self._words) and replacing.words_of(afterword[0]) == named and self._kind != "code":
                start = span.start - self._text.endswith(" ", 0, span.start)
                return Revision(self.lines, self._with(Span(start, span.end), ""), span, (REST_STAYS,))
        return None

    def _forgotten_in_a_row(self, *, whole: bool) -> Revision:
        text = self._text
        if whole or not wording.has_words(self._rest_of_the_row(self._words)):
            return Revision(self.lines, [], self._span)
        cells = self._cells()
        cell = next((each for each in cells if each.holds(self._words)), None)
        the_row = Offer("To forget the row", whole=True)
        if cell is None:
            raise DoubtError("the words lie in several cells of a row", the_row)
        try:
            rest = removing.without(text, cell, self._words)
        except DoubtError as doubt:
            raise DoubtError(str(doubt), *doubt.offers, the_row) from None
        columns = self._columns()
        needed = columns.index("Relation") + 2 if "Relation" in columns else 1  # a subject, its verb and its object
        if not rest and cell in cells[:needed]:
            raise DoubtError("the rest of the row would say nothing without that cell", the_row)
        return Revision(self.lines, self._with(cell, rest), self._words, (REST_STAYS,))
