"""`search`, `vsearch` and `query`, which share their flags."""

from typing import Annotated, Unpack

from typer import Argument, Context, Option

from qmd.cli import options as shared
from qmd.cli.searching import print_search
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.operations import search_files
from qmd.search_options import QueryOptions
from retrieval.query.request import Mode

app = new_app()

_MODES: dict[str | None, Mode] = {"search": "keyword", "vsearch": "vector", "query": "hybrid"}


@app.command("search", help='Search by keywords. Needs no model. "A phrase" must match, and -word must not.')
@app.command("vsearch", help="Search by meaning.")
@app.command(
    "query", help="Search by keywords and meaning, then rerank. Also takes lex:, vec:, hyde: and intent: lines."
)
@shared.with_formats
@shared.with_flags(QueryOptions, limit="5; 20 for json and files", min_score="0; vsearch 0.3")
def search(
    context: Context,
    query: Annotated[list[str], Argument(metavar="<query>", help="Any text. Several words are joined.")],
    *,
    everything: Annotated[bool, Option("--all", help="All results.")] = False,
    line_numbers: shared.LineNumbers = False,
    full_path: shared.FullPath = False,
    format_name: str = "cli",
    **options: Unpack[QueryOptions],
) -> None:
    if everything:
        options["limit"] = search_files.EVERYTHING
    out = invocation_of(context)
    mode = _MODES[context.command.name]
    print_search(out, mode, query, options, format_name, line_numbers=line_numbers, full_path=full_path)
