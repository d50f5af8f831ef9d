"""What an obvious secret looks like. Commit hashes, phone numbers and order numbers are none."""

import re
from collections.abc import Iterator
from itertools import pairwise

Range = tuple[int, int]

_TOKEN = re.compile(
    r"(?<![\w-])(?:sk-[\w-]{20,}|[sr]k_(?:live|test)_\w{16,}|gh[pousr]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{20,}"
    r"|xox[abeprs]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}\b|AIza[\w-]{30,}|LTAI\w{12,}|AKID\w{13,}|(?:hf|npm)_[A-Za-z0-9]{30,}"
    r"|pypi-Ag[\w-]{30,}|SG\.[\w-]{16,}\.[\w-]{16,}|\d{8,10}:AA[\w-]{30,}|eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]*)",
    re.ASCII,
)
_WITH_PREFIX = re.compile(
    r"://[^\s/:@]{0,100}:([^\s/]{1,200})@|\b(?:Bearer|Basic) ([\w.~+/=-]{16,})|hooks\.slack\.com/services/([\w/]{20,})"
    r"|-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----((?:[\w+/=\s>:,\\]|-(?!----)){1,20000})"
    r"|^[ \t>]{0,20}((?=[^\n]{0,76}[G-Z])(?=[^\n]{0,76}[g-z])[A-Za-z0-9+/]{64,76}={0,2})$",
    re.ASCII | re.MULTILINE,
)
_PASSWORD = r"pass(?:word|wd|phrase|code)|(?<![a-z])(?:pwd|pin(?: code)?)|(?<=_)pass|密码|密碼|口令"
_KEY = r"secret(?:[ _-]?(?:access[ _-]?)?key)?|token|(?:api|access|private|app|license)[ _-]?key|密钥|密鑰|秘钥|令牌"
_LABELLED = re.compile(
    rf"(?:(?P<password>{_PASSWORD})|{_KEY})(?![a-z])[\"'*`\]）) ]{{0,4}}"
    r"(?:(?P<sign>[:=：|]|=>)|(?: (?:for|of|to) [\w .-]{1,30}?)? ?"
    r"(?:\b(?:is now|is|was|(?:set|changed) to)\b|(?:改|设置?|重置)[为成]|[是为為]):?|)"
    r"[ \t*]{0,8}(?:(?P<quote>[\"'`“「])(?P<quoted>[^\n\"'`”」]{3,200})[\"'`”」]|(?P<bare>[!#-&(-+\--{}~]{4,}))",
    re.IGNORECASE,
)
_COLUMN_LABEL = re.compile(rf"(?:{_PASSWORD}|{_KEY})$", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"[$<{%(\[/~]|https?:|[x*._-]+$|(?:none|null|true|false|required|optional|string|unset|your\w*|see|stored|changed|reset)$"
    r"|os\.|process\.|[A-Z]+(?:_[A-Z]+)+$",
    re.I,
)
_NUMBER = re.compile(
    r"(?<![\w#.-])(?:\d{17}[\dXx]|\d{15,19}|\d{4}([ -])\d{4,6}\1\d{4,5}(?:\1\d{4})?(?:\1\d{3})?"
    r"|\d{3}-\d\d-\d{4})(?![\w-]|\.\d)",
    re.ASCII,
)
_CARD_PREFIX = re.compile(r"4\d{15}$|(?:5[1-5]|2[2-7]|35|6[05])\d{14}$|3[47]\d{13}$|62\d{14,17}$")
_CARD_WORD = re.compile(
    r"(?:card|卡号|卡號|银行卡|信用卡)(?: (?:number|no))?(?: is)?\W{0,4}[是为]?\W{0,2}$", re.IGNORECASE
)
_ID_WORD = re.compile(r"(?:身份证|身分證|ssn|social security|id (?:number|card|no))\D{0,12}$", re.IGNORECASE)
_ORDER_WORD = re.compile(r"(?:订单|单号|流水|编号|order|tracking|invoice)\D{0,8}$", re.IGNORECASE)
_TABLE_RULE = re.compile(r"\s*\|?[\s:]*-[\s:|-]*$")


def find_secrets(text: str) -> Iterator[Range]:
    yield from (
        match.span() for match in _TOKEN.finditer(text) if any(map(str.isdigit, match[0])) or "-" not in match[0][3:]
    )
    yield from (match.span(match.lastindex or 0) for match in _WITH_PREFIX.finditer(text))
    yield from _labelled_values(text)
    yield from (
        match.span()
        for match in _NUMBER.finditer(text)
        if _is_private_number(match[0], text[max(match.start() - 30, 0) : match.start()])
    )
    if "|" in text:
        yield from _table_columns(text)


def _labelled_values(text: str) -> Iterator[Range]:
    position = 0
    while match := _LABELLED.search(text, position):
        group = "quoted" if match["quoted"] else "bare"
        value = match[group] if match["quoted"] else match[group].rstrip(".;)]*")
        position = match.end()
        has_letters = any(map(str.isalpha, value))
        has_others = not value.replace("-", "").replace(" ", "").isalpha()
        if match["password"]:
            # A plain word is a password only after a sign and where no sentence goes on.
            ends_there = not re.match(r" +[a-z]", text[match.end() : match.end() + 3])
            is_secret = has_others or bool(match["quote"]) or (match["sign"] not in (None, "|") and ends_there)
        else:
            is_secret = (
                len(value) >= 8
                and has_letters
                and (any(map(str.isdigit, value)) or (len(value) >= 20 and bool(match["sign"])))
            )
        if is_secret and len(value) >= 4 and not _is_placeholder(value):
            yield match.start(group), match.start(group) + len(value)
        elif len(value) < 200:
            position = match.start(group)  # the value may be another label


def _is_placeholder(value: str) -> bool:
    match = _PLACEHOLDER.match(value)
    is_date = re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return bool(
        is_date or (match and (match[0].isupper() or "_" not in match[0] or match[0].lower().startswith("your")))
    )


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
    if _ID_WORD.search(before) or _CARD_WORD.search(before) or _is_chinese_id(digits):
        return True
    return bool(_CARD_PREFIX.match(digits)) and _passes_luhn(digits) and not _ORDER_WORD.search(before)


def _table_columns(text: str) -> Iterator[Range]:
    """The cells under a column headed "password" or the like. An excerpt may lack the rule under its header."""
    columns: list[int] | None = None
    offset = 0
    for line, following in pairwise([*text.split("\n"), ""]):
        cells = list(re.finditer(r"[^|]+", line.strip())) if "|" in line else []
        if not cells:
            columns = None if line.strip() else columns
        elif columns is None or ("|" in following and _TABLE_RULE.match(following)):
            columns = [place for place, cell in enumerate(cells) if _COLUMN_LABEL.search(cell[0].strip(" *")[:40])]
        elif not _TABLE_RULE.match(line):
            for cell in (cells[place] for place in columns if place < len(cells)):
                value = cell[0].strip(" `")
                if len(value) >= 6 and value.isascii() and " " not in value and not _is_placeholder(value):
                    start = offset + len(line) - len(line.lstrip()) + cell.start() + cell[0].index(value)
                    yield start, start + len(value)
        offset += len(line) + 1
