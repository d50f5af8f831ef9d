"""`search`, `vsearch` and `query`, which share their flags."""

from typing import Annotated, Unpack

from typer import Argument, Context, Option

from qmd.cli import options as shared
from qmd.cli.output.hits import Presentation, print_hits
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.operations import search_files
from qmd.search_options import QueryOptions
from retrieval.query.request import Mode

app = new_app()

_MODES: dict[str | None, Mode] = {"search": "keyword", "vsearch": "vector", "query": "hybrid"}
_HITS_FOR_PEOPLE = 5
_HITS_FOR_SCRIPTS = 20
_READABLE_SNIPPET_CHARS = 500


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
    out = invocation_of(context)
    mode = _MODES[context.command.name]
    if everything:
        options["limit"] = search_files.EVERYTHING
    elif not options.get("limit"):
        options["limit"] = _HITS_FOR_SCRIPTS if format_name in ("json", "files") else _HITS_FOR_PEOPLE
    snippet_chars = search_files.SNIPPET_CHARS if format_name == "json" else _READABLE_SNIPPET_CHARS
    index = out.open(reveal=options.get("reveal", False))
    question = search_files.read(index, " ".join(query), mode, options)
    hits = search_files.search(index, question, mode, options, snippet_chars)
    print_hits(Presentation(out, index, question, line_numbers, full_path), hits, format_name)
