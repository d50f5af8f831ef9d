"""`search`, `vsearch` and `query`, which share their flags."""

from typing import Annotated

from typer import Context, Option

from qmd.cli import options as shared
from qmd.cli.plain.search import SearchOptions, chosen_format, run_search
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.operations.search_files import Wishes
from retrieval.request import Mode

app = new_app()

_MODES: dict[str | None, Mode] = {"search": "keyword", "vsearch": "vector", "query": "hybrid"}


@app.command("search", help='Search by keywords. Needs no model. "A phrase" must match, and -word must not.')
@app.command("vsearch", help="Search by meaning.")
@app.command(
    "query", help="Search by keywords and meaning, then rerank. Also takes lex:, vec:, hyde: and intent: lines."
)
def search(
    context: Context,
    query: shared.Query,
    limit: Annotated[int | None, Option("-n", help="How many results. [default: 5; 20 for json and files]")] = None,
    everything: Annotated[bool, Option("--all", help="All results.")] = False,
    min_score: Annotated[
        float | None, Option("--min-score", help="Leave out lower scores. [default: 0; vsearch 0.3]")
    ] = None,
    collections: shared.Collections = None,
    layers: shared.Layers = None,
    tags: shared.Tags = None,
    since: shared.Since = None,
    until: shared.Until = None,
    passages: Annotated[bool, Option("--passages", help="More than one hit from a file.")] = False,
    full: Annotated[bool, Option("--full", help="Whole documents in place of snippets.")] = False,
    line_numbers: shared.LineNumbers = False,
    full_path: shared.FullPath = False,
    explain: shared.Explain = False,
    no_rerank: shared.NoRerank = False,
    rerank_depth: Annotated[int | None, Option("-C", "--candidate-limit", help="How many entries to rerank.")] = None,
    intent: Annotated[str | None, Option("--intent", help="A hint for the reranker.")] = None,
    format_name: shared.Format = None,
    json: shared.Json = False,
    csv: shared.Csv = False,
    md: shared.Markdown = False,
    xml: shared.Xml = False,
    files: shared.Files = False,
) -> None:
    mode = _MODES[context.command.name]
    floor = min_score if min_score is not None else 0.3 if mode == "vector" else 0.0
    wishes = Wishes(
        min_score=floor, passages=passages, full=full, explain=explain, rerank=not no_rerank, rerank_depth=rerank_depth
    )
    options = SearchOptions(
        chosen_format(format_name, csv=csv, md=md, xml=xml, files=files, json=json),
        limit, collections or (), layers or (), tags or (), since, until, intent,
        line_numbers, full_path, everything, wishes,
    )  # fmt: skip
    run_search(invocation_of(context), mode, query, options)
