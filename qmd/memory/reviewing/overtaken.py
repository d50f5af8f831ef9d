"""Facts that a later log has overtaken. docs/evaluation.md says how the constants were set."""

import math
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import numpy as np

from indexer.models.interface import Floats, unit_length
from indexer.text.token_cost import count_tokens
from qmd.memory.reviewing.claims import Claim
from qmd.memory.reviewing.lines import Line, Lines, Pair
from qmd.memory.reviewing.log_words import LogWords
from qmd.memory.reviewing.meanings import Meanings, cosine_rows, highest

_END_OF_THE_DAY = "23:59"
_MOST_ECHOES = 10
_LIKENESS_OF_AN_ECHO = 0.25
_LIKENESS_OF_A_TRANSLATION = 0.4
_COVERAGE_OF_AN_ECHO = 0.3
_COVERAGE_WITHOUT_VALUES = 0.75
_MOST_CANDIDATES = 30
_LEAST_LIKENESS = 0.1
_MOST_BEHIND_A_RIVAL = 0.15
_COVERAGE_OF_ONE_SUBJECT = 0.5
_SHARE_OF_THE_LINE = 0.3
_COVERAGE_OF_A_RESTATEMENT = 0.6
_LIKENESS_OF_THE_SAME_WORDS = 0.6
_MOST_EVENT_LIKENESS = 0.2
_TOKENS_OF_A_STATEMENT = 30
"""A longer line tells a story, and holds a number or a word of change by chance."""

# The log-odds that a line has overtaken a fact.
_WEIGHTS = {
    "similarity": 6.0,
    "behind_a_rival": -25.0,
    "event": 15.0,
    "change": 4.5,
    "restates": 2.0,
    "same_kind": 2.0,
    "other_value": 0.5,
    "no_value": -1.0,
    "retired": 3.0,
    "echoed": 1.5,
    "length": -1.5,
    "recounts": -1.0,
}
_BASE = -11.6
_LIKELY = 0.0
_ABOUT_AS_LIKELY = 5.0
_USUAL_LINES = 1500
_FOR_FEWER_LINES = 0.7
_MOST_FOR_FEWER_LINES = 1.5


class _Subject(NamedTuple):
    fact: Line
    echoes: list[int]
    """The lines of the logs that say the same. They add other words for it."""
    since: int
    """The minute at which it was last known to hold."""
    in_its_words: set[int]
    """The lines that hold most of its terms."""


def overtaken(lines: Lines, meanings: Meanings, today: date) -> Iterator[Pair]:
    """Each fact with each line that may have overtaken it."""
    if lines.facts and lines.logs:
        yield from _Search(lines, meanings, today).pairs()


def _minute(day: date, time: str) -> int:
    hours, minutes = time.split(":")[:2]
    return (day.toordinal() * 24 + int(hours)) * 60 + int(minutes)


def _newest_first(pairs: list[Pair]) -> list[Pair]:
    """A fact may have changed twice. Of the likely lines, the newest takes the place of the likeliest."""
    best = max((pair.odds for pair in pairs), default=_LIKELY)
    likely = [pair for pair in pairs if pair.odds > max(_LIKELY, best - _ABOUT_AS_LIKELY)]
    if not likely:
        return pairs
    newest = max(likely, key=lambda pair: (pair.other and pair.other.day, pair.odds))
    return [newest._replace(odds=best), *pairs]


class _Search:
    def __init__(self, lines: Lines, meanings: Meanings, today: date) -> None:
        self._today = today
        self._logs = lines.logs
        self._log_vectors = meanings.logs
        self._words = LogWords(lines.logs)
        self._minutes = np.array([_minute(line.day, line.entry.time or "00:00") for line in lines.logs])
        self._subjects = list(map(self._subject, lines.facts, cosine_rows(meanings.facts, meanings.logs)))
        self._vectors = meanings.facts.copy()
        for row, subject in enumerate(self._subjects):
            self._vectors[row] += unit_length(meanings.logs[subject.echoes].sum(axis=0))
        self._vectors = unit_length(self._vectors)
        # The more lines there are, the more can pass for an update by chance.
        fewness = _FOR_FEWER_LINES * math.log(_USUAL_LINES / len(lines.logs))
        self._base = _BASE + min(fewness, _MOST_FOR_FEWER_LINES)

    def _coverage(self, fact: Line, place: int) -> float:
        return self._words.coverage(fact.claim.terms, self._logs[place].claim.terms)

    def _subject(self, fact: Line, cosines: Floats) -> _Subject:
        coverages = {place: self._coverage(fact, place) for place in self._words.holders(fact.claim.terms)}
        alike = {place for place, coverage in coverages.items() if coverage >= _COVERAGE_OF_AN_ECHO}
        in_its_words = {
            place
            for place in alike
            if coverages[place] >= _COVERAGE_OF_ONE_SUBJECT and self._is_much_of(fact.claim, self._logs[place].claim)
        }
        alike.update(highest(cosines, _MOST_ECHOES, _LIKENESS_OF_AN_ECHO))
        echoes = [place for place in sorted(alike) if self._is_an_echo(fact, place, cosines[place])]
        stated = [fact, *(self._logs[place] for place in echoes)]
        minutes = [_minute(line.day, line.entry.time or _END_OF_THE_DAY) for line in stated]
        minutes += [_minute(day, _END_OF_THE_DAY) for day in fact.claim.days if day <= self._today]
        return _Subject(fact, echoes[-_MOST_ECHOES:], max(minutes), in_its_words)

    def _is_an_echo(self, fact: Line, place: int, similarity: float) -> bool:
        line = self._logs[place]
        claim = fact.claim
        if line.claim.retires(claim):
            return False
        if not claim.values:
            if line.claim.incoming:
                return self._words.coverage(line.claim.incoming, claim.terms) >= _COVERAGE_OF_ONE_SUBJECT
            return self._coverage(fact, place) >= _COVERAGE_WITHOUT_VALUES and line.claim.is_negated == claim.is_negated
        if not claim.agrees_with(line.claim):
            return False
        if fact.in_cjk != line.in_cjk:
            return similarity >= _LIKENESS_OF_A_TRANSLATION
        return self._coverage(fact, place) >= _COVERAGE_OF_AN_ECHO

    def _is_much_of(self, fact: Claim, line: Claim) -> bool:
        """A long line holds a short fact's words by chance."""
        return line.retires(fact) or self._words.coverage(line.terms, fact.terms) >= _SHARE_OF_THE_LINE

    def pairs(self) -> Iterator[Pair]:
        closest = np.zeros(len(self._logs), np.float32)
        candidates = []
        for subject, cosines in zip(self._subjects, cosine_rows(self._vectors, self._log_vectors), strict=True):
            np.maximum(closest, cosines, out=closest)
            is_later = self._minutes > subject.since
            places = subject.in_its_words.union(highest(cosines * is_later, _MOST_CANDIDATES, _LEAST_LIKENESS))
            candidates.append({place: float(cosines[place]) for place in sorted(places) if is_later[place]})
        for subject, cosines_of in zip(self._subjects, candidates, strict=True):
            yield from _newest_first(list(self._judged(subject, cosines_of, closest)))

    def _judged(self, subject: _Subject, cosines: dict[int, float], closest: Floats) -> Iterator[Pair]:
        """`closest` is each line's likeness to the fact that it is most like, which is the one that it speaks of."""
        claim = subject.fact.claim
        weighted_terms = None
        for place, cosine in cosines.items():
            line = self._logs[place].claim
            coverage = self._coverage(subject.fact, place) if place in subject.in_its_words else 0.0
            similarity = max(cosine, _LIKENESS_OF_THE_SAME_WORDS * coverage)
            behind = max(float(closest[place]) - similarity, 0.0)
            has_another_value = line.could_replace_a_value_of(claim)
            if behind > _MOST_BEHIND_A_RIVAL or not (has_another_value or line.change or line.retires(claim)):
                continue
            if claim.values and claim.agrees_with(line) and not line.retires(claim):
                continue
            change = line.change
            restates = coverage >= _COVERAGE_OF_A_RESTATEMENT and claim.values_unlike(line) == 1
            if restates or line.retires(claim):
                change = 1.0
            weighted_terms = weighted_terms or self._words.subject(claim.terms | claim.heading_terms, subject.echoes)
            signals = {
                "similarity": similarity,
                "behind_a_rival": behind,
                "event": min(self._words.similarity(weighted_terms, place), _MOST_EVENT_LIKENESS),
                "change": change,
                "restates": restates,
                "same_kind": has_another_value and not claim.kinds.isdisjoint(line.kinds),
                "other_value": has_another_value,
                "no_value": bool(claim.values) and not has_another_value,
                "retired": line.retires(claim),
                "recounts": line.recounts,
                "echoed": bool(subject.echoes),
                "length": math.log(max(count_tokens(line.text) / _TOKENS_OF_A_STATEMENT, 1.0)),
            }
            odds = self._base + sum(_WEIGHTS[name] * value for name, value in signals.items())
            yield Pair("overtaken", subject.fact, self._logs[place], odds)
