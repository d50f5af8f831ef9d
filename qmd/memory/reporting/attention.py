"""The lines that the page quotes for the reader to act on: open items, and the review's findings."""

from datetime import date
from itertools import islice
from typing import NamedTuple

from indexer.notes.statements import without_marker
from qmd.memory.open_items import open_items
from qmd.memory.reporting.quoting import Quoter
from qmd.memory.reviewing.findings import Side, findings
from qmd.memory.workspace import Workspace

_MOST_FINDINGS = 20


class Quote(NamedTuple):
    text: str
    place: str
    remarks: list[str]
    """The day and the heading, unless `place` shows them."""


class QuotedFinding(NamedTuple):
    kind: str
    quotes: list[Quote]


def _quote(quoter: Quoter, text: str, path: str, line: int, day: date | None, heading: str) -> Quote:
    place = f"{quoter.path(path)}:{line}"
    remarks = [quoter.text(heading)]
    if day and str(day) not in heading:
        remarks.insert(0, str(day))
    return Quote(quoter.text(text), place, [remark for remark in remarks if remark not in place])


def to_do(workspace: Workspace, quoter: Quoter) -> list[Quote]:
    items = open_items(workspace)
    return [_quote(quoter, item.text, item.path, item.line, item.day, "".join(item.headings[-1:])) for item in items]


def to_review(workspace: Workspace, quoter: Quoter) -> tuple[list[QuotedFinding], bool]:
    """The review's first findings, and whether there are more."""

    def quote(side: Side) -> Quote:
        return _quote(quoter, without_marker(side.text), side.path, side.line, side.day, side.heading)

    found = findings(workspace, lambda ranked: list(islice(ranked, _MOST_FINDINGS + 1)))
    quoted = [QuotedFinding(kind, [quote(side) for side in sides if side]) for kind, *sides in found[:_MOST_FINDINGS]]
    return quoted, len(found) > len(quoted)
