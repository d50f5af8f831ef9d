"""A listing's hits as passages. Days that do not fit the budget become an outline, which shows every topic."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count

from indexer.notes.entry import CUT, HEADING_SEPARATOR, shown_tokens
from indexer.notes.omissions import Abridged, shown_text
from indexer.text.analysis import analyse
from indexer.text.token_cost import CITATION_TOKENS, fitting_length
from retrieval.hits import Hit
from retrieval.listings.days import is_in_a_summary
from retrieval.query.question import Question
from retrieval.reply.excerpt import sliced
from retrieval.reply.packer import Packer, Passage, PathOf, passage_of

_SHORTEST_OPENING = 8
"""With fewer tokens than this, a topic is only its heading."""
_UNFINISHED_END = r"\s+[!-~]*\Z|.\Z"
"""The end to drop from a text that is one character too long: its last word, or else that character."""

Topic = list[Hit]


def listed_passages(hits: Sequence[Hit], question: Question, budget: int, path_of: PathOf) -> list[Passage]:
    """Packs the hits of some days or the open tasks. The passages come in reading order."""
    packer = _packed(hits, budget, path_of)
    events = [hit for hit in hits if "date" in hit.parts]
    if question.is_only_a_date and not all(map(packer.holds, events)):
        return _in_reading_order(_outline(hits, events, budget, path_of), hits)
    return _in_reading_order(packer.passages(), hits)


def leaves_some_out(hits: Sequence[Hit], passages: Sequence[Passage]) -> bool:
    whole = [each for each in passages if len(each.text) >= len(each.best.entry.text)]
    shown = {entry_id for each in whole for entry_id in range(each.first_id, each.last_id + 1)}
    return any(hit.id not in shown and not hit.repeats for hit in hits)


def _packed(hits: Sequence[Hit], budget: int, path_of: PathOf) -> Packer:
    packer = Packer(budget, path_of, collapse=False)
    # An entry that did not fit may do so once both of its neighbours are in, since it then saves a citation.
    for hit in (*hits, *hits):
        packer.add(hit)
    return packer


def _tokens(passages: Iterable[Passage]) -> int:
    return sum(passage.tokens for passage in passages)


def _outline(hits: Sequence[Hit], events: list[Hit], budget: int, path_of: PathOf) -> list[Passage]:
    """The summaries and each topic's opening. If their first entries fit whole, more is added; if not, they are cut."""
    events = _without_copies(events)
    summary = [hit for hit in events if is_in_a_summary(hit.entry)]
    topics = _topics([hit for hit in events if not is_in_a_summary(hit.entry)])[: budget // CITATION_TOKENS]

    @cache
    def openings(tokens: int) -> list[Passage]:
        return [passage for topic in topics for passage in _opening(topic, tokens, path_of)]

    # Summaries must crowd out no topic. But where the topics cannot all be shown, summaries speak for them best.
    half = budget // 2
    summaries = _packed(summary, min(budget - _tokens(openings(_SHORTEST_OPENING)), half), path_of)
    if not summaries.passages():
        summaries = _packed(summary, half, path_of)

    first_entries = [*filter(summaries.holds, summary), *(topic[0] for topic in topics)]
    packer = _packed(first_entries, budget, path_of)
    if all(map(packer.holds, first_entries)):
        # A first entry is often only a label, and a subsection is nearly a topic.
        second_entries = [hit for topic in topics for hit in topic[1:2]]
        under_headings = [hit for hit in events if "#" in hit.entry.lead]
        _add_what_says_most(packer, [second_entries + under_headings, events, hits])
        return packer.passages()

    passages = summaries.passages()
    room = budget - _tokens(passages)
    longer = 0
    if _tokens(openings(_SHORTEST_OPENING)) <= room:
        lengths = range(_SHORTEST_OPENING + 1, room)
        longer = bisect_right(lengths, room, key=lambda tokens: _tokens(openings(tokens)))
    for passage in openings(_SHORTEST_OPENING + longer):
        if passage.tokens <= room:
            passages.append(passage)
            room -= passage.tokens
    return passages


def _without_copies(events: list[Hit]) -> list[Hit]:
    """An agent may append a section that its log already has."""
    first: dict[object, Hit] = {}
    for hit in events:
        first.setdefault((hit.entry.day, hit.entry.headings, hit.entry.text), hit)
    return list(first.values())


def _topics(events: list[Hit]) -> list[Topic]:
    """A topic has one time, and one heading below its note's title. Days take turns, each with its longest first."""
    topics: dict[object, Topic] = {}
    for hit in sorted(events, key=lambda hit: hit.id):
        entry = hit.entry
        headings = entry.headings.split(HEADING_SEPARATOR)
        has_a_title = headings[0] == hit.document.title or headings[0].startswith(str(entry.day))
        topics.setdefault((hit.document.id, entry.day, entry.time, *headings[: 1 + has_a_title]), []).append(hit)
    longest_first = sorted(topics.values(), key=lambda topic: -sum(shown_tokens(hit.entry) for hit in topic))
    turns: defaultdict[object, Iterator[int]] = defaultdict(count)
    return sorted(longest_first, key=lambda topic: next(turns[topic[0].entry.day]))


def _opening(topic: Topic, tokens: int, path_of: PathOf) -> list[Passage]:
    """The topic's first entries, or the start of its first, in about this many tokens beside the citation."""
    first = passage_of(topic[:1], path_of(topic[0].document))
    spare = tokens - shown_tokens(first.best.entry)
    if spare >= 0:
        packer = Packer(first.tokens + spare, path_of, collapse=False)
        for hit in topic:
            if not packer.add(hit):
                break
        return packer.passages()
    abridged = Abridged(first.text, CUT)
    start = abridged.text[: fitting_length(abridged.text, tokens) + 1]
    return [sliced(first, abridged, 0, len(re.sub(_UNFINISHED_END, "", start)))]


def _add_what_says_most(packer: Packer, rounds: Sequence[Sequence[Hit]]) -> None:
    """Adds, from each round in turn, the entries that bring the most new terms for their tokens."""
    terms = cache(lambda entry: frozenset(analyse(f"{entry.headings} {shown_text(entry.text)}").sequence))
    shown = {term for hits in rounds for hit in hits if packer.holds(hit) for term in terms(hit.entry)}
    for hits in rounds:
        while fitting := list(filter(packer.could_add, hits)):
            best = max(fitting, key=lambda hit: len(terms(hit.entry) - shown) / max(packer.cost(hit), 1))
            packer.add(best)
            shown |= terms(best.entry)


def _in_reading_order(passages: list[Passage], hits: Sequence[Hit]) -> list[Passage]:
    """Puts each day where its best hit stands, with its summary first. Scores fall in the new order."""
    days = list(dict.fromkeys(hit.entry.day for hit in hits))

    def place(passage: Passage) -> tuple[int, bool, str, int]:
        entry = passage.best.entry
        return days.index(entry.day), not is_in_a_summary(entry), passage.path, passage.first_id

    relevances = sorted((passage.relevance for passage in passages), reverse=True)
    ordered = sorted(passages, key=place)
    return [passage._replace(relevance=relevance) for passage, relevance in zip(ordered, relevances, strict=True)]
