"""Words in scripts other than Latin and CJK. A change here needs a new `schema.FORMAT`."""

import re
import unicodedata

import Stemmer

_LANGUAGES = {"CYRILLIC": "russian", "DEVANAGARI": "hindi", "GREEK": "greek", "LATIN": "english", "TAMIL": "tamil"}
"""The stemmer by the first word of a letter's Unicode name. A script's other languages lose little by it."""
_AFFIXED = {
    "ARABIC": r"(?:[وف]?(?:[بك]?ال|لل))?(?P<stem>.{3,}?)(?:ات|ون|ين|ها|يه|ه|ي)?",
    "HEBREW": r"[והבל]{0,4}(?P<stem>.{3,})",
}
"""Scripts that join "and", "the", "in" and "to" to a word. Snowball's Arabic stemmer also cuts into the root."""
_SHORTEST_STEM = 3
_LONGEST_CLUSTER = 16
_JOINS_THE_NEXT = "เแโใไເແໂໃໄ\u17d2\u1039"  # vowels that stand before their consonant, and signs that stack two
_JOINS_THE_LAST = "ะาๅະາຽ"


def stem(word: str) -> str:
    """The stem of a word that is folded and in lower case."""
    script = unicodedata.name(word[0], "").partition(" ")[0]
    if script in _AFFIXED:
        match = re.fullmatch(_AFFIXED[script], word)
        return match["stem"] if match else word
    if script not in _LANGUAGES:
        return word
    stemmed: str = Stemmer.Stemmer(_LANGUAGES[script], 0).stemWord(word)
    return stemmed if len(stemmed) >= _SHORTEST_STEM else word


def clusters(run: str) -> tuple[str, ...]:
    """Thai, Lao, Khmer or Burmese text as consonants, each with its vowels and tone. No word ends inside one."""
    found = [run[0]]
    for char in run[1:]:
        last = found[-1]
        belongs = last[-1] in _JOINS_THE_NEXT or char in _JOINS_THE_LAST or unicodedata.category(char).startswith("M")
        if belongs and len(last) < _LONGEST_CLUSTER:
            found[-1] += char
        else:
            found.append(char)
    return tuple(found)
