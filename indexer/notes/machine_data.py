"""Finding what no one reads: pasted images, other encoded data, and long lists of bare ids or measurements."""

import re
from collections.abc import Iterator

from indexer.support.ranges import Range, merged

_SHORTEST_LINE = 40
_SHORTEST_ENCODED = 200
"""Longer than a hash or an API key."""
_SHORTEST_LIST = 800
"""About 20 commit hashes or UUIDs."""
_SAMPLE_CHARS = 4000
_LEAST_CHANGES = 0.2
"""Changes between small letters, capitals and digits, per character.

Base64 has about 0.29 and hex 0.23, while paths and CamelCase have under 0.17.
"""
_LOOK_AROUND = 200

_BASE64 = r"[A-Za-z0-9+/\\_-]"
_WRAP = r'[\s>",]{1,24}+'
_ENCODED = rf"(?<!{_BASE64}){_BASE64}{{{_SHORTEST_LINE},}}+(?:{_WRAP}{_BASE64}{{{_SHORTEST_LINE},}}+)*+={{0,2}}"
_LAST_LINE = rf"{_WRAP}(?![A-Z]?[a-z]+\b(?![=+/]))[A-Za-z0-9+/]{{2,}}+(?:==?|(?=[)\"'\n]|\Z))"
_END_OF_A_PARAGRAPH = rf"{_BASE64}{{1,128}}+\n\n\s*"
_BASE64_URI = rf"data:[\w/+.;=-]*;base64,{_BASE64}*\s*\Z"
_ESCAPED_URI = rf"data:\w{{1,20}}/[\w+.;=-]{{1,80}},(?=[^%\s]{{0,400}}%)[\w%+/=.,:;'#!*~-]{{{_SHORTEST_ENCODED},}}+"
_SSH_KEY_TYPES = ("AAAAB3Nza", "AAAAE2Vj")

_HEX = r"(?:0x|[a-z]{1,8}[_:-])?[0-9a-fA-F]{7,}+(?:-[0-9a-fA-F]{4,12}+){0,4}+"
_ID = rf"(?:{_HEX}|(?=[a-zA-Z]*+\d)[a-zA-Z0-9]{{20,}}+)(?![\w-])"
_BETWEEN_IDS = r"""(?:\n *\d+[.)]|[\s,;|"'>*\[\]-]|`(?!``)){1,40}+"""
_IDS = rf"(?a)(?<![\w-]){_ID}(?:{_BETWEEN_IDS}{_ID})++"
_DECIMAL = r"-?\d\.\d{4,}+(?:e-?\d+)?"
_DECIMALS = rf"(?a)(?<![\w.-]){_DECIMAL}(?:,\s*+{_DECIMAL})++"

_ALPHANUMERIC = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"  # `string` is slow to import
_AS_KINDS = bytes.maketrans(_ALPHANUMERIC.encode(), b"a" * 26 + b"A" * 26 + b"0" * 10)
_AS_BASE64 = bytes.maketrans(f"{_ALPHANUMERIC}+/\\_-".encode(), b"a" * 67)
_AS_HEX = bytes.maketrans(b"0123456789abcdefABCDEF", b"a" * 22)


def may_hold_data(text: str) -> bool:
    return len(text) >= _SHORTEST_ENCODED or "data:" in text


def data_spans(text: str) -> list[Range]:
    """The ranges of data, in order and disjoint. A slice of the text that holds whole ranges gives the same ones."""
    if not may_hold_data(text):
        return []
    # Most texts are ruled out on their bytes, which is many times quicker than compiling and running the patterns.
    data = text.encode("ascii", "replace")
    as_base64 = data.translate(_AS_BASE64)
    found: list[Range] = []
    if b"a" * _SHORTEST_LINE in as_base64:
        found += _encoded(text)
    if "data:" in text:
        found += (uri.span() for uri in re.finditer(_ESCAPED_URI, text, re.ASCII))
    if len(text) - sum(end - start for start, end in found) >= _SHORTEST_LIST:
        if as_base64.count(b"a" * 20) >= 10 or data.translate(_AS_HEX).count(b"a" * 7) >= 20:
            found += _id_lists(text)
        if data.translate(_AS_KINDS).count(b"0.0000") >= 20:
            found += (run.span() for run in re.finditer(_DECIMALS, text) if len(run[0]) >= _SHORTEST_LIST)
    return merged(found)


def _encoded(text: str) -> Iterator[Range]:
    for run in re.finditer(_ENCODED, text):
        start = run.start()
        uri = re.compile(_BASE64_URI).search(text, max(start - _LOOK_AROUND, 0), start)
        if uri:
            yield uri.start(), _end_of_last_line(text, run)
            continue
        paragraph_end = re.match(_END_OF_A_PARAGRAPH, run[0])
        if paragraph_end and _follows_words(text, start):
            start += paragraph_end.end()
        if _is_encoded(text[start : min(start + _SAMPLE_CHARS, run.end())]):
            yield start, _end_of_last_line(text, run)


def _is_encoded(sample: str) -> bool:
    """Unlike words, encoded data keeps changing between small letters, capitals and digits."""
    if len(sample) < _SHORTEST_ENCODED or sample.startswith(_SSH_KEY_TYPES):
        return False
    if re.fullmatch(r'[0-9a-fA-F]{1,128}[\s>",][0-9a-fA-F\s>",]*', sample):  # hashes, which need a longer list
        return False
    kinds = sample.encode().translate(_AS_KINDS)
    changes = sum(map(kinds.count, (b"aA", b"a0", b"A0")))
    runs_of_zero_bytes = sample.count("AAAA")
    return changes + runs_of_zero_bytes >= _LEAST_CHANGES * len(kinds.translate(None, delete=b" \t\n"))


def _end_of_last_line(text: str, run: re.Match[str]) -> int:
    """Wrapped data may end in a line too short to be known by itself."""
    is_wrapped = len(run[0].split(maxsplit=1)) > 1
    if not is_wrapped or run[0].endswith("="):
        return run.end()
    last_line = re.compile(_LAST_LINE).match(text, run.end())
    return last_line.end() if last_line else run.end()


def _id_lists(text: str) -> Iterator[Range]:
    for run in re.finditer(_IDS, text):
        if len(run[0]) < _SHORTEST_LIST or not re.search("[a-zA-Z]", run[0]):
            continue
        start, end = _without_ids_of_sentences(text, *run.span())
        if end - start >= _SHORTEST_LIST:
            yield start, end


def _without_ids_of_sentences(text: str, start: int, end: int) -> Range:
    """One id with words on its line belongs to them, and not to the list below or above it."""
    words_after = text[end : end + _LOOK_AROUND].partition("\n")[0]
    ids = [each.span() for each in re.compile(rf"(?a)(?<![\w-]){_ID}").finditer(text, start, end)]
    if _follows_words(text, start) and "\n" in text[ids[0][1] : ids[1][0]]:
        start = ids[1][0]
    if any(map(str.isalpha, words_after)) and "\n" in text[ids[-2][1] : ids[-1][0]]:
        end = ids[-2][1]
    return start, end


def _follows_words(text: str, offset: int) -> bool:
    line = text[max(offset - _LOOK_AROUND, 0) : offset].rpartition("\n")[2]
    return any(map(str.isalpha, line))
