"""Holds the entries chosen for a reply within its budget, and joins neighbours into passages."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from indexer.notes import omissions
from indexer.notes.corrected import has_the_mark
from indexer.notes.entry import CUT, shown_tokens
from indexer.notes.omissions import Omission, omit, shown_lead, shown_text
from indexer.notes.statements import entry_key
from indexer.store.catalog import Document
from indexer.text.token_cost import CHARS_IN_A_TOKEN, CITATION_TOKENS, count_tokens
from retrieval.hits import Hit
from retrieval.rank.weights import TUNED
from retrieval.reply import text_form
from retrieval.reply.headings import nearest, shown_headings, without_times
from retrieval.reply.text_form import Quote

PathOf = Callable[[Document], str]

_LONGEST_JOINED_LEAD = 79


class Passage(NamedTuple):
    best: Hit
    first_id: int
    last_id: int
    path: str
    """The path as it is cited."""
    start_line: int
    end_line: int
    headings: tuple[str, ...]
    text: str
    """The text as the note has it."""
    header: str
    cut_before: bool
    cut_after: bool
    relevance: float
    """The basis of its score: the relevance of its best hit, unless the passages have traded places."""
    offset: int = 0
    """Where the text starts in its first entry."""
    more: tuple[int, int] | None = None
    """The first and last line of its unit, if the passage is only a part of that."""
    omissions: tuple[Omission, ...] = ()
    """The comments and machine data in the text."""
    times: tuple[str | None, ...] = ()

    def marked(self, text: str) -> str:
        """Returns what is shown of the text, or of a copy as long as it. A mark says where a line is cut."""
        return CUT * self.cut_before + omit(text, self.omissions) + CUT * self.cut_after

    @property
    def quote(self) -> Quote:
        place = (self.path, self.start_line, self.end_line, self.best.entry.day)
        marks = (self.more, self.best.repeats, self.best.entry.retired, self.times)
        return Quote(
            *place, self.headings, self.header, self.marked(self.text), *marks, self.best.document.is_a_transcript
        )

    @property
    def tokens(self) -> int:
        return text_form.cost(self.quote)


def own_path(document: Document) -> str:
    return document.path


def _joins(first: Hit, second: Hit) -> bool:
    """True if two entries that follow each other in a note make one passage."""
    if first.entry.day != second.entry.day or first.entry.header != second.entry.header:
        return False
    if first.document.is_a_transcript and first.entry.start_line != second.entry.start_line:
        return False  # each turn has its own speaker and line
    if first.repeats or second.repeats or first.entry.retired != second.entry.retired:
        return False
    if (
        first.entry.headings != second.entry.headings
        and abs(first.relevance - second.relevance) > TUNED.joins_across_headings
    ):
        return False  # a weak line of another section must not open a strong passage
    lead = shown_lead(second.entry.lead)
    return len(lead) <= _LONGEST_JOINED_LEAD and count_tokens(" ".join(lead.split())) < CITATION_TOKENS


def passage_of(run: Sequence[Hit], path: str) -> Passage:
    first = run[0]
    last = run[-1]
    text = first.entry.text
    omitted = omissions.in_text(text)
    for hit in run[1:]:
        omitted += omissions.moved(omissions.in_lead(hit.entry.lead), len(text))
        text += hit.entry.lead
        omitted += omissions.moved(omissions.in_text(hit.entry.text), len(text))
        text += hit.entry.text
    best = max(run, key=lambda hit: (hit.relevance, "unit" not in hit.parts))
    return Passage(
        best=best,
        relevance=best.relevance,
        first_id=first.id,
        last_id=last.id,
        path=path,
        start_line=first.entry.start_line,
        end_line=last.entry.end_line,
        headings=shown_headings(first.entry, first.document.path),
        text=text,
        header=first.entry.header,
        cut_before=first.entry.cut_before,
        cut_after=last.entry.cut_after,
        omissions=tuple(omitted),
        times=tuple(dict.fromkeys(hit.entry.time for hit in run)),
    )


class Packer:
    """Holds the entries chosen so far, and what they will cost once joined."""

    def __init__(
        self,
        budget: int,
        path_of: PathOf = own_path,
        *,
        collapse: bool,
        with_times: bool = True,
        brief_below: float = -math.inf,
    ) -> None:
        """A passage whose relevance is below `brief_below` shows only its nearest headings."""
        self._brief_below = brief_below
        self.left = budget
        self._path_of = path_of
        self._chosen: dict[int, Hit] = {}
        self._collapse = collapse
        self._with_times = with_times
        self._keys: set[str] = set()
        self._cut_units: list[list[Hit]] = []
        self._tokens_of_runs: dict[tuple[int, int, int, bool], int] = {}

    def _passage(self, run: Sequence[Hit]) -> Passage:
        passage = passage_of(run, self._path_of(run[0].document))
        headings = passage.headings if self._with_times else without_times(passage.headings)
        if passage.relevance < self._brief_below:
            speaker = headings[:1] if passage.best.document.is_a_transcript else ()
            headings = speaker + nearest(headings[len(speaker) :])
        return passage._replace(headings=headings)

    def _tokens(self, run: Sequence[Hit]) -> int:
        key = (run[0].id, run[-1].id, run[0].repeats, max(hit.relevance for hit in run) < self._brief_below)
        if key not in self._tokens_of_runs:
            self._tokens_of_runs[key] = self._passage(run).tokens
        return self._tokens_of_runs[key]

    def _joining_before(self, hit: Hit) -> list[Hit]:
        run = []
        while hit.id - 1 in self._chosen and _joins(self._chosen[hit.id - 1], hit):
            hit = self._chosen[hit.id - 1]
            run.append(hit)
        return run[::-1]

    def _joining_after(self, hit: Hit) -> list[Hit]:
        run = []
        while hit.id + 1 in self._chosen and _joins(hit, self._chosen[hit.id + 1]):
            hit = self._chosen[hit.id + 1]
            run.append(hit)
        return run

    def cost(self, hit: Hit) -> int:
        """Joining a chosen entry saves a citation."""
        if hit.id in self._chosen:
            return 0
        before = self._joining_before(hit)
        after = self._joining_after(hit)
        paid = sum(self._tokens(run) for run in (before, after) if run)
        return self._tokens([*before, hit, *after]) - paid

    def _fits(self, hit: Hit, room: float) -> bool:
        """Once the budget is nearly spent, most hits are ruled out without printing them."""
        if len(shown_text(hit.entry.text)) // CHARS_IN_A_TOKEN > room:
            return False
        stands_alone = hit.id - 1 not in self._chosen and hit.id + 1 not in self._chosen
        if stands_alone and shown_tokens(hit.entry) + CITATION_TOKENS > room:
            return False
        return self.cost(hit) <= room

    def _take(self, hits: Sequence[Hit], room: float) -> bool:
        """Take hits until one does not fit. Returns whether all did."""
        lowest = self.left - room
        for hit in hits:
            cost = self.cost(hit)
            if self.left - cost < lowest:
                return False
            self._chosen.setdefault(hit.id, hit)
            self.left -= cost
        return True

    def _take_all(self, hits: Sequence[Hit], room: float) -> bool:
        """Takes all of the hits, or none."""
        before = dict(self._chosen), self.left
        if self._take(hits, room):
            return True
        self._chosen, self.left = before
        return False

    def holds(self, hit: Hit) -> bool:
        return hit.id in self._chosen

    def could_add(self, hit: Hit, allowance: float = math.inf) -> bool:
        """True if the hit is new, fits, and repeats no chosen one. A correction never counts as a repeat."""
        if self.holds(hit) or not self._fits(hit, min(self.left, allowance)):
            return False
        if not self._collapse or has_the_mark(hit.entry.text):
            return True
        key = entry_key(hit.entry)
        return not key or key not in self._keys

    def add(self, hit: Hit, *units: Sequence[Hit], allowance: float = math.inf) -> bool:
        """Take the hit with its units, the smallest first. Of one that does not fit, a part is taken and marked.

        Returns whether the hit was taken.
        """
        if not self.could_add(hit, allowance):
            return False
        room = min(self.left, allowance)
        whole = units[-1] if units else [hit]
        if not self._take_all(whole, room) and not self._take_part(hit, units, room):
            return False
        if self._collapse:
            self._keys |= {entry_key(each.entry) for each in whole if self.holds(each) and not each.entry.retired}
        return True

    def _take_part(self, hit: Hit, units: Sequence[Sequence[Hit]], room: float) -> bool:
        of_its_note = [each for each in units[-1] if each.document.id == hit.document.id]
        mark = count_tokens(text_form.cut_mark(self._path_of(hit.document), _lines_of(of_its_note))) + 1
        if self.cost(hit) + mark > room:
            return False
        self._take([hit, *(each for unit in units for each in unit)], room - mark)
        self.left -= mark
        self._cut_units.append(of_its_note)
        return True

    def passages(self) -> list[Passage]:
        runs: list[list[Hit]] = []
        for entry_id, hit in sorted(self._chosen.items()):
            previous = self._chosen.get(entry_id - 1)
            if previous and _joins(previous, hit):
                runs[-1].append(hit)
            else:
                runs.append([hit])
        return sorted(self._with_marks(runs), key=lambda passage: _standing(passage.best))

    def _with_marks(self, runs: list[list[Hit]]) -> list[Passage]:
        """The last passage of a unit that is still not whole names the lines of the whole."""
        marks = {}
        for unit in self._cut_units:
            held = [hit.id for hit in unit if self.holds(hit)]
            if len(held) < len(unit):
                marks[max(held)] = _lines_of(unit)
        return [
            self._passage(run)._replace(more=next((marks[hit.id] for hit in run if hit.id in marks), None))
            for run in runs
        ]


def _standing(hit: Hit) -> tuple[float, bool]:
    """All of a unit have the relevance of its hit, but a retired line must not lead that."""
    return -hit.relevance, bool(hit.entry.retired) and "unit" in hit.parts


def _lines_of(unit: Sequence[Hit]) -> tuple[int, int]:
    return min(hit.entry.start_line for hit in unit), max(hit.entry.end_line for hit in unit)
