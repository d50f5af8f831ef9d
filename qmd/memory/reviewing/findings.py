"""Pairs each fact with the later lines that may have changed it, and ranks the pairs. The caller judges them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from heapq import nlargest
from itertools import accumulate, chain, islice
from math import sqrt
from typing import Literal, NamedTuple, TypeVar

from indexer.dates.stamps import any_stamp
from indexer.notes.corrected import UNVERIFIED
from indexer.notes.entry import nearest_heading
from indexer.notes.omissions import in_text, omit
from indexer.notes.statements import entry_key
from indexer.store.catalog import Catalog
from qmd.config.layouts import TITLES
from qmd.index import freshness
from qmd.index.masked_notes import MaskedNote
from qmd.memory.reviewing.lines import Line, is_a_statement, moment_of, read_lines
from qmd.memory.workspace import Workspace
from retrieval.reply.text_form import cite

_MOST_DAYS_UNVERIFIED = 14
_LEAST_SIMILARITY = 0.15
_LINES_FOR_A_FACT = 6

Result = TypeVar("Result")
Kind = Literal["overtaken", "conflict", "duplicate", "unverified"]


class Side(NamedTuple):
    """One line of a finding, with its secrets masked."""

    path: str
    """Relative to the workspace."""
    line: int
    text: str
    citation: str
    day: date | None
    heading: str
    """The nearest heading or parent item."""


class Finding(NamedTuple):
    kind: Kind
    fact: Side
    """The line of the long-term memory that may need mending. Of two facts, it is the older."""
    other: Side | None
    """The later line. An `unverified` fact has none."""


class _Pair(NamedTuple):
    kind: Kind
    fact: Line
    other: Line | None = None
    similarity: float = 0.0
    score: float = 0.0


def findings(workspace: Workspace, take: Callable[[Iterator[Finding]], Result], skip: int = 0) -> Result:
    """Hands `take` the findings after the first `skip`, best first. Only as many are worked out as it reads."""
    documents = workspace.documents()
    freshness.catch_up_vectors(workspace.index)

    def work(catalog: Catalog) -> Result:
        def side(line: Line) -> Side:
            return _side(MaskedNote(workspace.index.masker, catalog, line.document), line)

        lines = sorted(read_lines(workspace, catalog, documents), key=lambda line: (line.path not in TITLES, line.id))
        unverified = [_Pair("unverified", line) for line in lines if _is_overdue(line, workspace.today)]
        ranked = _ranked_pairs(workspace, catalog, [line for line in lines if is_a_statement(line.entry)])
        pairs = islice(chain(unverified, ranked), skip, None)
        return take(Finding(kind, side(fact), side(other) if other else None) for kind, fact, other, *_ in pairs)

    return workspace.index.read(work)


def _is_overdue(line: Line, today: date) -> bool:
    stamps = map(any_stamp, UNVERIFIED.findall(line.entry.text) if line.is_a_fact else [])
    return any(stamp and stamp.day and (today - stamp.day).days > _MOST_DAYS_UNVERIFIED for stamp in stamps)


def _ranked_pairs(workspace: Workspace, catalog: Catalog, lines: list[Line]) -> Iterator[_Pair]:
    """The facts of a layout's own files come first, as an agent reads those in every session."""
    from qmd.memory.reviewing.neighbours import Neighbours  # loads NumPy, which no other verb should wait for

    lines.sort(key=lambda line: moment_of(line, workspace.today))
    facts = [place for place, line in enumerate(lines) if line.is_a_fact]
    if not facts:
        return
    neighbours = Neighbours(workspace.index, catalog, lines)
    own = [place for place in facts if lines[place].path in TITLES]
    for group in (own, [place for place in facts if lines[place].path not in TITLES]):
        pairs = []
        for place, similarities in zip(group, neighbours.of(group), strict=True):
            pairs += _best(_later_lines(lines, place, similarities))
        yield from sorted(pairs, key=lambda pair: -pair.score)


def _best(pairs: Iterable[_Pair]) -> list[_Pair]:
    """Of one fact's pairs, the best few that say different things, and the most similar fact in the other language."""
    by_statement: dict[str, _Pair] = {}
    translations = []
    for pair in sorted(pairs, key=lambda pair: -pair.score):
        if pair.other:
            by_statement.setdefault(pair.other.statement, pair)
            # A translation shares no words with the fact, so it would lose to any line that does.
            if pair.other.is_a_fact and pair.other.is_in_cjk != pair.fact.is_in_cjk:
                translations.append(pair)
    best = islice(by_statement.values(), _LINES_FOR_A_FACT)
    kept = dict.fromkeys(chain(best, nlargest(1, translations, key=lambda pair: pair.similarity)))
    # Each further line counts for less, so that a page has room for more facts.
    return [pair._replace(score=pair.score / sqrt(rank)) for rank, pair in enumerate(kept, 1)]


def _later_lines(lines: Sequence[Line], place: int, similarities: dict[int, float]) -> Iterator[_Pair]:
    """Scores the neighbours that follow a fact, from the newest back. `lines` are in order of time."""
    fact = lines[place]
    # A fact that the memory speaks of elsewhere has neighbours on its subject, and not just the nearest by chance.
    support = max(similarities.values(), default=0.0)
    lateness = _lateness((lines[other].entry.day, similarity) for other, similarity in similarities.items())
    for other, similarity in reversed(similarities.items()):
        line = lines[other]
        if other < place or similarity < _LEAST_SIMILARITY:
            continue
        kind: Kind = "conflict" if line.is_a_fact else "overtaken"
        if line.statement == fact.statement:
            if not line.is_a_fact:  # the log confirms the fact, so nothing before it counts
                return
            if entry_key(line.entry) != entry_key(fact.entry):  # such as "Status: live" under two headings
                continue
            kind = "duplicate"
        score = similarity * support * lateness[line.entry.day] * 2 ** _signs_of_a_change(fact, line)
        yield _Pair(kind, fact, line, similarity, score)


def _lateness(days: Iterable[tuple[date | None, float]]) -> dict[date | None, float]:
    """For each day of the neighbours, the share of their total similarity that had been written by its end."""
    dated = [(day, similarity) for day, similarity in days if day]
    totals = list(accumulate(similarity for _, similarity in dated))
    shares: dict[date | None, float] = {None: 0.5}  # an undated line is the later one half of the time
    shares.update((day, so_far / totals[-1]) for (day, _), so_far in zip(dated, totals, strict=True))
    return shares


def _signs_of_a_change(fact: Line, line: Line) -> int:
    """Counts the signs that the line changes the fact."""
    has_another_number = bool(fact.numbers - line.numbers and line.numbers - fact.numbers)
    has_the_same_kind = not fact.kinds_of_value.isdisjoint(line.kinds_of_value)  # such as a price or a weekday
    signs = (
        not line.is_a_fact,
        not fact.entry.day or line.entry.day != fact.entry.day,
        has_another_number,
        has_the_same_kind and (has_another_number or not fact.numbers),
        line.tells_of_a_change,
        fact.tells_of_open_work,
        fact.tells_of_open_work and line.tells_of_finished_work,
    )
    return sum(signs)


def _side(note: MaskedNote, line: Line) -> Side:
    entry = line.entry
    text = omit(note.part(entry.text, line.id, line.offset), in_text(entry.text))
    heading = note.above(nearest_heading(entry.headings), line.id)
    citation = cite(line.path, entry.start_line, entry.end_line)
    return Side(line.path, entry.start_line, text, citation, entry.day, heading)
