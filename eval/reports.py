"""A run's summary as a terminal table, and as one self-contained HTML page."""

import io
from pathlib import Path
from typing import Any

from jinja2 import Environment
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from eval.summary import MEASURES

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")


def _columns(summary: dict[str, Any]) -> list[str]:
    evidence = f"evidence@{summary['budget']}"
    return ["setting", "n", evidence, "vs first (95%)", *MEASURES[1:], "tokens", "no answer", "p50 ms", "p95 ms"]


def _cells(name: str, figures: dict[str, Any]) -> list[str]:
    def number(key: str, digits: int) -> str:
        return "" if figures[key] is None else f"{figures[key]:.{digits}f}"

    difference = figures["difference"].get("evidence")
    interval = "{mean:+.3f} ({low:+.3f}, {high:+.3f})".format(**difference) if difference else ""
    evidence, *ranked = (number(measure, 3) for measure in MEASURES)
    costs = (number(key, 0) for key in ("tokens", "tokensUnanswerable", "p50Ms", "p95Ms"))
    return [name, str(figures["questions"]), evidence, interval, *ranked, *costs]


def _sections(summary: dict[str, Any]) -> dict[str, list[list[str]]]:
    settings = summary["settings"]
    sections = {f"{summary['suite']}: all questions": [_cells(each["name"], each["overall"]) for each in settings]}
    kinds = settings[0]["byType"]
    if len(kinds) < 2:
        return sections
    for kind in kinds:
        sections[f"type: {kind}"] = [_cells(each["name"], each["byType"][kind]) for each in settings]
    return sections


def as_table(summary: dict[str, Any]) -> str:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for place, column in enumerate(_columns(summary)):
        table.add_column(column, justify="right" if place else "left")
    for title, rows in _sections(summary).items():
        table.add_row(Text(title))
        for name, *cells in rows:
            table.add_row(Text(f"  {name}"), *cells)
    text = io.StringIO()
    Console(file=text, width=240, color_system=None).print(table)
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def as_html(summary: dict[str, Any]) -> str:
    source = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(source)
    return template.render(summary=summary, columns=_columns(summary), sections=_sections(summary), colours=_COLOURS)
