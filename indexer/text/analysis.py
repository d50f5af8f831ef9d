"""The one analyser for notes and queries. A change here needs a new `schema.FORMAT`."""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from operator import add
from typing import NamedTuple

import Stemmer

from indexer.text.irregular import BASE_FORMS

WORD_MARK = "\u2581"  # sets a segmented Chinese word apart from the same two characters as a pair
_LONGEST_TERM = 128
_TRADITIONAL_IN_GB2312 = "乾吒夥後徵拚捱摺於榘菸薹袷醣麴麽"
_HAN = range(0x3400, 0xA000)
_LATIN_GREEK_CYRILLIC = range(0x530)
_EXTENDED_LATIN_GREEK = range(0x1E00, 0x2000)
_PAUSES = frozenset(("", *",.:;!?。、 "))  # most of what stands between Chinese runs
# Left for `re` to compile at its first use: wide ranges take milliseconds, and ASCII text needs none.
_CJK_RUN = r"([\u3005\u3007\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af]+)"
_WORD = re.compile(r"[^\W_]+(?:(?:[-./:@']|_+)[^\W_]+)*(?:\+\+|#(?!\w))?|[\u2600-\u27bf\U0001f300-\U0001faff]")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+")


class Terms(NamedTuple):
    sequence: list[str]
    """Stems, identifier parts and single CJK characters in reading order, which phrases match."""
    compounds: list[str]
    """Whole identifiers and CJK pairs."""


@cache
def _traditional_to_simplified() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


class _Folding(dict[int, str]):
    """A `str.translate` table, filled on demand. One character at a time, so context cannot change a term."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        plain = unicodedata.normalize("NFKC", char)
        if plain != char:
            folded = plain.translate(self)
        elif code in _HAN:
            # Knowing most Simplified characters spares most searches the converter's import.
            is_simplified = char.encode("gb2312", "ignore") and char not in _TRADITIONAL_IN_GB2312
            folded = char if is_simplified else _traditional_to_simplified()(char)
        elif code in _LATIN_GREEK_CYRILLIC or code in _EXTENDED_LATIN_GREEK:
            folded = "".join(part for part in unicodedata.normalize("NFD", char) if not unicodedata.combining(part))
        else:
            folded = "'" if char == "\u2019" else char
        self[code] = folded
        return folded


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Fold width, accents and Traditional characters. Case stays, since it separates identifier parts."""
    if text.isascii():
        return text
    # NFKC of a whole text is slow wherever it has full-width punctuation, so the table does it by the character.
    return unicodedata.normalize("NFC", text.translate(_FOLDING))


def lowered_in_place(text: str) -> str:
    """Folded and in lower case, with each character where it was, so that offsets hold."""
    if text.isascii():
        return text.lower()
    return "".join(fold(char).lower()[:1] or " " for char in text)


def stem(word: str) -> str:
    # A stemmer is not thread-safe, and costs next to nothing to make.
    word = word.casefold()[:_LONGEST_TERM]
    stemmed: str = Stemmer.Stemmer("english", 0).stemWord(BASE_FORMS.get(word, word))
    return stemmed


@lru_cache(maxsize=50_000)
def word_terms(word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parts of one word, and the larger units that they form."""
    word = word.removesuffix("'s")
    if word.endswith(("++", "#")):
        return (word.casefold()[-_LONGEST_TERM:],), ()
    pieces = [piece for piece in re.split(r"[-./:@_]+", word.replace("'", "")) if piece]
    split = [_PART.findall(piece) or [piece] for piece in pieces]
    parts = tuple(stem(part) for piece_parts in split for part in piece_parts)
    wholes = [stem(piece) for piece, piece_parts in zip(pieces, split, strict=True) if len(piece_parts) > 1]
    if len(pieces) > 1:
        whole = re.sub(r"^v(?=\d)", "", word.casefold()[:_LONGEST_TERM])  # v2.3.1 is 2.3.1
        wholes += dict.fromkeys([whole, *(unit for unit in re.split("[/:@]", whole) if "." in unit)])
    return parts, tuple(wholes)


def is_cjk(text: str) -> bool:
    return not text.isascii() and re.match(_CJK_RUN, text) is not None


def units(text: str) -> list[str]:
    """The folded words and CJK runs of `text`, in order."""
    if text.isascii():
        return _WORD.findall(text)
    found: list[str] = []
    for position, stretch in enumerate(re.split(_CJK_RUN, fold(text))):
        if position % 2:  # splitting puts the CJK runs in the odd places
            found.append(stretch)
        else:
            found += _WORD.findall(stretch)
    return found


def analyse(text: str, *, segment: bool = False) -> Terms:
    """`segment` adds Chinese dictionary words. Only notes need it: a query tries all of its substrings."""
    sequence: list[str] = []
    compounds: list[str] = []
    stretches = [text] if text.isascii() else re.split(_CJK_RUN, fold(text))
    for place, stretch in enumerate(stretches):
        if place % 2:
            sequence += stretch
            compounds += map(add, stretch, stretch[1:])
        elif stretch not in _PAUSES:
            for parts, wholes in map(word_terms, _WORD.findall(stretch)):
                sequence += parts
                compounds += wholes
    if segment and len(stretches) > 1:
        compounds += _dictionary_words(" ".join(stretches[1::2]))
    return Terms(sequence, compounds)


def _dictionary_words(runs: str) -> list[str]:
    import rjieba

    return [WORD_MARK + word for word in rjieba.cut_for_search(runs, False) if 2 <= len(word) <= 4]
