"""The words of a question that no note holds, and which of them a reply should name."""

from collections.abc import Iterator, Sequence

from indexer.store.lexical import CONTEXT, LexicalReader
from indexer.text import stopwords
from indexer.text.analysis import is_cjk, units, word_terms
from retrieval.query import cues
from retrieval.query.question import Question

_MOST_WORDS_READ = 40
_SHORTEST_WORD = 3
_TELLING_TAGS = ("n", "vn", "j")
"""The segmenter's classes of nouns and abbreviations. A verb that no note holds is mostly another way to put it."""
_LONGEST_EVERYDAY_CJK_WORD = 2


def unknown_terms(question: Question, reader: LexicalReader) -> list[str]:
    """Returns the unknown words in the question's spelling and order. The words of a date are left out."""
    found: list[str] = []
    for unit in units(" ".join(question.meanings[:1]))[:_MOST_WORDS_READ]:
        if is_cjk(unit):
            found += _unknown_in_run(unit, reader)
        elif _is_unknown_word(unit, question, reader):
            found.append(unit.removesuffix("'s"))
    return list(dict.fromkeys(found))


def worth_naming(question: Question, unknown: Sequence[str]) -> list[str]:
    """Keeps the unknown words that look like names. An everyday word is mostly another way to say the same thing.

    Everyday words are kept too if they were typed as keywords, or form one noun phrase in an otherwise known question.
    """
    words = [unit.removesuffix("'s") for unit in units(" ".join(question.meanings[:1]))]
    names = [word for word in unknown if _is_a_name(word, opens=word == words[0])]
    others = [word for word in unknown if word not in names]
    if stopwords.ENGLISH.isdisjoint(map(str.lower, words)):
        names += [word for word in others if word in words]
    elif _is_a_noun_phrase(others, question.text):
        names += others
    return [word for word in unknown if word in names]


def _is_a_name(word: str, *, opens: bool) -> bool:
    """A name has a capital that no sentence needs, a digit or an underscore. In Chinese, it is a long word."""
    if is_cjk(word):
        return len(word) > _LONGEST_EVERYDAY_CJK_WORD
    return _is_an_identifier(word) or any(map(str.isupper, word[opens:]))


def _is_an_identifier(word: str) -> bool:
    return any(map(str.isdigit, word)) or "_" in word


def _is_a_noun_phrase(words: list[str], text: str) -> bool:
    """True if the words stand together, after a determiner or a possessive."""
    found = units(text)
    bare = [unit.removesuffix("'s") for unit in found]
    return any(
        (unit.lower() in stopwords.DETERMINERS or unit.endswith("'s")) and bare[place : place + len(words)] == words
        for place, unit in enumerate(found, 1)
    )


def frequency(term: str, reader: LexicalReader) -> int:
    """Counts the entries that hold the term or, if none does, those whose headings or note's name hold it."""
    return reader.frequency(term) or reader.frequency(term, CONTEXT)


def _is_unknown_word(word: str, question: Question, reader: LexicalReader) -> bool:
    if len(word) < _SHORTEST_WORD or word.lower().replace("'", "") in stopwords.ENGLISH | cues.UNTELLING:
        return False
    parts, wholes = word_terms(word)
    terms = wholes[-1:] if wholes and _is_an_identifier(word) else parts
    missing = [term for term in terms if term in question.terms and not frequency(term, reader)]
    return any(term not in question.stems or not reader.completions(term, 1) for term in missing)


def _has_an_unknown_pair(text: str, reader: LexicalReader) -> bool:
    return not all(frequency(text[start : start + 2], reader) for start in range(len(text) - 1))


def _unknown_in_run(run: str, reader: LexicalReader) -> Iterator[str]:
    for word in stopwords.CHINESE:
        run = run.replace(word, " ") if len(word) > 1 else run
    if not any(_has_an_unknown_pair(piece, reader) for piece in run.split()):
        return
    import rjieba  # its dictionary takes 0.4 s to load

    for word, tag in rjieba.tag(run, False):
        if tag.startswith(_TELLING_TAGS) and word not in cues.UNTELLING and _has_an_unknown_pair(word, reader):
            yield word
