"""Reading a value after a label, and deciding whether it is a secret.

The more strongly a value is bound to its label, the less it needs to look like a secret.
"""

import re
from enum import IntEnum
from typing import NamedTuple

from indexer.support.ranges import Range
from qmd.secret_patterns import values
from qmd.secret_patterns.label_words import Kind
from qmd.secret_patterns.values import INSPECTED_CHARS


class Binding(IntEnum):
    """How strongly the words between a label and a value bind the two."""

    NEAR = 0
    """In the same sentence."""
    LINKED = 1
    """password changed on Monday to X"""
    BESIDE = 2
    """password — X"""
    STATED = 3
    """the password for the router is X"""
    ASSIGNED = 4
    """password (prod): X"""


class Value(NamedTuple):
    start: int
    text: str
    is_quoted: bool = False

    @property
    def end(self) -> int:
        return self.start + len(self.text)


LETTERS = r"A-Za-z0-9\u00c0-\u017f\u0400-\u045f０-９"
QUOTES = ('"', "'", "`")
_QUOTED = re.compile(r"""(["'`])((?:(?!\\?\1)\\?.){1,200}+)\\?\1|[“‘「『]([^\n”’」』]{1,200}+)[”’」』]""")
_END_OF_A_VALUE = re.compile(
    rf"""[^!-_a-~{LETTERS}]|['"](?![A-Za-z\d])"""
    r"""|[;&,][A-Za-z_]\w{0,30}(?: \w{1,9})?=|</|[)\]][*_]*[:=]|\]\(|\\n|-->"""
)
_GROUPS = re.compile(r"(?:\w{4}(?: \w{4}){3,7}|\d{3,4}(?: \d{3,4}){1,2})(?![\w-])", re.ASCII)
_PHRASE = re.compile(r"[a-z]{3,12}(?: [a-z]{3,12}){3,23}(?![\w-]| [a-z])")
_SENTENCE_WORD = re.compile(
    r"\b(?:the|and|for|not|ask|see|use|are|was|has|with|from|that|this|same|every|must|only|kept|via|per|her|his|its"
    r"|our|your|their|should|will|never|least|characters)\b|^\w+(?:ed|ing)\b"
)
_COMMAND = re.compile(r" (?:--?[a-z]|[~.]?/|\w+://)|^(?:op|pass|bw|vault|cat|qmd|gh|security) [a-z]")
_SENTENCE_CONTINUES = re.compile(r"[*_`]*(?: +(?!for )[a-z]|[:：])")
_UNIT = re.compile(r" ?(?:[次天个位条元年月日秒分]|time|day|user|char|digit|bit|attempt|account|second|minute)")
_DIGITS = re.compile(r"[*#]?\d[\d -]{2,24}\d[*#]?|\d{3}")
_REFERENCE = re.compile(r"#\d+|[A-Z]{2,8}[-#]\d{1,5}(?:-\d+)?|20[12]\d|1[3-9]\d{9}")
"""A ticket, a year or a mobile number."""
_NAME_OR_PATH = re.compile(r"[\w./:+-]+")
_ADDRESS = re.compile(r"<?(?:https?://|(?=[\w-]++(?:\.[\w-]++)++/))(?P<rest>[\w/?&=%.:@~+,;*-]{1,2000}+)", re.ASCII)
_PART_OF_AN_ADDRESS = re.compile(r"[\w-]++")
_TOKEN = re.compile(r"(?=.*\d)(?:(?=.*[A-Z])[\w-]{8,}|(?=.*[a-z].*\d.*[a-z])[a-z\d]{8,})|\d{16,}")


def secret_at(text: str, start: int, kind: Kind, binding: Binding) -> Range | None:
    value = _read(text, start, binding)
    if kind == "webhook":
        return _secret_part_of_an_address(text, value.start)
    if not _is_secret(value, kind, binding, text[value.end : value.end + 12]):
        return None
    if len(value.text) > INSPECTED_CHARS // 2 and not value.is_quoted:
        value = bare_value(text, value.start, len(text))
    return value.start, value.end


def _secret_part_of_an_address(text: str, start: int) -> Range | None:
    """The address from its first segment that is not a word."""
    address = _ADDRESS.match(text, start)
    if not address or "/commit/" in address[0]:
        return None
    end = address.start("rest") + len(address["rest"].rstrip(".,;:*_"))
    for part in _PART_OF_AN_ADDRESS.finditer(text, address.start("rest"), end):
        if values.is_random(part[0]) or values.may_be_id(part[0]) or _TOKEN.fullmatch(part[0]):
            return part.start(), end
    return None


def bare_value(text: str, start: int, most_chars: int = INSPECTED_CHARS) -> Value:
    """The unquoted value up to the next space, without the punctuation and markup that close it."""
    end = _END_OF_A_VALUE.search(text, start, start + most_chars)
    run = text[start : end.start() if end else start + most_chars]
    opening = text[max(start - 1, 0) : start]
    if opening == "|" or run.endswith("|"):
        run = run.partition("|")[0]
    if run.endswith("..."):
        return Value(start, run)
    closing = ".,;:\\" + "".join(right for left, right in ("()", "[]", "{}", "<>") if left not in run)
    if opening in ("*", "_") or run.rstrip(closing).endswith("**"):
        closing += "*_"
    return Value(start, run.rstrip(closing))


def _read(text: str, start: int, binding: Binding) -> Value:
    quoted = _QUOTED.match(text, start)
    if quoted:
        group = quoted.lastindex or 0
        return Value(quoted.start(group), quoted[group], is_quoted=True)
    if text.startswith(QUOTES, start):
        start += 1
    spaced = binding >= Binding.LINKED and (_GROUPS.match(text, start) or _PHRASE.match(text, start))
    if spaced and not _SENTENCE_WORD.search(spaced[0]):
        return Value(start, spaced[0])
    return bare_value(text, start)


def _is_secret(value: Value, kind: Kind, binding: Binding, following: str) -> bool:
    if len(value.text) < 3 or "•" in value.text:
        return False
    return _fits_its_label(value, kind, binding, following) and not values.is_ordinary(value.text)


def _fits_its_label(value: Value, kind: Kind, binding: Binding, following: str) -> bool:
    text = value.text
    if binding < Binding.STATED and _REFERENCE.fullmatch(text):
        return False
    if _DIGITS.fullmatch(text):
        if kind == "key":
            return binding == Binding.ASSIGNED and len(text) >= 16
        return kind in ("password", "pin") and _is_secret_number(text, binding, following)
    if kind == "password":
        return _is_password(value, binding, following)
    if " " in text or not text.isascii():
        return kind == "key" and binding >= Binding.STATED and _GROUPS.fullmatch(text) is not None
    if kind == "service" and binding < Binding.BESIDE:
        return False
    if kind == "pin":
        return binding >= Binding.STATED and text.isalnum() and values.has_letter_and_digit(text)
    if kind == "login":
        return binding >= Binding.BESIDE and _is_password_and_no_name(text)
    return _is_key(text, kind, binding)


def _is_secret_number(number: str, binding: Binding, following: str) -> bool:
    if _UNIT.match(following):
        return False
    return binding >= Binding.STATED or (binding >= Binding.LINKED and len(number) > 3)


def _is_password(value: Value, binding: Binding, following: str) -> bool:
    text = value.text
    if len(text) < 4 or values.is_state(text):
        return False
    if " " in text or not any(map(str.isascii, text)):
        if _GROUPS.fullmatch(text):
            return binding >= Binding.LINKED
        return binding >= Binding.STATED and not _COMMAND.search(text)
    is_random = values.is_random(text)
    if binding == Binding.NEAR:
        return values.is_strong_password(text) or (is_random and not values.may_be_id(text))
    if is_random or values.is_unlike_a_word(text):
        return binding > Binding.LINKED or (len(text) >= 6 and not values.may_be_commit(text))
    return _is_word_a_password(value, binding, following)


def _is_word_a_password(value: Value, binding: Binding, following: str) -> bool:
    if value.is_quoted:
        return binding >= Binding.STATED or (binding == Binding.BESIDE and value.text.islower())
    if _SENTENCE_CONTINUES.match(following):
        return False
    if binding == Binding.STATED:
        is_a_name = len(value.text) <= 10 and not value.text.islower()
        return not (is_a_name or values.may_be_adjective(value.text) or following.lstrip()[:1].isdigit())
    is_a_cell = following.lstrip().startswith("|") and value.text.islower()
    return binding == Binding.ASSIGNED or (binding == Binding.BESIDE and is_a_cell)


def _is_key(text: str, kind: Kind, binding: Binding) -> bool:
    if len(text) < 8:
        return False
    if values.may_be_id(text):
        return binding >= Binding.BESIDE
    if kind == "key" and binding >= Binding.BESIDE:
        is_a_long_word = len(text) > 10 and text.islower() and text.isalpha() and not values.may_be_adjective(text)
        if binding == Binding.ASSIGNED and (len(text) >= 20 or is_a_long_word) and not values.is_state(text):
            return True
        return values.is_unlike_a_word(text) or values.is_random(text)
    if kind == "hint" and binding == Binding.NEAR:
        return False
    is_long_enough = len(text) >= 16 or (kind == "key" and binding == Binding.LINKED and not values.may_be_commit(text))
    return (is_long_enough and values.is_random(text)) or _is_password_and_no_name(text)


def _is_password_and_no_name(text: str) -> bool:
    return values.is_strong_password(text) and not _NAME_OR_PATH.fullmatch(text)
