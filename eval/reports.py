"""A run's summary as terminal tables, and as one self-contained HTML page."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from eval.measures import FILE_MEASURES, REPLY_SHARES

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")


_Figures = dict[str, Any]
_Columns = dict[str, Callable[[_Figures], str]]
"""The function that fills a cell, for each column's heading."""


class _Grid(NamedTuple):
    columns: list[str]
    sections: dict[str, list[list[str]]]


def _number(key: str, digits: int = 3) -> Callable[[_Figures], str]:
    return lambda figures: "" if figures[key] is None else f"{figures[key]:.{digits}f}"


def _interval(key: str) -> Callable[[_Figures], str]:
    def cell(figures: _Figures) -> str:
        difference = figures["difference"].get(key)
        return "{mean:+.3f} ({low:+.3f}, {high:+.3f})".format(**difference) if difference else ""

    return cell


def _grid(summary: dict[str, Any], title: str, columns: _Columns) -> _Grid:
    """A column with no figure in it is left out."""
    settings = summary["settings"]
    filled = {heading: cell for heading, cell in columns.items() if any(cell(each["overall"]) for each in settings)}

    def row(name: str, figures: _Figures) -> list[str]:
        return [name, str(figures["questions"]), *(cell(figures) for cell in filled.values())]

    sections = {f"{summary['suite']}: {title}": [row(each["name"], each["overall"]) for each in settings]}
    kinds = settings[0]["byType"]
    if len(kinds) > 1:
        for kind in kinds:
            sections[f"type: {kind}"] = [row(each["name"], each["byType"][kind]) for each in settings]
    return _Grid(["setting", "n", *filled], sections)


def _recall_grid(summary: dict[str, Any]) -> _Grid:
    columns = {
        f"evidence@{summary['budget']}": _number("evidence"),
        "vs first (95%)": _interval("evidence"),
        **{measure: _number(measure) for measure in FILE_MEASURES},
        "tokens": _number("tokens", 0),
        "no answer": _number("tokensUnanswerable", 0),
        "p50 ms": _number("p50Ms", 0),
        "p95 ms": _number("p95Ms", 0),
    }
    return _grid(summary, "all questions", columns)


def _reply_grid(summary: dict[str, Any]) -> _Grid:
    columns = {
        "complete": _number("complete"),
        "vs first (95%)": _interval("complete"),
        **{measure: _number(measure) for measure in REPLY_SHARES if measure != "complete"},
        "printed": _number("printed", 0),
        "wasted": _number("wasted", 0),
    }
    return _grid(summary, "all replies", columns)


def as_tables(summary: dict[str, Any]) -> str:
    return f"{_drawn(_recall_grid(summary))}\n\n{_drawn(_reply_grid(summary))}"


def _drawn(grid: _Grid) -> str:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for place, column in enumerate(grid.columns):
        table.add_column(column, justify="right" if place else "left")
    for title, rows in grid.sections.items():
        table.add_row(Text(title))
        for name, *cells in rows:
            table.add_row(Text(f"  {name}"), *cells)
    text = io.StringIO()
    Console(file=text, width=240, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(summary: dict[str, Any]) -> str:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.render(
        summary=summary, recall=_recall_grid(summary), replies=_reply_grid(summary), colours=_COLOURS
    )
