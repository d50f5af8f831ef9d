"""Decoding files as people save them. chardet names the encoding of one that has no BOM and is not UTF-8."""

import re
from typing import NamedTuple

from indexer.errors import QmdError

_WITH_A_BOM = ("utf-8", "utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be")  # UTF-32's mark begins with UTF-16's
_SUPPORTED = ("utf-", "gb18030", "cp950", "cp1252")
_UNSUPPORTED_WEIGHT = 0.2
_LEAST_CONFIDENCE = 0.002
_CLOSE_SECOND = 0.7
_LIKELY_UTF8 = 2
_SURELY_UTF8 = 8
"""Valid characters beyond ASCII, for each damaged one."""
_ASCII_STRETCH = rb"(?:[\t-~]{2}){6,}+"  # in pairs, so that UTF-16 stays in step


class Decoded(NamedTuple):
    text: str
    encoding: str
    bom: bytes = b""
    doubt: str | None = None
    """Why the text may be wrong, where the bytes are damaged or ambiguous."""

    @property
    def is_binary(self) -> bool:
        return self.text.count("\0") > len(self.text) // 3

    @property
    def is_guess(self) -> bool:
        """Whether the encoding itself is in doubt, rather than a few damaged bytes."""
        if not self.doubt or self.bom:
            return False
        return self.encoding != "utf-8" or _valid_per_damaged(self.text) < _SURELY_UTF8


def _valid_per_damaged(text: str) -> float:
    damaged = text.count("\ufffd")
    valid = len(text) - len(text.encode("ascii", "ignore")) - damaged
    return valid / max(damaged, 1)


def decode(data: bytes) -> Decoded:
    """The text, with `\\n` for every line end."""
    decoded = decode_verbatim(data)
    text = decoded.text.replace("\r\n", "\n").replace("\r", "\n").lstrip("\ufeff")
    if "\0" not in text:
        return decoded._replace(text=text)
    if decoded.is_binary:
        raise QmdError("it is binary data, not text")
    return decoded._replace(text=text.replace("\0", "\ufffd"), doubt="it holds NUL bytes, which were replaced")


def decode_verbatim(data: bytes) -> Decoded:
    """Like `decode`, but line ends stay as they are, for writers that must keep them."""
    for encoding in _WITH_A_BOM:
        bom = "\ufeff".encode(encoding)
        if data.startswith(bom):
            return _decode_as(data[len(bom) :], encoding)._replace(bom=bom)
    as_utf8 = _decode_as(data, "utf-8")
    # chardet rules UTF-8 out for one bad byte, which would garble all the rest.
    if b"\0" not in data and (not as_utf8.doubt or _valid_per_damaged(as_utf8.text) >= _LIKELY_UTF8):
        return as_utf8
    best, *rivals = (_decode_as(data, encoding) for encoding in _likeliest_encodings(data))
    if not best.encoding.startswith(_SUPPORTED) or any(rival.text != best.text for rival in rivals):
        return best._replace(doubt=f"its encoding is ambiguous and was read as {best.encoding}; save it as UTF-8")
    return best


def _likeliest_encodings(data: bytes) -> list[str]:
    """chardet's best guess, and any close behind it. A few words fit many encodings, so supported ones weigh more."""
    import chardet  # slower to import than a search may be

    # chardet takes a long stretch of ASCII for evidence of a Western encoding, so it sees only the ends.
    sample = re.sub(_ASCII_STRETCH, lambda stretch: stretch[0][:6] + stretch[0][-6:], data)
    guesses = chardet.detect_all(
        sample.replace(b"\x1b", b" "),  # and a terminal's colours for binary data
        ignore_threshold=True,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        prefer_superset=True,
        compat_names=False,
        no_match_encoding=None,
    )
    scores = {"utf-8": _LEAST_CONFIDENCE}  # what nothing fits is taken for damaged UTF-8
    for guess in guesses:
        name = (guess["encoding"] or "").replace("big5hkscs", "cp950")  # Big5 as Windows writes it
        score = guess["confidence"] * (1 if name.startswith(_SUPPORTED) else _UNSUPPORTED_WEIGHT)
        if name and score > _LEAST_CONFIDENCE:
            scores[name] = score
    ranked = sorted(scores, key=lambda name: -scores[name])
    return [name for name in ranked if scores[name] >= _CLOSE_SECOND * scores[ranked[0]]]


def _decode_as(data: bytes, encoding: str) -> Decoded:
    try:
        return Decoded(data.decode(encoding), encoding)
    except UnicodeDecodeError as error:
        doubt = f"it is not valid {encoding.upper()} at byte {error.start}; the bad bytes were replaced"
        return Decoded(data.decode(encoding, "replace"), encoding, doubt=doubt)
