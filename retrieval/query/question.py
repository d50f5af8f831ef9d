"""Parses a question into terms, phrases, exclusions, texts to embed and days."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from indexer.dates.questions import read_times
from indexer.dates.spans import Span
from indexer.errors import QmdError
from indexer.limits import MAX_QUERY_CHARS
from indexer.support.strings import encodable
from indexer.text.analysis import analyse, fold, is_plain_word, lowered_with_offsets, units
from retrieval.query import cues
from retrieval.query.terms import blank_chinese_stopwords, keyword_terms, weigh

_SHORTEST_STEM = 3
_MOST_WORDINGS = 8
_FEWEST_WORDS_OF_A_PART = 2
_MEANING_CHARS_AS_KEYWORDS = 5000
_BETWEEN_PARTS = r"(?i)[，,；;？?。]|\band (?=wh|how)"
_TAMIL_VIRAMA = "\u0bcd"
_SYNTAX = re.compile(
    r'(?:(?<!\S)(?P<minus>-))?(?:"(?P<quoted>[^"]*)"|“(?P<curly>[^”]*)”)|(?<!\S)-(?P<unwanted>[^\W\d_]\S*)'
)
_TYPED = r"(?is)(lex|vec|hyde|intent|expand):\s*(.*)"

Phrase = tuple[str, ...]


class Wording(NamedTuple):
    """One way to put the question. A `lex:` line has no meaning, and a `vec:` line no terms."""

    terms: dict[str, float]
    """Keyword terms and their weights."""
    stems: tuple[str, ...] = ()
    """The terms that may also be the start of a word."""
    meaning: str = ""
    """The text to embed."""
    source: str = ""
    """The text from which the wording was parsed."""


class Question(NamedTuple):
    text: str
    """The text that the reranker reads."""
    today: date
    wordings: tuple[Wording, ...]
    """The question's own wording, and then the caller's others."""
    required: tuple[tuple[Phrase, ...], ...] = ()
    """A file must hold every phrase of one of these groups."""
    excluded: tuple[Phrase, ...] = ()
    spans: tuple[Span, ...] = ()
    is_only_a_date: bool = False
    typed: tuple[str, ...] = ()
    """The question as it was typed, less its exclusions. It may be a note's name, or hold a misspelt word."""

    @property
    def has_also(self) -> bool:
        return len(self.wordings) > 1

    @property
    def terms(self) -> dict[str, float]:
        return {term: weight for wording in reversed(self.wordings) for term, weight in wording.terms.items()}

    @property
    def stems(self) -> tuple[str, ...]:
        return tuple(stem for wording in self.wordings for stem in wording.stems)

    @property
    def meanings(self) -> tuple[str, ...]:
        return tuple(wording.meaning for wording in self.wordings if wording.meaning)

    @property
    def parts(self) -> list[set[str]]:
        """The terms of each clause, if several have a subject of their own."""
        clauses = (weigh(clause).subject for clause in re.split(_BETWEEN_PARTS, self.wordings[0].meaning))
        parts = [set(terms) for terms in clauses if sum(terms.values()) >= _FEWEST_WORDS_OF_A_PART]
        return parts if len(parts) > 1 else []

    @property
    def asks_when(self) -> bool:
        return re.search(cues.ASKING_WHEN, plain(self.text)) is not None

    @property
    def asks_for_tasks(self) -> bool:
        return re.search(cues.ASKING_FOR_TASKS, plain(self.text)) is not None

    @property
    def asks_only_for_tasks(self) -> bool:
        """True if the question asks for open tasks on no particular subject."""
        rest = re.sub(cues.ASKING_FOR_TASKS, " ", plain(self.wordings[0].meaning))
        return self.asks_for_tasks and _asks_only_what_happened(re.sub(cues.TASK_WORDS, " ", rest))


def plain(text: str) -> str:
    return fold(text).lower().replace("'", "")


def _clean(text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise QmdError(f"the query has {len(text):,} characters, over the limit of {MAX_QUERY_CHARS:,}; shorten it")
    return encodable(text).replace("\0", " ").strip()


def _is_exclusion(match: re.Match[str]) -> bool:
    return bool(match["minus"] or match["unwanted"])


def _read_syntax(text: str) -> tuple[tuple[Phrase, ...], tuple[Phrase, ...], str]:
    """The phrases that must occur, those that must not, and the text without the latter."""
    required = []
    excluded = []
    for match in _SYNTAX.finditer(text):
        phrase = tuple(analyse(match["quoted"] or match["curly"] or match["unwanted"] or "").sequence)
        if phrase and _is_exclusion(match):
            excluded.append(phrase)
        elif phrase:
            required.append(phrase)
    words = _SYNTAX.sub(lambda match: " " if _is_exclusion(match) else match[0], text)
    return tuple(required), tuple(excluded), words


def unquoted_words(question: Question) -> list[str]:
    """Returns the words outside quotes and backticks. Either mark asks for an exact spelling."""
    outside_code = " ".join(part for wording in question.typed for part in wording.split("`")[::2])
    return units(_SYNTAX.sub(" ", outside_code))


def _may_start_a_word(term: str) -> bool:
    return len(term) >= _SHORTEST_STEM and is_plain_word(term)


def read_question(text: str, today: date, *, syntax: bool = False) -> Question:
    """Parses any text. With `syntax`, a quoted phrase is required and `-word` is excluded."""
    text = words = _clean(text)
    required: tuple[Phrase, ...] = ()
    excluded: tuple[Phrase, ...] = ()
    if syntax:
        required, excluded, words = _read_syntax(text)
    spans, rest = read_times(words, today)
    weighed = weigh(rest)
    meaning = words
    date_words = {}
    if spans:
        meaning = " ".join(rest.split())
        date_words = {term: weight for term, weight in weigh(words).subject.items() if term not in weighed.subject}
    is_only_a_date = bool(spans) and not required and _asks_only_what_happened(rest)
    wording = Wording(
        terms=date_words if is_only_a_date else keyword_terms(weighed, date_words),
        stems=tuple(filter(_may_start_a_word, weighed.subject)),
        meaning=(meaning or words).strip(),
        source=words,
    )
    return Question(text, today, (wording,), (required,) if required else (), excluded, spans, is_only_a_date, (words,))


def with_wordings(question: Question, also: Sequence[str]) -> Question:
    """Adds the caller's other wordings. Only the question itself names days."""
    texts = [text for text in dict.fromkeys(map(_clean, also)) if text and text != question.text]
    if len(texts) > _MOST_WORDINGS:
        raise QmdError(f"there are {len(texts)} other wordings, over the limit of {_MOST_WORDINGS}; two are enough")
    if question.is_only_a_date:
        return question
    others = [read_question(text, question.today).wordings[0] for text in texts]
    return question._replace(wordings=(*question.wordings, *others))


def as_keywords(question: Question) -> Question:
    """Turns `vec:` lines into keywords, for a search that has no vectors."""
    plain = read_question(" ".join(question.meanings)[:_MEANING_CHARS_AS_KEYWORDS], question.today)
    return question._replace(wordings=plain.wordings)


def _asks_only_what_happened(rest: str) -> bool:
    remainder = blank_chinese_stopwords(rest.lower())
    return not weigh(re.sub(cues.ASKING_WHAT_HAPPENED, " ", remainder)).subject


def read_query(text: str, today: date, intent: str | None = None) -> Question:
    """Parses a plain question, or a document of `lex:`, `vec:`, `hyde:` and `intent:` lines."""
    lines = [line.strip() for line in _clean(text).split("\n") if line.strip()]
    typed = [re.fullmatch(_TYPED, line) for line in lines]
    if not any(typed):
        return _with_intent(read_question(text, today), intent)
    searches = []
    for number, match in enumerate(typed, 1):
        if not match:
            raise QmdError(
                f"Line {number} is missing a lex:/vec:/hyde:/intent: prefix; a query document needs one on each"
            )
        searches.append((match[1].lower(), match[2]))
    kinds = [kind for kind, _ in searches]
    if "expand" in kinds:
        if len(kinds) > 1:
            raise QmdError("expand: cannot be mixed with other lines; use it alone")
        return _with_intent(read_question(searches[0][1], today), intent)
    if kinds.count("intent") > 1:
        raise QmdError("Only one intent: line is allowed in a query document")
    if kinds == ["intent"]:
        raise QmdError("intent: cannot appear alone. Add at least one lex:, vec:, or hyde: line.")
    intent = intent or dict(searches).get("intent")
    return read_searches([(kind, text) for kind, text in searches if kind != "intent"], today, intent)


def _check_search(kind: str, text: str) -> None:
    if not text.strip():
        raise QmdError(f"{kind}: must include text")
    if kind == "lex" and text.count('"') % 2:
        raise QmdError(f"lex: has an unmatched double quote; close it or remove it: {text[:80]}")
    if kind != "lex" and any(map(_is_exclusion, _SYNTAX.finditer(text))):
        raise QmdError(f"Negation (-term) is not supported in {kind}: lines; put it in a lex: line")


def read_searches(searches: Sequence[tuple[str, str]], today: date, intent: str | None = None) -> Question:
    """Merges several searches, each a kind and a text, into one question."""
    for kind, text in searches:
        _check_search(kind, text)
    keyword = [read_question(text, today, syntax=True) for kind, text in searches if kind == "lex"]
    semantic = [(kind, read_question(text, today)) for kind, text in searches if kind != "lex"]
    # A `hyde:` line is an imagined answer, so it stands for the question only where nothing else does.
    asked = [question for kind, question in semantic if kind == "vec"] + keyword
    if not asked:
        asked = [semantic[0][1]]
    binds = all(question.required for question in keyword) and not semantic
    merged = Question(
        text=asked[0].text,
        today=today,
        wordings=(
            *(question.wordings[0]._replace(meaning="") for question in keyword),
            *(question.wordings[0]._replace(terms={}, stems=()) for _, question in semantic),
        ),
        required=tuple(group for question in keyword for group in question.required) if binds else (),
        excluded=tuple(phrase for question in keyword for phrase in question.excluded),
        spans=tuple(dict.fromkeys(span for question in asked for span in question.spans)),
        is_only_a_date=all(question.is_only_a_date for question in asked),
        typed=tuple(text for question in asked for text in question.typed),
    )
    return _with_intent(merged, intent)


def _with_intent(question: Question, intent: str | None) -> Question:
    return question._replace(text=f"{question.text} ({_clean(intent)})") if intent else question


def literal(term: str) -> str:
    """The part of a stem that the word itself spells: "happi" stands for "happy"."""
    if len(term) <= _SHORTEST_STEM:
        return term
    if term.endswith(_TAMIL_VIRAMA):  # a stem's last consonant changes before a suffix
        return term[:-2]
    return term.removesuffix("i")


def match_offset(text: str, question: Question) -> int | None:
    """Returns the offset in the text of the question's weightiest term."""
    lowered, places = lowered_with_offsets(text)
    matches = []
    for term, weight in question.terms.items():
        offset = lowered.find(literal(term))
        if offset >= 0:
            matches.append((-weight * len(term), places[offset]))
    return min(matches)[1] if matches else None


def days_outside(span: Span, day: date) -> int:
    return max((span.first - day).days, (day - span.last).days, 0)
