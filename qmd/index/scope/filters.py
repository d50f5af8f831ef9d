"""Turning a caller's filters into the engine's."""

from collections.abc import Iterable, Sequence
from datetime import date, timedelta

from indexer.dates.questions import read_times
from indexer.dates.spans import Span
from indexer.errors import QmdError
from indexer.notes.layers import LAYERS
from indexer.store.catalog import Catalog, Filters
from indexer.support.strings import encodable
from qmd.index.opened import Index
from qmd.search_options import FilterOptions, When

_DAYS_IN = {"d": 1, "w": 7}
_MOST_AGE_DIGITS = 4
_MOST_DATE_CHARS = 200
_LARGEST_COUNT = 2**31 - 1
_NO_COLLECTION = ("",)
"""No collection can have this name, so an empty scope matches nothing rather than everything."""


def make_filters(index: Index, options: FilterOptions | None = None) -> Filters:
    """The filters that need no catalog. `within_notes` adds those on paths and front matter."""
    options = options or {}
    layers = _layers(options.get("layers", ()))
    since, until = _days(options.get("since"), options.get("until"), index.environment.now().date())
    return Filters(
        collections=_collections(index, options) or _NO_COLLECTION,
        layers=layers,
        tags=_tags(options.get("tags", ())),
        since=since,
        until=until,
    )


def within_notes(index: Index, catalog: Catalog, filters: Filters, options: FilterOptions) -> Filters:
    if options.get("paths"):
        from qmd.index.scope import path_scope

        filters = path_scope.narrowed(index, catalog, filters, options["paths"])
    if options.get("where"):
        from qmd.index.scope import field_scope

        filters = restricted_to(filters, field_scope.notes_where(index, catalog, filters, options["where"]))
    return filters


def restricted_to(filters: Filters, ids: Iterable[int]) -> Filters:
    """No document has the id 0, so an empty list matches nothing rather than everything."""
    return filters._replace(documents=tuple(sorted(ids)) or (0,))


def _collections(index: Index, options: FilterOptions) -> tuple[str, ...]:
    """A URI among the paths reaches a collection that searches leave out by default."""
    scope = index.scope(options.get("collections", ()))
    if options.get("collections") or not options.get("paths"):
        return scope
    from qmd.index.scope.path_scope import collections_named

    return tuple(dict.fromkeys([*scope, *collections_named(index, options["paths"])]))


def _listed(values: Sequence[str]) -> list[str]:
    """Splits values that may each be a comma list."""
    joined = values if isinstance(values, str) else ",".join(values)
    return [part.strip() for part in joined.split(",") if part.strip()]


def _layers(values: Sequence[str]) -> tuple[str, ...]:
    layers = _listed(values)
    for layer in layers:
        if layer not in LAYERS:
            raise QmdError(f"unknown layer '{layer}'; choose from {', '.join(LAYERS)}")
    return tuple(layers)


def _tags(values: Sequence[str]) -> tuple[str, ...]:
    if not values:
        return ()
    from indexer.notes.tags import normalise_tag

    return tuple(normalise_tag(encodable(tag)) for tag in _listed(values))


def _days(since: When, until: When, today: date) -> tuple[date | None, date | None]:
    first = read_span(since, today).first if since else None
    last = read_span(until, today).last if until else None
    if first and last and first > last:
        raise QmdError(f"since ({first}) is after until ({last}); swap them")
    return first, last


def read_span(when: date | str, today: date) -> Span:
    """A date in any form that a question may use, or an age such as `7d`."""
    if isinstance(when, date):
        day = date(when.year, when.month, when.day)  # it may be a datetime
        return Span(day, day)
    text = when.strip()
    count = text[:-1]
    unit = text[-1:]
    if count.isdecimal() and len(count) <= _MOST_AGE_DIGITS and unit in _DAYS_IN:
        day = today - timedelta(int(count) * _DAYS_IN[unit])
        return Span(day, day)
    # Some dates, such as a bare year, are dates only after a preposition.
    reading = read_times(f"in {_without_time(text)[:_MOST_DATE_CHARS]}", today)
    if not reading.spans or reading.rest.lower().split() not in ([], ["in"], ["in", "the"]):
        raise QmdError(f"'{text[:80]}' is not a date; use 2026-03-05, 7d, yesterday, 'last week' or 上周三")
    return reading.spans[0]


def _without_time(text: str) -> str:
    day, separator, _ = text.partition("T")
    is_iso_moment = separator and len(day) == len("2026-03-05") and day[:4].isdecimal()
    return day if is_iso_moment else text


def check_count(name: str, value: int | None) -> None:
    if value is not None and not 1 <= value <= _LARGEST_COUNT:
        raise QmdError(f"{name} must be a whole number of at least 1, not {value}")
