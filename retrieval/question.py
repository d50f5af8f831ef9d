"""A question's text, read into terms, phrases, exclusions, texts to embed and days."""

import re
from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.limits import MAX_QUERY_CHARS
from indexer.text.analysis import WORD_MARK, analyse, is_cjk, units, word_terms
from retrieval import stopwords
from retrieval.timeexpr import Span, read_times

_CJK_WEIGHT = 0.5  # each character counts alone, in two pairs and in a word
_FRAMING_WEIGHT = 0.1
_DATE_WORD_WEIGHT = 0.25
_SYNTAX = re.compile(r'(?:(?<!\S)(-))?(?:"([^"]*)"|“([^”]*)”)|(?<!\S)-([^\W\d_]\S*)')
_TYPED = re.compile(r"(lex|vec|hyde|intent|expand):\s*(.*)", re.IGNORECASE | re.DOTALL)

Phrase = tuple[str, ...]


class Question(NamedTuple):
    text: str
    """What a reranker reads."""
    today: date
    terms: dict[str, float]
    """Keyword terms and their weights."""
    stems: tuple[str, ...] = ()
    """Those of the terms that may also be the start of a word."""
    required: tuple[tuple[Phrase, ...], ...] = ()
    """A file must hold every phrase of one of these groups."""
    excluded: tuple[Phrase, ...] = ()
    meanings: tuple[str, ...] = ()
    """Texts to embed; the first counts double."""
    spans: tuple[Span, ...] = ()
    is_only_a_date: bool = False


def clean(text: str) -> str:
    if len(text) > MAX_QUERY_CHARS:
        raise QmdError(f"the query has {len(text):,} characters, over the limit of {MAX_QUERY_CHARS:,}; shorten it")
    return text.encode(errors="replace").decode().replace("\0", " ").strip()


def _weigh(text: str) -> tuple[dict[str, float], dict[str, float]]:
    """The terms that carry the subject, and those that only frame the question."""
    subject: dict[str, float] = {}
    framing: dict[str, float] = {}
    for unit in units(text):
        if not is_cjk(unit):
            parts, wholes = word_terms(unit)
            is_framing = unit.lower().replace("'", "") in stopwords.ENGLISH and not (unit.isupper() and len(unit) > 1)
            (framing if is_framing else subject).update(dict.fromkeys(parts + wholes, 1.0))
            continue
        masked = unit
        for word in stopwords.CHINESE:
            masked = masked.replace(word, " " * len(word))
        for length in range(1, 5):
            for start in range(len(unit) - length + 1):
                piece, kept = unit[start : start + length], masked[start : start + length]
                if length <= 2:
                    (subject if kept == piece else framing)[piece] = _CJK_WEIGHT
                if length >= 2 and kept.strip():
                    subject[WORD_MARK + piece] = _CJK_WEIGHT
    return subject, framing


def read_question(text: str, today: date, *, syntax: bool = False) -> Question:
    """Any text is a question. With `syntax`, balanced quotes and `-word` bind."""
    text = words = clean(text)
    required: list[Phrase] = []
    excluded: list[Phrase] = []
    if syntax:
        for match in _SYNTAX.finditer(text):
            if phrase := tuple(analyse(match[2] or match[3] or match[4] or "").sequence):
                (excluded if match[1] or match[4] else required).append(phrase)
        words = _SYNTAX.sub(lambda match: " " if match[1] or match[4] else match[0], text)
    spans, rest = read_times(words, today)
    subject, framing = _weigh(rest)
    is_only_a_date = bool(spans) and not required and _asks_only_what_happened(rest)
    date_words = {term: weight for term, weight in _weigh(words)[0].items() if term not in subject} if spans else {}
    if is_only_a_date:
        terms = date_words
    elif subject:
        terms = {term: weight * _FRAMING_WEIGHT for term, weight in framing.items() if len(term) == 2 and is_cjk(term)}
        terms |= {term: weight * _DATE_WORD_WEIGHT for term, weight in date_words.items()} | subject
    else:
        terms = framing | date_words
    stems = tuple(term for term in subject if len(term) >= 3 and term.isalpha() and not is_cjk(term))
    meanings = (" ".join(rest.split()) if spans else words,) if words.strip() else ()
    groups = (tuple(required),) if required else ()
    return Question(text, today, terms, stems, groups, tuple(excluded), meanings, spans, is_only_a_date)


def _asks_only_what_happened(rest: str) -> bool:
    remainder = rest.lower()
    for word in stopwords.CHINESE:
        remainder = remainder.replace(word, " ")
    return not _weigh(re.sub(stopwords.ASKING_WHAT_HAPPENED, " ", remainder))[0]


def read_query(text: str, today: date, intent: str | None = None) -> Question:
    """A plain question, or a document of `lex:`, `vec:`, `hyde:` and `intent:` lines."""
    lines = [line.strip() for line in clean(text).split("\n") if line.strip()]
    typed = [_TYPED.fullmatch(line) for line in lines]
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
    return read_searches(
        [pair for pair in searches if pair[0] != "intent"], today, intent or dict(searches).get("intent")
    )


def read_searches(searches: Sequence[tuple[str, str]], today: date, intent: str | None = None) -> Question:
    for kind, text in searches:
        if not text.strip():
            raise QmdError(f"{kind}: must include text")
        if kind == "lex" and text.count('"') % 2:
            raise QmdError(f"lex: has an unmatched double quote; close it or remove it: {text[:80]}")
        if kind != "lex" and any(match[1] or match[4] for match in _SYNTAX.finditer(text)):
            raise QmdError(f"Negation (-term) is not supported in {kind}: lines; put it in a lex: line")
    keyword = [read_question(text, today, syntax=True) for kind, text in searches if kind == "lex"]
    semantic = [(kind, read_question(text, today)) for kind, text in searches if kind != "lex"]
    asked = [question for kind, question in semantic if kind == "vec"] + keyword or [semantic[0][1]]
    binds = all(question.required for question in keyword) and not semantic
    merged = Question(
        text=asked[0].text,
        today=today,
        terms={term: weight for question in reversed(keyword) for term, weight in question.terms.items()},
        stems=tuple(stem for question in keyword for stem in question.stems),
        required=tuple(group for question in keyword for group in question.required) if binds else (),
        excluded=tuple(phrase for question in keyword for phrase in question.excluded),
        meanings=tuple(meaning for _, question in semantic for meaning in question.meanings),
        spans=tuple(dict.fromkeys(span for question in asked for span in question.spans)),
        is_only_a_date=all(question.is_only_a_date for question in asked),
    )
    return _with_intent(merged, intent)


def _with_intent(question: Question, intent: str | None) -> Question:
    return question._replace(text=f"{question.text} ({clean(intent)})") if intent else question
