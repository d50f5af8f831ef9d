"""Which entries a note says no longer hold. In doubt an entry is in force, since a mark makes readers discard it."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import groupby
from typing import NamedTuple

from indexer.dates.patterns import CLOCK, ISO_DAY
from indexer.notes.corrected import MARK
from indexer.notes.entry import FACT_SEPARATOR, HEADING_SEPARATOR, SUPERSEDED_BY, Entry, nearest_heading
from indexer.notes.fields import values_of
from indexer.notes.frontmatter import FrontMatter, yaml_at_the_top
from indexer.notes.links import find_links
from indexer.notes.statements import BULLET, TAG
from indexer.notes.tasks import STRUCK

STRUCK_OUT = "struck out"
_SUPERSEDED = "superseded"
_LONGEST_NAME = 120
_LONGEST_STATUS = 400
_OPENING_ENTRIES = 4
"""A status among this many first entries of a section speaks for all of it."""

_STATUS = r"status|[状狀][态態]"
_SUCCESSOR_LABEL = r"(?:super[sc]eded|replaced|obsoleted)[-_ ]?by"
_REPLACED = r"super[sc]eded|已?被?(?:取代|替代|代替)"
_OUT_OF_USE = r"deprecated|obsoleted?|outdated|已?(?:[废廢][弃棄止除]|[弃棄]用|作[废廢]|[过過][时時])"
_FIELD = rf"(?i)[\W_]*+(?:({_STATUS})|super[sc]eded[-_ ]?by)[*_ ]*+[:：|]++(.*)"
_STATUS_HEADING = rf"(?i)[\W\d_]*+(?:{_STATUS})[\W_]*+"
_FORMERLY = rf"(?:{STRUCK}|accepted[-\d (]*[,;(→)]|已?(?:接受|采纳)[，；（])?"
_STATE = (
    rf"(?i)[^\w~]*+{_FORMERLY}[\W_]*+(?:"
    rf"(?:super[sc]eded|deprecated|obsoleted|replaced(?= by (?:\[|adr|rfc)))[*_]*+"
    r"(?: (?:on )?[-\d]{10})? (?:by|in favou?r of)\b(?P<by>.*)"
    rf"|(?:(?:{_OUT_OF_USE})[，, ]*+)?已?[被由](?P<zh>.+?)所?(?:取代|替代|代替)"
    rf"|(?:(?P<replaced>{_REPLACED})|(?P<word>{_OUT_OF_USE}))[*_]*+"
    r"(?:[\W_]*+$| ?[-–—.,;(，。；（]| (?:on|in|as of|since) | ?于| \d))"
)
_NOBODY = r"(?i)[\W_]*+(?:null|nil|none|false|no|n/?a|tbd|无|暂无)?[\W_]*+"
_END_OF_A_NAME = r"[,;(|，。；（]|(?<!\d)\. | [-–—] | (?:on|as of|since) |[:：] "
_AROUND_A_NAME = " \t*_`\"')）[]《》“”"
_A_DECISION = r"(?<![a-z])(?:adr|rfc|decision)(?![a-z])|[决決][策定议議]"
_AMONG_DECISIONS = r"(?i)(?<![a-z])(?:adrs?|rfcs?|decisions?|[决決]策\w*)/|(?<![a-z])adr[-_ ]?\d"
_OF_MANY_SUBJECTS = r"(?i)(?:^|/)(?:memory|[\d_-]{8,})\.\w+$"
"""The long-term memory, and a day's log."""
_ITEM = rf"[\s>]*+{BULLET}\s"
_OPENING = rf"\A(?:{_ITEM})?\s*+(?:\[[ -]\])?[\s*\[(]*+(?:{ISO_DAY}|{CLOCK}|[T ])*+"
_HINTS = (
    "~~ superseded superceded deprecated obsolete outdated replaced 取代 替代 代替 废 廢 弃用 棄用 过时 過時 过時 過时"
)


class _Status(NamedTuple):
    position: int
    headings: str
    """The headings of the section that the status applies to."""
    retired: str
    """The value for `Entry.retired`: empty if the status says that its subject is in force."""
    is_a_section: bool
    """Whether the status stands under a heading "Status", rather than after such a label."""
    is_first: bool
    """False for one that adds to the status before it, as "Superseded by: ADR 9" does."""


def may_retire(text: str) -> bool:
    lowered = text.encode(errors="replace").lower()  # `str.lower` takes twelve bytes of memory for each character
    return any(hint in lowered for hint in _HINTS.encode().split())


def is_struck_out(text: str) -> bool:
    """Whether all but a stamp, a tag or "outdated" is struck out. A ticked task is done, which still holds."""
    if "~~" not in text:
        return False
    rest, strokes = re.subn(STRUCK, "\0", MARK.sub("", text).replace("\n", " "))
    rest = re.sub(rf"(?i){_OPENING}|{TAG}|{_REPLACED}|{_OUT_OF_USE}", "", rest)
    return strokes > 0 and not re.search(r"[^\W_]|[`✓✔√✅]", rest)


def with_retirements(
    entries: list[Entry], text: str, path: str, front: FrontMatter, code: Container[int]
) -> list[Entry]:
    """The entries with `retired` set. `code` indexes those of code or front matter, where no line is a status."""
    if not may_retire(text):
        return entries
    retired = dict.fromkeys(range(len(entries)), _of_the_front_matter(front, text))
    for section, statuses in _by_section(entries, code).items():
        for record, own in _records(entries, section, statuses):
            status = max(own, key=lambda each: (each.retired.startswith(SUPERSEDED_BY), bool(each.retired)))
            for position in _subject(entries, record, status, path) if status.retired else ():
                if not retired[position].startswith(SUPERSEDED_BY):
                    retired[position] = status.retired
    return [entry._replace(retired=retired[at]) if retired[at] else entry for at, entry in enumerate(entries)]


def _of_the_front_matter(front: FrontMatter, text: str) -> str:
    for key in front.fields:
        if re.fullmatch(_SUCCESSOR_LABEL, key):  # unquoted, a wikilink is a list in a list
            for value in values_of(yaml_at_the_top([text]), key) or ():
                if not re.fullmatch(_NOBODY, value):
                    return _superseded_by(value)
    flags = (key for key in (_SUPERSEDED, "deprecated", "obsolete") if front.first(key).lower() in ("true", "yes"))
    return _state(front.first("status", "state", "状态", "狀態")) or next(flags, "")


def _state(value: str) -> str:
    found = re.match(_STATE, value[:_LONGEST_STATUS])
    if not found:
        return ""
    if found["word"]:
        return found["word"].lower()
    return _superseded_by(found["by"] or found["zh"] or "")


def _superseded_by(words: str) -> str:
    """The status that names a successor. The name is never cut or respelled, so that a secret in it is masked."""
    links = (link.note for link, _, _ in find_links(words))
    name = next(links, "") or re.split(_END_OF_A_NAME, words.lstrip(":： "))[0]
    name = name.lstrip(_AROUND_A_NAME).rstrip(_AROUND_A_NAME + ".")
    return SUPERSEDED_BY + name if 0 < len(name) <= _LONGEST_NAME and name.isprintable() else _SUPERSEDED


def _statuses(entry: Entry, position: int) -> Iterator[_Status]:
    lines = [line[:_LONGEST_STATUS] for line in MARK.sub("", entry.text).split("\n")]
    above, _, nearest = entry.headings.rpartition(HEADING_SEPARATOR)
    is_a_section = bool(re.fullmatch(_STATUS_HEADING, nearest))
    status = _Status(position, above if is_a_section else entry.headings, "", is_a_section, is_first=False)
    if is_a_section:
        yield status._replace(retired=next(filter(None, map(_state, lines)), ""), is_first=bool(entry.lead.strip()))
    for field in filter(None, map(re.compile(_FIELD).match, lines)):
        if field[1]:
            yield status._replace(retired=_state(field[2]), is_first=not is_a_section)
        elif not re.fullmatch(_NOBODY, field[2]):
            yield status._replace(retired=_superseded_by(field[2]))


def _by_section(entries: list[Entry], code: Container[int]) -> dict[range, list[_Status]]:
    sections: defaultdict[range, list[_Status]] = defaultdict(list)
    latest: dict[str, range] = {}
    for position, entry in enumerate(entries):
        for status in () if position in code or entry.retired else _statuses(entry, position):
            if position not in latest.get(status.headings, ()):
                latest[status.headings] = _section(entries, position, status.headings)
            sections[latest[status.headings]].append(status)
    return sections


def _section(entries: list[Entry], position: int, headings: str) -> range:
    """The entries around that one which stand under these headings, with their parent item if they have one."""

    def is_inside(other: int) -> bool:
        return not headings or (entries[other].headings + HEADING_SEPARATOR).startswith(headings + HEADING_SEPARATOR)

    start = position
    while start and is_inside(start - 1) and FACT_SEPARATOR not in entries[start].lead:
        start -= 1
    stop = position + 1
    while stop < len(entries) and is_inside(stop) and FACT_SEPARATOR not in entries[stop].lead:
        stop += 1
    has_a_parent = start > 0 and not entries[start].lead.strip() and bool(re.match(_ITEM, entries[start - 1].text))
    return range(start - has_a_parent, stop)


def _records(entries: list[Entry], section: range, statuses: list[_Status]) -> Iterator[tuple[range, list[_Status]]]:
    """Each record of a section, with its statuses. Blank lines separate records, or headings such as "ADR 3"."""
    if sum(each.is_first for each in statuses) < 2:
        yield section, statuses
        return
    opening = rf"(?im)^#.*(?:{_A_DECISION})\W{{0,2}}\d" if statuses[0].is_a_section else r"\n\s*\n"
    starts = [
        section.start,
        *(position for position in section[1:] if re.search(opening, entries[position].lead)),
        section.stop,
    ]
    for number, group in groupby(statuses, lambda each: bisect_right(starts, each.position)):
        own = list(group)
        if sum(each.is_first for each in own) < 2:
            yield range(starts[number - 1], starts[number]), own
        else:
            yield from ((range(each.position, each.position + 1), [each]) for each in own)


def _subject(entries: list[Entry], record: range, status: _Status, path: str) -> range:
    """The entries that a status retires: its whole record, only its own entry, or none."""
    text = entries[status.position].text
    itself = range(status.position, status.position + 1)
    is_an_item = bool(re.match(_ITEM, text))
    is_the_note = record.start <= entries[0].text.startswith("---") and record.stop == len(entries)
    if is_the_note and re.search(_OF_MANY_SUBJECTS, path):
        is_the_note = False
        record = record if HEADING_SEPARATOR in status.headings else itself
    is_a_decision = re.search(f"(?i){_A_DECISION}", nearest_heading(status.headings))
    is_formal = is_a_decision or status.is_a_section or (is_the_note and re.search(_AMONG_DECISIONS, path))
    if not (is_formal or (is_the_note and not is_an_item) or re.search(f"(?i){_REPLACED}", text)):
        return range(0)  # that an API is deprecated is a fact
    if "\n" in text and is_an_item and not status.is_a_section:
        return itself
    is_at_the_top = status.position < record.start + _OPENING_ENTRIES
    return record if is_formal or is_at_the_top or not ("\n" in text or is_the_note) else itself
