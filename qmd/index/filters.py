"""Turning a caller's filters into the engine's."""

from collections.abc import Sequence
from datetime import date, timedelta

from indexer.errors import QmdError
from indexer.notes.layers import LAYERS
from indexer.store.catalog import Filters
from qmd.index.opened import Index
from retrieval.timeexpr import Span, read_times

When = date | str | None


def read_span(when: date | str, today: date) -> Span:
    """A date in any form that a question may use, or an age such as `7d`."""
    if isinstance(when, date):
        day = date.fromordinal(when.toordinal())
        return Span(day, day)
    text = when.strip()
    if text[:-1].isdecimal() and len(text) <= 5 and text[-1] in "dw":
        day = today - timedelta(int(text[:-1]) * (7 if text[-1] == "w" else 1))
        return Span(day, day)
    reading = read_times("in " + (text[:10] if text[10:11] == "T" and text[:4].isdecimal() else text[:200]), today)
    if not reading.spans or reading.rest.lower().split() not in ([], ["in"], ["in", "the"]):
        raise QmdError(f"'{text[:80]}' is not a date; use 2026-03-05, 7d, yesterday, 'last week' or 上周三")
    return reading.spans[0]


def _listed(values: Sequence[str]) -> list[str]:
    return [
        part.strip()
        for value in ([values] if isinstance(values, str) else values)
        for part in value.split(",")
        if part.strip()
    ]


def make_filters(
    index: Index,
    collections: Sequence[str] = (),
    layers: Sequence[str] = (),
    tags: Sequence[str] = (),
    since: When = None,
    until: When = None,
) -> Filters:
    today = index.environment.now().date()
    for layer in set(_listed(layers)) - set(LAYERS):
        raise QmdError(f"unknown layer '{layer}'; choose from {', '.join(LAYERS)}")
    first, last = read_span(since, today).first if since else None, read_span(until, today).last if until else None
    if first and last and first > last:
        raise QmdError(f"since ({first}) is after until ({last}); swap them")
    wanted: tuple[str, ...] = ()
    if tags:
        from indexer.notes.tags import normalise_tag

        wanted = tuple(normalise_tag(tag.encode(errors="replace").decode()) for tag in _listed(tags))
    # No collection can be named "/", so an empty scope matches nothing rather than everything.
    return Filters(index.scope(collections) or ("/",), tuple(_listed(layers)), wanted, first, last)


def check_count(name: str, value: int | None, minimum: int = 1) -> None:
    if value is not None and not minimum <= value < 2**31:
        raise QmdError(f"{name} must be a whole number of at least {minimum}, not {value}")
