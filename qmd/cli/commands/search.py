"""`search`, `vsearch` and `query`, which share their flags."""

from typing import Annotated, Unpack

from typer import Context, Option

from qmd.cli import options as shared
from qmd.cli.plain.search import run_search
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.operations.search_files import EVERYTHING
from qmd.search_options import QueryOptions
from retrieval.request import Mode

app = new_app()

_MODES: dict[str | None, Mode] = {"search": "keyword", "vsearch": "vector", "query": "hybrid"}


@app.command("search", help='Search by keywords. Needs no model. "A phrase" must match, and -word must not.')
@app.command("vsearch", help="Search by meaning.")
@app.command(
    "query", help="Search by keywords and meaning, then rerank. Also takes lex:, vec:, hyde: and intent: lines."
)
@shared.with_flags(QueryOptions, limit="5; 20 for json and files", min_score="0; vsearch 0.3")
def search(
    context: Context,
    query: shared.Query,
    *,
    everything: Annotated[bool, Option("--all", help="All results.")] = False,
    line_numbers: shared.LineNumbers = False,
    full_path: shared.FullPath = False,
    format_name: shared.Format = None,
    json: shared.Json = False,
    csv: shared.Csv = False,
    md: shared.Markdown = False,
    xml: shared.Xml = False,
    files: shared.Files = False,
    **options: Unpack[QueryOptions],
) -> None:
    out = invocation_of(context)
    mode = _MODES[context.command.name]
    format_name = shared.chosen_format(format_name, csv=csv, md=md, xml=xml, files=files, json=json)
    if everything:
        options["limit"] = EVERYTHING
    run_search(out, mode, query, options, format_name, line_numbers=line_numbers, full_path=full_path)
