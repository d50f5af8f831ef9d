"""The telling words of a question that no note holds."""

from collections.abc import Iterator

from indexer.store.lexical import CONTEXT, LexicalReader
from indexer.text.analysis import is_cjk, units, word_terms
from retrieval.query import stopwords
from retrieval.query.question import Question

_MOST_WORDS_READ = 40
_SHORTEST_WORD = 3
_TELLING_TAGS = ("n", "vn", "j")
"""The segmenter's classes of nouns and abbreviations. A verb that no note holds is mostly another way to put it."""


def unknown_terms(question: Question, reader: LexicalReader) -> list[str]:
    """As the question spells them, in its order. The words of a date are none."""
    found: list[str] = []
    for unit in units(" ".join(question.meanings[:1]))[:_MOST_WORDS_READ]:
        if is_cjk(unit):
            found += _unknown_in_run(unit, reader)
        elif _is_unknown_word(unit, question, reader):
            found.append(unit.removesuffix("'s"))
    return list(dict.fromkeys(found))


def _is_known(term: str, reader: LexicalReader) -> bool:
    return bool(reader.frequency(term) or reader.frequency(term, CONTEXT))


def _is_unknown_word(word: str, question: Question, reader: LexicalReader) -> bool:
    if len(word) < _SHORTEST_WORD or word.lower().replace("'", "") in stopwords.ENGLISH | stopwords.UNTELLING:
        return False
    parts, wholes = word_terms(word)
    is_an_identifier = any(map(str.isdigit, word)) or "_" in word
    terms = wholes[-1:] if wholes and is_an_identifier else parts
    missing = [term for term in terms if term in question.terms and not _is_known(term, reader)]
    return any(term not in question.stems or not reader.completions(term, 1) for term in missing)


def _has_an_unknown_pair(text: str, reader: LexicalReader) -> bool:
    return not all(_is_known(text[start : start + 2], reader) for start in range(len(text) - 1))


def _unknown_in_run(run: str, reader: LexicalReader) -> Iterator[str]:
    for word in stopwords.CHINESE:
        run = run.replace(word, " ") if len(word) > 1 else run
    if not any(_has_an_unknown_pair(piece, reader) for piece in run.split()):
        return
    import rjieba  # its dictionary takes 0.4 s to load

    for word, tag in rjieba.tag(run, False):
        if tag.startswith(_TELLING_TAGS) and word not in stopwords.UNTELLING and _has_an_unknown_pair(word, reader):
            yield word
