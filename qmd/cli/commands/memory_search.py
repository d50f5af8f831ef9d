"""`memory_search` and `memory_get`, which are also `memory search` and `memory get`."""

from typing import Annotated

from typer import Argument, Context, Option

from indexer.errors import QmdError
from qmd.cli import options as shared
from qmd.cli.output.hits import explained, highlighted
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.index.filters import make_filters
from qmd.operations import get_note, search_passages
from retrieval.question import read_question

app = new_app()


@app.command("search")
def memory_search(
    context: Context,
    query: Annotated[
        list[str] | None, Argument(metavar="<question>", help="Any text. Optional with a tag or date filter.")
    ] = None,
    budget: shared.Budget = None,
    limit: Annotated[int | None, Option("-n", help="At most this many passages.")] = None,
    layers: shared.Layers = None,
    since: shared.Since = None,
    until: shared.Until = None,
    tags: shared.Tags = None,
    collections: shared.Collections = None,
    sort: Annotated[str, Option("--sort", help="relevance, time or heat.")] = "relevance",
    min_score: Annotated[float, Option("--min-score", help="Leave out lower scores.")] = 0.0,
    no_rerank: shared.NoRerank = False,
    explain: shared.Explain = False,
    reveal: shared.Reveal = False,
    json: shared.Json = False,
) -> None:
    """Return the lines that answer a question, within a token budget.

    Example: qmd memory_search "what did we decide about caching last month?" --budget 400
    """
    out, text = invocation_of(context), " ".join(query or [])
    if not (query or tags or since or until):
        raise QmdError("Usage: qmd memory_search [options] <question>")
    index = out.open(reveal=reveal)
    search_passages.prepare(index)
    filters = make_filters(index, collections or (), layers or (), tags or (), since, until)
    found = search_passages.memory_search(
        index,
        text,
        filters,
        budget=budget,
        limit=limit,
        min_score=min_score,
        rerank=not no_rerank,
        explain=explain,
        sort=sort,
    )
    if json:
        out.print_json(found.to_json())
        return
    question = read_question(text, index.environment.now().date())
    blocks = []
    for passage in found.results:
        details = [f"{passage.layer}, {passage.score:.0%}", explained(passage.explain or {})]
        lines = [f"{out.style(passage.label, 'cyan')}  {out.style('  '.join(filter(None, details)), 'dim')}"]
        lines += [out.style(passage.header, "dim")] if passage.header else []
        blocks.append("\n".join([*lines, highlighted(out, passage.snippet, question)]))
    out.print_styled("\n\n".join(blocks) or found.as_text())


@app.command("get")
def memory_get(
    context: Context,
    path: Annotated[str, Argument(metavar="<path>", help="A path or citation, as memory_search gives it.")],
    from_line: shared.FromLine = None,
    lines: shared.MaxLines = None,
    reveal: shared.Reveal = False,
    json: shared.Json = False,
) -> None:
    """Read a note's lines from the disk: 120 unless told otherwise."""
    out = invocation_of(context)
    index = out.open(reveal=reveal)
    search_passages.prepare(index)
    excerpt = get_note.memory_get(index, path, from_line, lines)
    if json:
        out.print_json(excerpt.to_json())
        return
    if excerpt.lines:
        out.print(excerpt.text)
    if not excerpt.found:
        out.notice(f"{path} does not exist yet")
    elif excerpt.next_from and excerpt.lines != lines:
        out.notice(f"there is more; go on with --from {excerpt.next_from}")
