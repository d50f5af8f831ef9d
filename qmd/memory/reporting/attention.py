"""What asks for the reader's attention: open items, and the review's findings."""

import re
from datetime import date
from itertools import islice
from typing import NamedTuple

from qmd.memory.open_items import open_items
from qmd.memory.reporting.quoting import Quoter
from qmd.memory.reviewing.findings import findings
from qmd.memory.workspace import Workspace

_MOST_FINDINGS = 20
_LIST_MARKER = r"^\s*[-*+] +"


class Quote(NamedTuple):
    text: str
    place: str
    remarks: list[str]
    """Its day and its heading, unless the place says as much."""


class Doubt(NamedTuple):
    kind: str
    quotes: list[Quote]


def _quote(quoter: Quoter, text: str, path: str, line: int, day: date | None, heading: str) -> Quote:
    place = f"{quoter.path(path)}:{line}"
    remarks = [quoter.text(heading)]
    if day and str(day) not in heading:
        remarks.insert(0, str(day))
    words = quoter.text(re.sub(_LIST_MARKER, "", text))
    return Quote(words, place, [remark for remark in remarks if remark not in place])


def to_do(workspace: Workspace, quoter: Quoter) -> list[Quote]:
    quotes = []
    for item in open_items(workspace):
        nearest_heading = "".join(item.headings[-1:])
        quotes.append(_quote(quoter, item.text, item.path, item.line, item.day, nearest_heading))
    return quotes


def to_review(workspace: Workspace, quoter: Quoter) -> tuple[list[Doubt], bool]:
    """The likeliest findings, and whether there are more."""
    found = findings(workspace, lambda ranked: list(islice(ranked, _MOST_FINDINGS + 1)))
    doubts = []
    for finding in found[:_MOST_FINDINGS]:
        sides = filter(None, (finding.fact, finding.other))
        quotes = [_quote(quoter, side.text, side.path, side.line, side.day, side.heading) for side in sides]
        doubts.append(Doubt(finding.kind, quotes))
    return doubts, len(found) > len(doubts)
