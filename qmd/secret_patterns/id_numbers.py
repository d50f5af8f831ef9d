"""The numbers of cards and identity documents, but not phone or order numbers."""

import re
from collections.abc import Iterator

from indexer.support.ranges import Range

_NUMBER = re.compile(
    r"(?=\d)(?<![\w#.-])(?:\d{17}[\dXx]|\d{15,19}|\d{4}([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?(?:\1\d{3})?"
    r"|\d{3}-\d\d-\d{4})(?![\w-]|\.\d)",
    re.ASCII,
)
# Few notes hold such a number, so these are compiled on first use.
_CARD_PREFIX = r"4\d{15}$|(?:5[1-5]|2[2-7]|35|6[05])\d{14}$|3[47]\d{13}$|62\d{14,17}$"
_CARD_WORD = r"(?i)(?:card|卡号|卡號|银行卡|信用卡)(?: (?:number|no))?(?: is)?\W{0,4}[是为]?\W{0,2}$"
_ID_WORD = r"(?i)(?:身份证|身分證|ssn|social security|id (?:number|card|no))\D{0,12}$"
_ORDER_WORD = r"(?i)(?:订单|单号|流水|编号|order|tracking|invoice)\D{0,8}$"


def private_numbers(text: str) -> Iterator[Range]:
    for match in _NUMBER.finditer(text):
        if _is_private_number(match[0], text[max(match.start() - 30, 0) : match.start()]):
            yield match.span()


def _passes_luhn(digits: str) -> bool:
    total = 0
    for place, digit in enumerate(reversed(digits)):
        value = int(digit)
        if place % 2:
            value = sum(divmod(2 * value, 10))
        total += value
    return total % 10 == 0


def _is_chinese_id(number: str) -> bool:
    if not re.fullmatch(r"[1-8]\d{5}(?:19|20)\d\d(?:0\d|1[0-2])[0-3]\d{4}[\dXx]", number):
        return False
    digits = number[:-1]
    check_digit = number[-1].upper()
    total = sum(int(digit) * 2**place for place, digit in enumerate(reversed(digits), 1))
    return "10X98765432"[total % 11] == check_digit


def _is_private_number(number: str, before: str) -> bool:
    digits = re.sub("[ -]", "", number)
    if re.search(_ID_WORD, before) or re.search(_CARD_WORD, before) or _is_chinese_id(digits):
        return True
    return bool(re.match(_CARD_PREFIX, digits)) and _passes_luhn(digits) and not re.search(_ORDER_WORD, before)
