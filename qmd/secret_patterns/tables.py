"""The cells under a column headed "password" or the like, in Markdown tables and in pasted CSV or TSV."""

import re
from collections.abc import Iterator

from indexer.notes.corrected import MARK
from indexer.support.ranges import Range
from qmd.secret_patterns.candidates import Binding, secret_at
from qmd.secret_patterns.label_words import Kind, Label, find_labels

_DELIMITERS = "|\t,"
_RULE = re.compile(r"[\s>|:+]*+-[\s|:+-]*+")
_CELLS = {
    "|": re.compile(r"(?:\\.|[^|])*+"),
    "\t": re.compile(r"[^\t]*+"),
    ",": re.compile(r'(?:"[^"]*+")*+[^,]*+'),
}
_BEFORE_THE_CELLS = re.compile(rf"[ >]*+\|?(?:\s*+{MARK.pattern})?")
_AFTER_A_COLUMNS_LABEL = re.compile(r"(?i)[\W_]*+(?:$|value|值)|[\s*]*+[(（/]")
_LONGEST_HEADER = 10_000
_LONGEST_COLUMN_NAME = 60
_MARKUP = " \t\u3000*_"


def _line_at(text: str, start: int) -> str:
    end = text.find("\n", start)
    return text[start:end] if end >= 0 else text[start:]


def _is_rule(line: str) -> bool:
    return ("|" in line or "+" in line) and _RULE.fullmatch(line) is not None


def _continues(above: str, line: str, delimiter: str) -> bool:
    """True if the line goes on with the table. Rows are often added to a Markdown table after a blank line."""
    if delimiter != "|":
        return delimiter in above and delimiter in line
    if not above.strip():
        return not line.strip() or line.lstrip().startswith("|")
    return all("|" in each or not each.strip() or _is_rule(each) for each in (above, line))


def _cells(line: str, delimiter: str) -> Iterator[tuple[int, str]]:
    """The offset and text of each cell."""

    opening = _BEFORE_THE_CELLS.match(line)
    position = opening.end() if opening else 0
    while position < len(line):
        cell = _CELLS[delimiter].match(line, position)
        content = cell[0] if cell else ""
        yield position, content
        position += len(content) + 1


def _secret_columns(header: str, delimiter: str) -> dict[int, Kind]:
    columns: dict[int, Kind] = {}
    if len(header) > _LONGEST_HEADER:
        return columns
    for place, (_, cell) in enumerate(_cells(header, delimiter)):
        name = cell.strip()
        if len(name) > _LONGEST_COLUMN_NAME:
            continue
        for label in find_labels(name):
            if label.kind != "login" and _AFTER_A_COLUMNS_LABEL.match(name, label.end):
                columns[place] = label.kind
    return columns


def _line_before(text: str, start: int) -> tuple[int, str]:
    """The offset and text of the line before `start`."""
    offset = text.rfind("\n", 0, start - 1) + 1
    return offset, text[offset : start - 1]


def _has_a_rule(text: str, start: int, line: str) -> bool:
    """True if a header's rule follows the line. A rule of `+` and `-` alone is drawn under the last row too."""
    following = _line_at(text, start + len(line) + 1)
    return "|" in line and "|" in following and _is_rule(following) and not _is_rule(line)


def _columns_opened_by(text: str, start: int, line: str, delimiter: str) -> dict[int, Kind]:
    """The secret columns, if the line is a header: it has a rule under it, or is the first line of its table."""
    if _has_a_rule(text, start, line):
        return _secret_columns(line, delimiter)
    is_prose = delimiter == "," and ", " in line
    if is_prose or delimiter not in line or (start and delimiter in _line_before(text, start)[1]):
        return {}
    columns = _secret_columns(line, delimiter)
    if delimiter == "|" and not _is_rule(_line_at(text, start + len(line) + 1)):
        columns.pop(0, None)  # there it names its row
    return columns


def column_values(text: str, labels: list[Label]) -> Iterator[Range]:
    line_end = 0
    read_up_to = dict.fromkeys(_DELIMITERS, 0)
    for label in labels:
        if label.start < line_end:
            continue
        start = text.rfind("\n", 0, label.start) + 1
        line = _line_at(text, start)
        line_end = start + len(line)
        for delimiter in _DELIMITERS:
            if start < read_up_to[delimiter]:
                continue
            columns = _columns_opened_by(text, start, line, delimiter)
            if not columns:
                continue
            for row_start, row in _rows(text, line_end + 1, line, delimiter):
                yield from _secrets_in_row(row_start, row, delimiter, columns)
                read_up_to[delimiter] = row_start + 1


def _rows(text: str, start: int, above: str, delimiter: str) -> Iterator[tuple[int, str]]:
    """The offset and text of each row, up to the end of the table or the header of the next."""
    while start < len(text):
        line = _line_at(text, start)
        if not _continues(above, line, delimiter) or _has_a_rule(text, start, line):
            return
        yield start, line
        start += len(line) + 1
        above = line


def _secrets_in_row(start: int, row: str, delimiter: str, columns: dict[int, Kind]) -> Iterator[Range]:
    for place, (offset, cell) in enumerate(_cells(row, delimiter)):
        if place not in columns:
            continue
        secret = secret_at(cell, len(cell) - len(cell.lstrip(_MARKUP)), columns[place], Binding.ASSIGNED)
        if secret:
            yield start + offset + secret[0], start + offset + secret[1]
