"""The one test of "the same statement": two texts say the same if their keys are equal.

A key leaves out only how a statement was typed. Every word counts, since a false match hides a line or closes a task:
"before dinner" is not "after dinner", and "to #ops" is not "to #oncall".
"""

import re
import unicodedata
from functools import lru_cache

from indexer.dates.patterns import CLOCK, ISO_DAY, LEADING_STAMP
from indexer.notes.entry import Entry, embedded_text
from indexer.notes.omissions import shown_text
from indexer.text import stopwords
from indexer.text.analysis import is_cjk, units, word_terms

BULLET = r"(?:[-*+]|\d{1,9}[.)])"
BOX = r"[\[［][ \u3000xX✓✔√/><?!~*-]?[\]］](?!\()"
MARKER = rf"[ \t>]*(?:{BULLET}[ \t]+(?:(?P<box>{BOX})[ \t]+)?)?(?:#{{1,6}}[ \t]+)?"
"""What opens a line before its words: indentation, quote marks, a bullet, a checkbox, the marks of a heading."""
STAMP = rf"(?:\[{ISO_DAY}(?:[^\]]{{0,10}}| {CLOCK} \| [^\]]{{1,80}})\]|\[{CLOCK}\]|(?=\d\d){CLOCK}) +"
"""A stamp as the verbs write it. Any other text in brackets is a part of the statement."""
TAG = r"(?<!\S)#[^\W\d][\w/-]*"

_IGNORED = r"[\s*_`\\\u200b-\u200d\ufe0f\ufeff]+"
_PLAIN_PUNCTUATION = str.maketrans("‘’“”「」。–—−‹", '\'\'"""".---<')
_MARKUP = r"(?m)^[ \t>]+|~~|==|[\[\]［］]"
_SELF_CONTAINED_TERMS = 4


def folded(text: str) -> str:
    """The text without what copying changes: case, spacing, width, emphasis and the style of quotes.

    Each character folds alone, so a match can be traced back to its offset. Histories store digests of this form.
    """
    return re.sub(_IGNORED, "", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_PUNCTUATION)


def without_marker(line: str) -> str:
    return re.sub(MARKER, "", line, count=1)


def without_marker_and_stamps(line: str) -> str:
    return re.sub(rf"{MARKER}(?:{STAMP})*", "", line, count=1)


def words_key(words: str) -> str:
    """The key of bare words, such as a task's or a table cell's. A time that opens them is one of the words."""
    return folded(re.sub(_MARKUP, "", words)).rstrip(".,;!")


def statement_key(text: str) -> str:
    """The key of lines of a note, without their markers and stamps. A checkbox stays: an open task is no done one."""
    marker = re.match(MARKER, text)
    box = marker and marker["box"]
    return folded(box or "") + words_key("\n".join(map(without_marker_and_stamps, text.split("\n"))))


@lru_cache(maxsize=2048)
def entry_key(entry: Entry) -> str:
    """The key of an entry. That of a short one, such as "done", includes the headings that give it its meaning."""
    key = statement_key(shown_text(entry.text, ""))
    if key and len(content_terms(entry.text)) < _SELF_CONTAINED_TERMS:
        return f"{words_key(embedded_text(entry._replace(text='')))} {key}"
    return key


def content_terms(text: str) -> list[str]:
    """A text's stems and Chinese characters in order, without its stamp and stopwords: what it is about."""
    terms: list[str] = []
    for unit in units(re.sub(rf"^[\s*+-]*(?:{LEADING_STAMP}|\d+\.\s)?", "", shown_text(text, ""))):
        if is_cjk(unit):
            terms += unit.replace("的", "").replace("了", "")
        elif unit.lower() not in stopwords.ENGLISH:
            terms += word_terms(unit)[0]
    return terms
