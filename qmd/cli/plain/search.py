"""Running `search`, `vsearch` and `query` for the command line."""

from collections.abc import Sequence
from typing import NamedTuple

from indexer.errors import QmdError
from qmd.cli.invocation import Invocation
from qmd.cli.output.hits import Presentation, print_hits
from qmd.index.filters import make_filters
from qmd.operations.search_files import EVERYTHING, Wishes, search
from retrieval.question import read_query, read_question
from retrieval.request import Mode

FORMATS = ("cli", "json", "csv", "md", "xml", "files")


class SearchOptions(NamedTuple):
    format: str = "cli"
    limit: int | None = None
    collections: Sequence[str] = ()
    layers: Sequence[str] = ()
    tags: Sequence[str] = ()
    since: str | None = None
    until: str | None = None
    intent: str | None = None
    line_numbers: bool = False
    full_path: bool = False
    everything: bool = False
    wishes: Wishes = Wishes()


def chosen_format(name: str | None, **shorthands: bool) -> str:
    """`shorthands` come strongest first."""
    if name is not None and name.lower() not in FORMATS:
        raise QmdError(f"Unknown --format value: {name}. Valid: {', '.join(FORMATS)}")
    return name.lower() if name else next((key for key, is_set in shorthands.items() if is_set), "cli")


def run_search(invocation: Invocation, mode: Mode, words: Sequence[str], options: SearchOptions) -> None:
    index, text = invocation.open(), " ".join(words)
    today = index.environment.now().date()
    question = (
        read_query(text, today, options.intent)
        if mode == "hybrid"
        else read_question(text, today, syntax=mode == "keyword")
    )
    filters = make_filters(index, options.collections, options.layers, options.tags, options.since, options.until)
    usual_limit = 20 if options.format in ("json", "files") else 5
    wishes = options.wishes._replace(
        limit=EVERYTHING if options.everything else options.limit or usual_limit,
        snippet_chars=300 if options.format == "json" else 500,
    )
    results = search(index, question, mode, filters, wishes)
    print_hits(
        Presentation(invocation, index, question, options.line_numbers, options.full_path), results, options.format
    )
