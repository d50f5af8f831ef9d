"""A reply as the text that an agent reads. docs/commands.md describes the form."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import date
from itertools import takewhile
from typing import NamedTuple

from indexer.notes.entry import CUT, HEADING_SEPARATOR
from indexer.text.token_cost import CITATION_TOKENS, count_tokens
from retrieval.rank.confidence import Level
from retrieval.reply.quoting import quoted, retired_mark, without_frame_tags

NO_ANSWER = "Nothing in memory answers this."
NO_DATED_ANSWER = "Nothing of those days answers this, and undated matches were left out."


class Quote(NamedTuple):
    """What is printed of one passage."""

    path: str
    start_line: int
    end_line: int
    day: date | None
    headings: tuple[str, ...]
    header: str
    snippet: str
    more: tuple[int, int] | None = None
    """The first and last line of its unit, if the passage is only a part of that."""
    repeats: int = 0
    retired: str = ""
    times: tuple[str | None, ...] = ()
    """The distinct times of day of its entries, in their order."""
    is_spoken: bool = False

    @property
    def citation(self) -> str:
        return cite(self.path, self.start_line, self.end_line)


Show = Callable[[Quote, Quote | None], str]
"""Prints a quote, given the one before it."""


CITED_LINES = r"#L(\d{1,9})(?:-L?(\d{1,9}))?"
"""The pattern of what `cite` puts after a path."""


def cite(path: str, start_line: int, end_line: int) -> str:
    if end_line > start_line:
        return f"{path}#L{start_line}-L{end_line}"
    return f"{path}#L{start_line}"


def _untold_time(quote: Quote) -> str:
    time = quote.times[0] if quote.day and quote.times else None
    if not time:
        return ""
    hour, minute = map(int, time.split(":"))
    on_a_clock = rf"0?{hour % 12 or 12}:{minute:02}"
    spellings = rf"(?<![\d:])(?:0?{hour}:{minute:02}|{on_a_clock}(?::\d\d)? ?[AaPp][Mm])|[下晚][午上] ?{on_a_clock}"
    return "" if re.search(spellings, "\n".join([*quote.headings, quote.snippet])) else time


def label(quote: Quote, previous: Quote | None = None) -> str:
    """What follows the citation on its line. `CUT` stands for the headings of the passage before."""
    is_told = any(str(quote.day) in part for part in (quote.path, *quote.headings))
    moment = " ".join(filter(None, [str(quote.day) if quote.day and not is_told else "", _untold_time(quote)]))
    headings = list(quote.headings)
    if previous and previous.path == quote.path:
        shared = sum(takewhile(bool, map(str.__eq__, previous.headings, quote.headings)))
        if shared and (shared < len(headings) or quote.headings == previous.headings):
            headings[:shared] = [CUT]
    return " ".join(filter(None, [moment and f"({moment})", HEADING_SEPARATOR.join(headings)]))


def cut_mark(path: str, lines: tuple[int, int]) -> str:
    return f"(cut; the whole is {cite(path, *lines)})"


def footnotes(quote: Quote) -> list[str]:
    notes = []
    if quote.repeats:
        notes.append(f"(the latest of {quote.repeats} like it)")
    if quote.more:
        notes.append(cut_mark(quote.path, quote.more))
    return notes


def printed(quote: Quote, previous: Quote | None = None) -> str:
    first_line = without_frame_tags(f"{quote.citation} {label(quote, previous)}".rstrip())
    lines = [first_line, retired_mark(quote.retired), quoted(quote.header), quoted(quote.snippet), *footnotes(quote)]
    return "\n".join(filter(None, lines))


def cost(quote: Quote) -> int:
    """Returns the most that a quote adds to a reply. A program that counts `CITATION_TOKENS` for each fits too."""
    as_data = count_tokens(quote.snippet) + count_tokens(quote.header) + CITATION_TOKENS
    return max(count_tokens(f"{printed(quote)}\n\n"), as_data)


def by_file(quotes: Sequence[Quote]) -> list[Quote]:
    """Each file, and each section within it, stands where its first passage stood. A transcript keeps its order.

    Retired passages count as a file of their own, so that none moves ahead of the value in force.
    """
    files: dict[tuple[str, bool], dict[tuple[str, ...], list[Quote]]] = {}
    for quote in quotes:
        files.setdefault((quote.path, bool(quote.retired)), {}).setdefault(quote.headings, []).append(quote)
    ordered = []
    for sections in files.values():
        of_the_file = [quote for section in sections.values() for quote in section]
        if of_the_file[0].is_spoken:
            of_the_file.sort(key=lambda quote: quote.start_line)
        ordered += of_the_file
    return ordered


def verdict(level: Level, unknown_terms: Sequence[str]) -> str:
    if unknown_terms:
        return f"Confidence: {level}. No note has: {', '.join(unknown_terms)}"
    return f"Confidence: {level}"


def warning_lines(warnings: Sequence[str]) -> str:
    return "".join(f"\nWarning: {without_frame_tags(warning)}" for warning in warnings)


def as_text(quotes: Sequence[Quote], last_line: str = "", show: Show = printed, if_empty: str = NO_ANSWER) -> str:
    """Prints the quotes in order, with a blank line between files. Times are shown only where a day has several."""
    moments = {(quote.day, time) for quote in quotes for time in quote.times if time}
    times_of = Counter(day for day, _ in moments)
    lines = []
    previous = None
    for quote in quotes:
        if previous and previous.path != quote.path:
            lines.append("")
        lines.append(show(quote if times_of[quote.day] > 1 else quote._replace(times=()), previous))
        previous = quote
    if not quotes:
        return f"{if_empty} {last_line}".rstrip()
    if last_line:
        lines += ["", last_line]
    return "\n".join(lines)
