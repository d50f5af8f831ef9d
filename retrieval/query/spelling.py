"""Spelling correction: a long word that no note holds may be one edit away from a word that a note does hold."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache, partial

from indexer.monitor import Coded
from indexer.notes.entry import searchable_text
from indexer.store.catalog import Catalog, Document, StoredEntry, document_of
from indexer.store.lexical import LexicalReader
from indexer.text import stopwords
from indexer.text.analysis import fold, is_plain_word, stem
from retrieval.query import cues
from retrieval.query.question import Question, unquoted_words
from retrieval.query.request import Request
from retrieval.query.terms import GUESS_WEIGHT
from retrieval.query.unknown_terms import frequency

# The shorter a word, the more other words lie one edit from it.
_SHORTEST_WORD = 6
_SHORTEST_WITH_A_WRONG_LETTER = 7
_SHORTEST_WITH_A_WRONG_START = 8
_LONGEST_WORD = 30
_MOST_WORDS = 4
_MOST_GUESSES_CHECKED = 4
_ENTRIES_READ = 100
_NOTES_CHECKED = 10
"""A word that more notes hold is no secret."""
_ALPHABET_REACH = 64

EntriesHolding = Callable[[str, int], list[StoredEntry]]
"""Takes a term and a limit, and returns entries within the search's filters that hold the term."""


class Speller:
    def __init__(self, request: Request, catalog: Catalog, reader: LexicalReader, holding: EntriesHolding) -> None:
        self._request = request
        self._catalog = catalog
        self._frequency = partial(frequency, reader=reader)
        self._holding = holding

    def respellings(self, absent: Collection[str]) -> dict[str, str]:
        """Maps words of the question to the words likely meant. `absent` are the stems that begin no indexed word."""
        words = filter(_is_a_long_plain_word, dict.fromkeys(map(_bare, unquoted_words(self._request.question))))
        suspects = [word for word in words if stem(word) in absent and not self._frequency(stem(word))]
        guesses = {word: self._guess(word.lower()) for word in suspects[:_MOST_WORDS]}
        return {word: guess for word, guess in guesses.items() if guess}

    def _guess(self, word: str) -> str | None:
        """The index holds stems, so the word is edited first and stemmed after. Swaps lead, and then common words."""
        swaps = _swaps(word)
        spellings: defaultdict[str, list[str]] = defaultdict(list)
        for edit in [*swaps, *_other_edits(word)]:
            keeps_enough = edit[0] == word[0] or len(word) >= _SHORTEST_WITH_A_WRONG_START
            if keeps_enough and edit not in stopwords.ENGLISH:
                spellings[stem(edit)].append(edit)
        known = list(filter(self._frequency, spellings))
        known.sort(key=lambda term: (spellings[term][0] not in swaps, -self._frequency(term)))
        for term in known[:_MOST_GUESSES_CHECKED]:
            text, documents = self._text_with(term)
            # Many strings have a word's stem by chance, so a note must spell it. A swap inside a word is seldom chance.
            guesses = [each for each in spellings[term] if re.search(rf"{each}(?![^\W\d_])", text)]
            guesses += [each for each in spellings[term] if each in swaps[:-1]]
            if text and guesses:
                is_secret = any(self._request.is_secret(each, guesses[0]) for each in documents[:_NOTES_CHECKED])
                return None if is_secret else guesses[0]
        return None

    def _text_with(self, term: str) -> tuple[str, list[Document]]:
        """Returns text that holds the term, and its notes. The guess is shown, so hidden notes are left out."""
        entries = self._holding(term, _ENTRIES_READ)
        documents = self._catalog.documents_by_id({document_of(each.id) for each in entries})
        visible = list(filter(self._request.is_visible, documents.values()))
        paths = {each.id: each.path for each in visible}
        texts = [searchable_text(each.entry) for each in entries if document_of(each.id) in paths]
        return fold("\n".join([*paths.values(), *texts])).lower(), visible


def _bare(word: str) -> str:
    return word.removesuffix("'s").rpartition("'")[2]


def _is_a_long_plain_word(word: str) -> bool:
    """A capital after the first letter makes it an acronym or an identifier."""
    is_plain = is_plain_word(word) and word[1:] == word[1:].lower() and word.lower() not in cues.UNTELLING
    return is_plain and _SHORTEST_WORD <= len(word) <= _LONGEST_WORD


@cache
def _alphabet_of(letter: str) -> list[str]:
    """Unicode keeps a script's letters together, and opens their names with its own."""
    script = unicodedata.name(letter, "").partition(" ")[0]
    near = map(chr, range(max(ord(letter) - _ALPHABET_REACH, 0), ord(letter) + _ALPHABET_REACH))
    letters = [char for char in near if is_plain_word(char) and char == fold(char).casefold()]
    return [char for char in letters if unicodedata.name(char, "").startswith(script)]


def _swaps(word: str) -> list[str]:
    return [word[:place] + word[place + 1] + word[place] + word[place + 2 :] for place in range(len(word) - 1)]


def _other_edits(word: str) -> Iterator[str]:
    """Yields the word with one letter added, dropped or changed."""
    alphabet = _alphabet_of(word[0])
    for place in range(len(word) + 1):
        start, end = word[:place], word[place:]
        yield from (start + letter + end for letter in alphabet)
        if len(word) >= _SHORTEST_WITH_A_WRONG_LETTER:
            yield from (start + letter + end[1:] for letter in ["", *alphabet])


def respelled(question: Question, respellings: Mapping[str, str]) -> Question:
    """Changes only the keywords. The models read what was typed, so a wrong guess cannot mislead them."""
    own, *others = question.wordings
    terms = dict(own.terms)
    for word, guess in respellings.items():
        weight = terms.pop(stem(word), 1.0)
        terms.setdefault(stem(guess), GUESS_WEIGHT * weight)
    return question._replace(wordings=(own._replace(terms=terms), *others))


def notice(respellings: Mapping[str, str]) -> str:
    said = [f"no note has '{word}', so '{guess}' was searched for" for word, guess in respellings.items()]
    return Coded("; ".join(said), "respelled")
