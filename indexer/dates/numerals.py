"""The numbers in a date, whether they are written in digits, in words or as a month's name."""

import re
import unicodedata

from indexer.dates.patterns import MONTHS

COUNTS = {
    "a": 1, "an": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "seven": 7, "eight": 8,
    "nine": 9, "ten": 10, "eleven": 11, "twelve": 12, "couple of": 2, "few": 3,
}  # fmt: skip
ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_WORDS = COUNTS | ORDINALS | {"几": 5, "上": 1, "下": 2}  # 几 is "a few", and 上半年 the first half of a year
_CHINESE_DIGITS = {char: value for value, char in enumerate("〇一二三四五六七八九")} | {"零": 0, "两": 2}


def narrow(text: str) -> str:
    """The text with full-width digits and punctuation in their ASCII forms."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text)


def numbers_in(text: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", text)]


def month_named_in(text: str) -> int | None:
    lowered = text.lower()
    return next((month for month, name in enumerate(MONTHS, 1) if name in lowered), None)


def number(word: str) -> int:
    """The value of `5`, `5th`, `five`, `May` or `五`."""
    digits = word.rstrip("stndrh")
    if digits.isdecimal():
        return int(digits)
    return _WORDS.get(word) or month_named_in(word) or _chinese_number(word)


def counts(word: str) -> tuple[int, int]:
    """The least and the most that a count means. Two digits side by side are a range: 两三 is two or three."""
    either = re.fullmatch("(.?十)?([一二两三四五六七八])([二两三四五六七八九])(十?)", word)
    if not either:
        return number(word), number(word)
    tens, first, second, times_ten = either.groups("")
    return number(tens + first + times_ten), number(tens + second + times_ten)


def _chinese_number(word: str) -> int:
    tens, ten, ones = word.partition("十")
    if ten:
        return _CHINESE_DIGITS.get(tens, 1) * 10 + _CHINESE_DIGITS.get(ones, 0)
    return int("".join(str(_CHINESE_DIGITS[char]) for char in word))
