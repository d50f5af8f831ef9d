"""The one analyser for notes and queries. A change here needs a new `schema.FORMAT`."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from operator import add
from typing import NamedTuple

import Stemmer

from indexer.text.irregular import BASE_FORMS

WORD_MARK = "\u2581"  # sets a whole word apart from a pair of Chinese characters, or a stem, that is spelt the same
_LONGEST_TERM = 128
_TRADITIONAL_IN_GB2312 = "乾吒夥後徵拚捱摺於榘菸薹袷醣麴麽"
_HAN = range(0x3400, 0xA000)
_WITH_OPTIONAL_MARKS = (
    (0, 0x74F),
    (0x8A0, 0x8FF),
    (0x1AB0, 0x1AFF),
    (0x1DC0, 0x1FFF),
    (0x20D0, 0x20FF),
    (0xFB1E, 0xFB1E),
)
"""Latin, Greek, Cyrillic, Hebrew, Arabic and Syriac. In other scripts a mark spells a vowel or a tone, and stays."""
_EMOJI_STYLES = ((0xFE00, 0xFE0F), (0x1F3FB, 0x1F3FF), (0xE0100, 0xE01EF))  # variation selectors and skin tones
_EMOJI = ((0x2194, 0x2199), (0x2300, 0x23FF), (0x2600, 0x27BF), (0x2B00, 0x2BFF), (0x1F000, 0x1FAFF))
_STRAY_EMOJI = "©®‼⁉™ℹ↩↪▪▫▶◀◻◼◽◾⤴⤵〰〽"
_FLAG_LETTERS = range(0x1F1E6, 0x1F200)
_UNSPACED = ((0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF))  # Thai and Lao, Burmese, Khmer
_OWN_LETTERS = "йЙїЇўЎ"  # to their readers, these are no accented forms of others
_SPELLINGS = """
    łl ŁL øo ØO đd ĐD ðd ÐD ħh ĦH ŧt ŦT ıi ßss ẞSS æae ÆAe œoe ŒOe þth ÞTh ςσ Σσ ٱا ةه ىي یي کك ـ
    \u093c \u0901\u0902 ൺണ് ൻന് ർര് ൽല് ൾള് ’' ʼ' ʻ' ׳' ‐-
"""
"""Each is a character, and then what people also type for it: nothing, for Arabic's tatweel and Hindi's nukta."""
_ELIDED = frozenset(
    """c d j l m n s t qu jusqu lorsqu puisqu quoiqu quelqu un all dall dell nell sull coll quest quell nessun ciascun
    bell tutt senz anch com cos dov quand quant mezz""".split()  # noqa: SIM905
)
"""French, Italian and Catalan words that an apostrophe joins to the next."""
_CONTRACTED = ("t", "s", "d", "m", "ll", "ve", "re")
_SHORTEST_NAME = 4
_PAUSES = ",.:;!?。、 \n“”《》【】()"  # most of what stands between Chinese runs
# Left for `re` to compile at its first use: wide ranges take milliseconds, and ASCII text needs none.
_CJK_RUN = r"([\u3005\u3007\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U000323af]+)"
# This pattern reads what `_kind_of` makes of a text, because `re` has no class for marks, emoji or a script.
_WORD = re.compile(r"[^\W_]+(?:(?:[-./:@']|_+)[^\W_]+)*(?:\+\+|#(?!\w))?|☀|⚑⚑?|░+")
_PART = re.compile(r"[A-Z]{2,}s(?![a-z])|[A-Z]+(?![^\dA-Z])|[A-Z]?[^\dA-Z]+|\d+")


class Terms(NamedTuple):
    sequence: list[str]
    """Stems, identifier parts and the characters of unspaced scripts in reading order, which phrases match."""
    compounds: list[str]
    """Whole words and identifiers, and pairs of those characters."""


@cache
def _traditional_to_simplified() -> Callable[[str], str]:
    import opencc

    convert: Callable[[str], str] = opencc.OpenCC("t2s").convert
    return convert


class _Table(dict[int, str]):
    """A `str.translate` table, filled on demand. One character at a time, so context cannot change a term."""

    def __init__(self, replacement_for: Callable[[str], str]) -> None:
        self._replacement_for = replacement_for

    def __missing__(self, code: int) -> str:
        self[code] = self._replacement_for(chr(code))
        return self[code]


def _is_in(blocks: tuple[tuple[int, int], ...], char: str) -> bool:
    return any(first <= ord(char) <= last for first, last in blocks)


def _folded(char: str) -> str:
    if ord(char) in _HAN:
        # Knowing most Simplified characters spares most searches the converter's import.
        is_simplified = char.encode("gb2312", "ignore") and char not in _TRADITIONAL_IN_GB2312
        return char if is_simplified else _traditional_to_simplified()(char)
    if char.isascii() or char in _OWN_LETTERS or char in _STRAY_EMOJI:
        return char
    plain = unicodedata.normalize("NFKC", char)
    if plain != char:
        return plain.translate(_FOLDING)
    category = unicodedata.category(char)
    if category == "Cf" or _is_in(_EMOJI_STYLES, char):  # Cf: soft hyphens, joiners and all else that is unseen
        return ""
    if category == "Nd":
        return str(int(char))
    if not _is_in(_WITH_OPTIONAL_MARKS, char):
        return char
    if category.startswith("M"):
        return ""
    base = unicodedata.normalize("NFD", char)[0]
    return char if base == char else base.translate(_FOLDING)


def _kind_of(char: str) -> str:
    """Beyond ASCII: a for a letter or mark, ░ for one of an unspaced script, ☀ for an emoji, ⚑ for half a flag."""
    if char.isascii():
        return char
    if ord(char) in _FLAG_LETTERS:
        return "⚑"
    if char in _STRAY_EMOJI or _is_in(_EMOJI, char):
        return "☀"
    if not unicodedata.category(char).startswith(("L", "M", "N")):
        return " "
    return "░" if _is_in(_UNSPACED, char) else "a"


_FOLDING = _Table(_folded)
_FOLDING.update({ord(spelling[0]): spelling[1:] for spelling in _SPELLINGS.split()})
_KINDS = _Table(_kind_of)
_TWICE = _Table("{0} {0}".format)
_JOINERS_TO_SPACES = dict.fromkeys(map(ord, "-./:@_"), " ")


def fold(text: str) -> str:
    """Fold width, accents, unseen and Traditional characters. Case stays, since it separates identifier parts."""
    if text.isascii():
        return text
    if "\u0306" in text or "\u0308" in text:  # these may be the upper half of one of `_OWN_LETTERS`
        text = unicodedata.normalize("NFC", text)
    # NFKC of a whole text is slow wherever it has full-width punctuation, so the table does it by the character.
    return unicodedata.normalize("NFC", text.translate(_FOLDING))


def lowered_in_place(text: str) -> str:
    """The text folded and in lower case, with each character where it was, so that offsets hold."""
    if text.isascii():
        return text.lower()
    return "".join(fold(char).lower()[:1] or " " for char in text)


def lowered_with_offsets(text: str) -> tuple[str, Sequence[int]]:
    """The text folded and in lower case, and for each of its characters the offset that it comes from."""
    if text.isascii():
        return text.lower(), range(len(text))
    pieces = [fold(char).lower() for char in text]
    return "".join(pieces), [place for place, piece in enumerate(pieces) for _ in piece]


def stem(word: str) -> str:
    word = word.casefold()[:_LONGEST_TERM]
    if not word.isascii():
        from indexer.text import scripts

        return scripts.stem(word)
    # A stemmer is not thread-safe, and costs next to nothing to make.
    stemmed: str = Stemmer.Stemmer("english", 0).stemWord(BASE_FORMS.get(word, word))
    return stemmed


def is_plain_word(word: str) -> bool:
    """Whether a word is only letters and their marks, in a script that has spaces."""
    return word.translate(_KINDS).isalpha() and not is_cjk(word)


def is_unspaced(word: str) -> bool:
    """Whether a word is a run of Thai, Lao, Khmer or Burmese."""
    return _KINDS[ord(word[0])] == "░"


def _without_apostrophes(piece: str) -> tuple[str, list[str]]:
    """The word that a piece with apostrophes stands for, and others by which it may be sought."""
    before, _, after = piece.partition("'")
    joined = piece.replace("'", "")
    may_follow_an_elision = len(after) > 1 and (after[0] in "aeiouhy" or not after[0].islower())
    if before.lower() in _ELIDED and may_follow_an_elision:
        is_a_name = before[0].isupper() and after[0].isupper()  # L'Oréal
        return after.replace("'", ""), [joined] if is_a_name else []
    if after and len(before) >= _SHORTEST_NAME and after.lower() not in _CONTRACTED:
        return joined, [before]  # Ankara'da
    return joined, []


@lru_cache(maxsize=50_000)
def word_terms(word: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parts of one word, and the larger units that they form."""
    if is_unspaced(word):
        from indexer.text.scripts import clusters

        run = clusters(word)
        return run, tuple(map(add, run, run[1:]))
    word = word.removesuffix("'s")
    if word.endswith(("++", "#")):
        return (word.casefold()[-_LONGEST_TERM:],), ()
    pieces = re.split(r"[-./:@_]+", word)
    parts: list[str] = []
    wholes: list[str] = []
    for piece in pieces:
        if "'" in piece:
            piece, others = _without_apostrophes(piece)
            wholes += map(stem, others)
        piece_parts = _PART.findall(piece)
        parts += map(stem, piece_parts)
        if len(piece_parts) > 1:
            wholes.append(stem(piece))
        elif not piece.isascii() and is_plain_word(piece):
            # Stemmers for other scripts join more words than they should, so the form that was asked for counts too.
            wholes.append(WORD_MARK + piece.casefold()[:_LONGEST_TERM])
    if len(pieces) > 1:
        whole = re.sub(r"^v(?=\d)", "", word.casefold()[:_LONGEST_TERM])  # v2.3.1 is 2.3.1
        wholes += dict.fromkeys([whole, *(unit for unit in re.split("[/:@]", whole) if "." in unit)])
    return tuple(parts), tuple(wholes)


def _words(folded: str) -> list[str]:
    if folded.isascii():
        return _WORD.findall(folded)
    return [folded[match.start() : match.end()] for match in _WORD.finditer(folded.translate(_KINDS))]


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
            found += _words(stretch)
    return found


def name_key(name: str) -> str:
    """A key that is the same for `Orchard Plan`, `orchard-plan` and `orchard_plan`."""
    words = " ".join(units(name)).casefold().replace("'", "")
    return " ".join(words.translate(_JOINERS_TO_SPACES).split())


def analyse(text: str) -> Terms:
    return Terms(*map(str.split, spaced_terms(text, segment=False)))


def spaced_terms(text: str, *, segment: bool) -> tuple[str, str]:
    """The two lists of `analyse`, with spaces between the terms. No string is made for each CJK character or pair.

    `segment` adds Chinese dictionary words, for notes: a query tries all of its substrings.
    """
    sequence: list[str] = []
    compounds: list[str] = []
    stretches = [text] if text.isascii() else re.split(_CJK_RUN, fold(text))
    for place, stretch in enumerate(stretches):
        if place % 2:
            sequence.append(stretch.replace("", " "))
            compounds.append(stretch.translate(_TWICE)[2:-2])  # "a ab bc c", less its ends
        elif stretch.strip(_PAUSES):
            for parts, wholes in map(word_terms, _words(stretch)):
                sequence += parts
                compounds += wholes
    if segment and len(stretches) > 1:
        compounds.append(_dictionary_words(" ".join(stretches[1::2])))
    return " ".join(sequence), " ".join(compounds)


def _dictionary_words(runs: str) -> str:
    import rjieba

    return f" {WORD_MARK}".join(["", *[word for word in rjieba.cut_for_search(runs, False) if 2 <= len(word) <= 4]])
