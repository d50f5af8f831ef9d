"""Bytes as people save them, to text with `\\n` line ends."""

import codecs
import re
from collections.abc import Callable
from typing import NamedTuple

from indexer.errors import QmdError
from indexer.text.analysis import fold

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_SAMPLE_CHARS = 20_000
_CJK_PUNCTUATION = frozenset("，。、；：？！“”‘’（）《》〈〉【】「」『』…—～·％　")
_WESTERN = frozenset("àáâãäåæçèéêëìíîïñòóôõöøùúûüœßÀÁÂÄÅÆÇÈÉÊÍÑÓÖØÚÜ‘’“”–—…•€£¥©®™°±×÷§«»¿¡½¼¾²³µºª·\xa0")


class Decoded(NamedTuple):
    text: str
    encoding: str
    bom: bytes = b""
    doubt: str | None = None
    """Why the text may be wrong, where the bytes are damaged or ambiguous."""


def unify_newlines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def decode(data: bytes) -> Decoded:
    decoded = decode_verbatim(data)
    text = unify_newlines(decoded.text).lstrip("\ufeff")
    if "\0" not in text:
        return decoded._replace(text=text)
    if text.count("\0") > len(text) // 3:
        raise QmdError("it is binary data, not text")
    return decoded._replace(text=text.replace("\0", "\ufffd"), doubt="it holds NUL bytes, which were replaced")


def decode_verbatim(data: bytes) -> Decoded:
    """Like `decode`, but line ends stay as they are, for writers that must keep them."""
    for bom, encoding in _BOMS:
        if data.startswith(bom):
            return _decode_as(data[len(bom) :], encoding, bom)
    wide = _utf16_without_bom(data)
    if wide:
        return _decode_as(data, wide)
    as_utf8 = _decode_as(data, "utf-8")
    if as_utf8.doubt is None or _is_damaged_utf8(as_utf8.text):
        return as_utf8
    return _decode_legacy(data) or as_utf8


def _decode_as(data: bytes, encoding: str, bom: bytes = b"") -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding, bom)
    except UnicodeDecodeError as error:
        doubt = f"it is not valid {encoding.upper()} at byte {error.start}; the bad bytes were replaced"
        return Decoded(data.decode(encoding, "replace"), encoding, bom, doubt)


def _utf16_without_bom(data: bytes) -> str | None:
    head = data[:4096]
    even = head[::2].count(0)
    odd = head[1::2].count(0)
    if len(data) % 2 or max(even, odd) < max(2, len(head) // 100) or min(even, odd) * 2 > max(even, odd):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _is_damaged_utf8(text: str) -> bool:
    """Legacy encodings seldom form valid UTF-8 sequences by chance."""
    bad = text.count("\ufffd")
    good = len(text) - len(text.encode("ascii", "ignore")) - bad
    return good >= 2 * bad


def _share(text: str, is_usual: Callable[[str], bool]) -> float:
    chars = [char for char in text if not char.isascii()]
    return sum(map(is_usual, chars)) / max(len(chars), 1)


def _is_everyday_simplified(char: str) -> bool:
    """Whether it is among the 3,755 characters of GB 2312's first level."""
    return b"\xb0" <= char.encode("gb2312", "ignore") < b"\xd8"


def _chinese_fit(text: str) -> float:
    return _share(text, lambda char: char in _CJK_PUNCTUATION or char > "\uffff" or _is_everyday_simplified(fold(char)))


def _western_fit(text: str) -> float:
    # Western letters come one or two at a time; a longer run is a double-byte text misread.
    crowded = re.sub(r"[^\x00-\x7f]{4,}", lambda run: "\ufffd" * len(run[0]), text)
    return _share(crowded, _WESTERN.__contains__)


def _korean_fit(text: str) -> float:
    return _share(text, lambda char: "\uac00" <= char <= "\ud7a3") if re.search("[가-힣] [가-힣]", text) else 0.0


_LEGACY = {"gb18030": _chinese_fit, "cp950": _chinese_fit, "cp1252": _western_fit, "euc_kr": _korean_fit}


def _decode_legacy(data: bytes) -> Decoded | None:
    """Pick the encoding under which the text is made of everyday characters.

    General detectors need more text than a short note holds.
    """
    readings = []
    for encoding, fit in _LEGACY.items():
        try:
            text = data.decode(encoding)
        except UnicodeDecodeError:
            continue
        start = next((match.start() for match in re.finditer(r"[^\x00-\x7f]", text)), 0)
        readings.append((fit(text[start : start + _SAMPLE_CHARS]), Decoded(text, encoding)))
    readings.sort(key=lambda reading: -reading[0])
    if not readings or readings[0][0] < 0.5:
        return None
    best_fit, best = readings[0]
    if best_fit < 0.8 or (len(readings) > 1 and best_fit - readings[1][0] < 0.1):
        return best._replace(doubt=f"its encoding is ambiguous and was read as {best.encoding}; save it as UTF-8")
    return best
