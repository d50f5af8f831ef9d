"""What a new text replaces: the words that were named, and those beside them that it says again. Nothing else."""

import re
from collections import Counter
from functools import reduce
from itertools import pairwise, takewhile
from typing import NamedTuple

from indexer.notes.statements import folded
from indexer.text import stopwords
from indexer.text.analysis import is_cjk, stem, units
from qmd.memory.editing.clauses import FULL_STOP, WIDE, clause_of, clauses_in, is_a_label, sentences_in
from qmd.memory.editing.doubts import DoubtError, Offer
from qmd.memory.editing.finding import splits_a_word
from qmd.memory.editing.spans import EMPHASIS, Span, has_words, unpaired, with_emphasis

_TOKEN = re.compile(rf"\d++(?:[.,:]\d++)*+|(?:(?!{WIDE})[^\W\d_])++|[^\s*_`\\\ufe0f]")
_CURRENCIES = "$£€¥￥₹₩₽"
_NUMERAL = "[〇零一二两三四五六七八九十百千万亿萬億]"
_VALUE = re.compile(
    rf"(?P<sign>(?<![A-Za-z\d%-])[-+−－±負负])?(?P<currency>[{_CURRENCIES}])?"
    rf"(?P<number>(?:(?<![A-Za-z\d.])\.)?\d++(?:[.,]\d++)*+"
    rf"(?:(?: ?[十百千万亿萬億]\d*+)++|[A-Za-z]++| (?:hundred|thousand|[mb]illion)\b)?|{_NUMERAL}++)"
    rf"(?P<unit> ?[%％{_CURRENCIES}](?!\d))?"
)
_CLOSING_MARKS = ".,;:!?。，；：！？"
_ENDS_A_SENTENCE = re.compile(rf"(?:{FULL_STOP})$")
_FEWEST_WORDS_IN_A_SENTENCE = 3
_MOST_WORDS_IN_A_NAME = 3


class Replacement(NamedTuple):
    span: Span
    text: str


class _Token(NamedTuple):
    folded: str
    span: Span


def _tokens(text: str, within: Span) -> list[_Token]:
    """Words, numbers, Chinese characters and marks."""
    return [_Token(folded(match[0]), Span(*match.span())) for match in _TOKEN.finditer(text, *within)]


def words_of(text: str) -> list[str]:
    return list(filter(has_words, map(folded, _TOKEN.findall(text))))


def _topic_terms(text: str) -> set[str]:
    """The stems and pairs of Chinese characters by which a text is seen to repeat another. Numbers do not count."""
    terms: set[str] = set()
    for unit in units(text):
        if is_cjk(unit):
            terms.update(map("".join, pairwise(unit)))
        elif unit[0].isalpha() and unit.lower() not in stopwords.ENGLISH:
            terms.add(stem(unit))
    return terms


def _overlap(first: list[_Token], second: list[_Token], most: int) -> int:
    """How many tokens end the first and open the second."""
    for count in range(min(len(first), len(second), most), 0, -1):
        if first[-1].folded == second[count - 1].folded and all(
            first[place - count].folded == second[place].folded for place in range(count)
        ):
            return count
    return 0


def with_repeated_edges(text: str, reach: Span, words: Span, new: str) -> tuple[Span, Span]:
    """The words with what `new` repeats right before and after them, and the part of `new` that lies between."""
    own = _tokens(new, Span(0, len(new)))
    before = _tokens(text, Span(reach.start, words.start))
    after = _tokens(text, Span(words.end, reach.end))
    opening = _overlap(before, own, len(own) - 1)
    closing = _overlap(own, after, len(own) - max(opening, 1))
    span = Span(
        before[-opening].span.start if opening else words.start, after[closing - 1].span.end if closing else words.end
    )
    return span, Span(own[opening - 1].span.end if opening else 0, own[-closing].span.start if closing else len(new))


class Correction:
    """The replacement of `words` by `new`. `body` is what the entry says; a repetition may `reach` over its tags."""

    def __init__(self, text: str, body: Span, reach: Span, words: Span, new: str) -> None:
        self._text = text
        self._body = body
        self._words = words
        self._new = new
        self._clauses = clauses_in(text, body)
        self._sentences = sentences_in(text, body)
        self._edged, self._middle = with_repeated_edges(text, reach, words, new)

    def replacement(self) -> Replacement:
        """Widen the words by what the new text repeats, and raise `DoubtError` if the result could be garbled."""
        text, new = self._text, self._new
        span = self._with_clauses_said_again(self._edged)
        self._refuse_a_part_of_a_value(span)
        if span == self._edged:
            self._refuse_a_chance_overlap()
        self._refuse_garbling(span)
        self._refuse_a_misplaced_mark(span)
        if span == self._edged and (kept := self._keeping_the_layout()):
            return kept
        span = with_emphasis(text, span, new)
        is_marked = any(unpaired(span.of(text))) or ("**" in span.of(text) and unpaired(new).bold)
        if is_marked and unpaired(span.of(text)) != unpaired(new):
            raise self._doubt("the words cut through brackets or emphasis", span)
        result = self._spliced(span, self._body.joined(span))
        start = span.start - min(span.start, self._body.start)
        if splits_a_word(result, start) or splits_a_word(result, start + len(new)):
            raise self._doubt("the new text would run into the number or word beside it", span)
        if new[-1] not in _CLOSING_MARKS and has_words(text[span.end : self._body.end]):
            # The mark still has to set off what follows.
            span = Span(span.start, span.start + len(span.of(text).rstrip(_CLOSING_MARKS)))
        return Replacement(span, new)

    def _keeping_the_layout(self) -> Replacement | None:
        """Where only the note has line breaks or emphasis in what is repeated, the note's own copy of that stays."""
        text, words, edged = self._text, self._words, self._edged
        edges = edged.outside(words, text)
        layout = {*EMPHASIS, "\n"}
        middle = self._middle.of(self._new).strip()
        if middle and layout & set(edges) and not layout & set(self._new) and not any(unpaired(words.of(text))):
            return Replacement(words, middle)
        return None

    def _with_clauses_said_again(self, span: Span) -> Span:
        """Widen the span to its clause if the new text has all its other words in order, and then to its neighbours."""
        text, new = self._text, self._new
        whole = span.widened(self._clauses)
        if not has_words(whole.outside(span, text)):
            return self._with_neighbours_said_again(span)
        rest = whole.spliced(self._words, " ", text)
        said = iter(words_of(new))  # each test moves it on, so the order must agree too
        is_longer = len(words_of(new)) > len(words_of(rest))
        if is_longer and all(word in said for word in words_of(rest)) and _topic_terms(rest) & _topic_terms(new):
            return self._with_neighbours_said_again(whole)
        return span

    def _with_neighbours_said_again(self, span: Span) -> Span:
        """Widen the span by the clauses on either side that the new text has too, in any order."""
        text, new = self._text, self._new
        own = clauses_in(new)
        spare = Counter(folded(each.of(new)) for each in own if len(own) > 1)
        spare -= Counter(folded(each.of(text)) for each in self._clauses if span.holds(each))
        earlier = [each for each in reversed(self._clauses) if each.end <= span.start]
        later = [each for each in self._clauses if each.start >= span.end]
        for side in (earlier, takewhile(lambda each: not is_a_label(text, each), later)):
            for clause in side:
                is_said = spare[folded(clause.of(text))] and spare.total() > 1  # one is for the words' own
                if not is_said and not self._opens_with_the_label(clause):
                    break
                spare -= Counter([folded(clause.of(text))])
                span = span.joined(clause)
        if span.end > self._edged.end and new[-1] in _CLOSING_MARKS and text.startswith(new[-1], span.end):
            return Span(span.start, span.end + 1)
        return span

    def _opens_with_the_label(self, clause: Span) -> bool:
        """True if the new text opens with the words' label, as `The rent is 950` does with that of `Rent: 900`."""
        label = words_of(clause.of(self._text))
        new = words_of(self._new)
        openings = (new, new[1:] if new[:1] == ["the"] else new)
        is_repeated = any(each[: len(label)] == label and len(each) > len(label) + 1 for each in openings)
        is_its_own = not has_words(self._text[clause.end : self._edged.widened(self._clauses).start])
        return is_repeated and is_its_own and clause.end <= self._edged.start and is_a_label(self._text, clause)

    def _refuse_a_part_of_a_value(self, span: Span) -> None:
        """A currency or a percent sign may stay beside a new number. A sign, a point or a `k` would change it."""
        new = self._new
        for value in _VALUE.finditer(self._text, *self._body):
            whole = Span(*value.span())
            if not whole.overlaps(span) or span.holds(whole):
                continue
            is_cut = not span.holds(Span(*value.span("number"))) or (value["sign"] and span.start > whole.start)
            clashes_before = span.start > whole.start and not re.match(r"\.?\d", new)
            clashes_after = span.end < whole.end and (not new[-1].isdigit() or new[0] in _CURRENCIES)
            if is_cut or clashes_before or clashes_after:
                named = span.joined(whole)
                offers = [Offer("To replace all of the value", named)]
                if is_cut and _VALUE.fullmatch(new):
                    offers.append(Offer("To keep the rest of it", named, self._spliced(span, named)))
                raise DoubtError("the words are only a part of a value", *offers)
        is_a_bare_number = span.of(self._text).replace(".", "").replace(",", "").isdigit()
        unit = re.compile(rf" ?(?:{WIDE}|[A-Za-z]+)").match(self._text, span.end, self._body.end)
        has_a_unit = unit and unit[0].strip().lower() not in stopwords.ENGLISH
        if is_a_bare_number and unit and has_a_unit and re.fullmatch(r"[\d.,]+ ?[^\W\d]+", new):
            named = Span(span.start, unit.end())
            raise DoubtError(
                "the new number has a unit, and the old one's was not named",
                Offer("To replace the unit too", named),
                Offer("To keep the word after it", named, self._spliced(span, named)),
            )

    def _refuse_a_chance_overlap(self) -> None:
        """One Chinese character may as well belong to two words. After a number it is a unit."""
        text, words, edged = self._text, self._words, self._edged
        clause = words.widened(self._clauses)
        before, after = text[edged.start : words.start].strip(), text[words.end : edged.end].strip()
        opens = re.fullmatch(WIDE, before) and edged.start > clause.start and not text[words.start].isdigit()
        closes = re.fullmatch(WIDE, after) and edged.end < clause.end and not text[words.end - 1].isdigit()
        if opens or closes:
            raise DoubtError(
                "the new text may or may not repeat the character beside the words",
                Offer("If it does", edged),
                Offer("If it does not", edged, self._spliced(words, edged)),
            )

    def _refuse_garbling(self, span: Span) -> None:
        """Refuse a text that restates a part of the sentence that stays, or that is a sentence inside another."""
        text, new = self._text, self._new
        sentence = span.widened(self._sentences)
        count = len(words_of(new))
        if count <= (2 if is_cjk(new) else 1):
            return
        fresh = _topic_terms(self._middle.of(new)) - _topic_terms(span.of(text))
        before = fresh & _topic_terms(text[sentence.start : span.start])
        after = fresh & _topic_terms(text[span.end : sentence.end])
        if before or after:
            sharing = [
                each for each in self._clauses if each.overlaps(sentence) and fresh & _topic_terms(each.of(text))
            ]
            wider = reduce(Span.joined, sharing, span)
            span = Span(wider.start if before else span.start, wider.end if after else span.end)
            raise self._doubt("the new text repeats a part of the sentence, but not all of it", span, may_insert=True)
        subject = words_of(text[span.widened(self._clauses).start : span.start])
        may_open_a_sentence = count >= _FEWEST_WORDS_IN_A_SENTENCE and (new[0].isupper() or is_cjk(new))
        if subject and may_open_a_sentence and span.start == self._words.start:
            was_a_sentence_too = _ENDS_A_SENTENCE.search(self._words.of(text)) and not new[0].isupper()
            repeats_the_verb = not is_cjk(new) and subject[-1] in set(words_of(new)[1:]) - set(words_of(span.of(text)))
            if repeats_the_verb or (_ENDS_A_SENTENCE.search(new) and not was_a_sentence_too):
                raise self._doubt("the new text is a sentence, and would stand inside another", span, may_insert=True)

    def _refuse_a_misplaced_mark(self, span: Span) -> None:
        new = self._new
        following = self._text[span.end : self._body.end].lstrip(EMPHASIS)
        if new[-1] not in _CLOSING_MARKS or not following:
            return
        is_doubled = following[0] in _CLOSING_MARKS and (new[-1] != "." or _ENDS_A_SENTENCE.search(new))
        sentence = span.widened(self._sentences)
        is_inside = has_words(self._text[span.end : sentence.end]) and self._text[span.end - 1] != new[-1]
        if is_doubled or (is_inside and _ENDS_A_SENTENCE.search(new)):
            raise DoubtError(
                f"the new text ends in '{new[-1]}', which does not fit what follows the words",
                Offer("To keep what follows", text=new.rstrip(_CLOSING_MARKS)),
                Offer("To replace the sentence", self._with_its_mark(sentence)),
            )

    def _with_its_mark(self, span: Span) -> Span:
        """The span with its closing mark, if the new text brings one of its own."""
        following = self._text[span.end : self._body.end] if self._new[-1] in _CLOSING_MARKS else ""
        return Span(span.start, span.end + len(following) - len(following.lstrip(_CLOSING_MARKS)))

    def _spliced(self, span: Span, within: Span) -> str:
        return within.spliced(span, self._new, self._text)

    def _doubt(self, reason: str, span: Span, *, may_insert: bool = False) -> DoubtError:
        """A doubt that offers ever more words to replace and, if `may_insert`, to take a short text as it is."""
        clauses = clause_of(self._text, self._body, span)
        sentence = span.widened(self._sentences)
        purpose = "To replace all of these words"
        unclosed = self._new.rstrip(_CLOSING_MARKS)
        offers = []
        if may_insert and span.end < clauses.end:  # the fewer words are named, the fewer can be lost by mistake
            offers.append(Offer(purpose, Span(clauses.start, span.end), unclosed))
        if unclosed and clauses.end < sentence.end:
            offers.append(Offer(purpose, clauses, unclosed))
        else:
            offers.append(Offer(purpose, self._with_its_mark(clauses)))
        offers += [Offer(purpose, self._with_its_mark(sentence)), Offer(purpose, self._body)]
        is_short = len(words_of(self._new)) <= _MOST_WORDS_IN_A_NAME * (2 if is_cjk(self._new) else 1)
        if may_insert and is_short and self._new[-1] not in _CLOSING_MARKS:
            offers.append(Offer("To put the text among them", clauses, self._spliced(self._edged, clauses)))
        return DoubtError(reason, *offers)
