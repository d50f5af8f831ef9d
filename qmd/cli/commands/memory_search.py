"""`memory_search` and `memory_get`, which are also `memory search` and `memory get`."""

from typing import Annotated, Unpack

from typer import Argument, Context, Option

from indexer.errors import QmdError
from qmd.cli import options as shared
from qmd.cli.output.passages import print_passages
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.operations import get_note, search_passages
from qmd.operations.recalled import text_with_warnings
from qmd.search_options import PassageOptions
from retrieval.query.question import read_question

app = new_app()


@app.command("search")
@shared.with_flags(PassageOptions)
def memory_search(
    context: Context,
    query: Annotated[
        list[str] | None, Argument(metavar="<question>", help="Any text. Optional with --tag, --where or a date.")
    ] = None,
    *,
    json: shared.Json = False,
    with_text: Annotated[bool, Option("--with-text", help="With --json: add the text form, as `text`.")] = False,
    **options: Unpack[PassageOptions],
) -> None:
    """Return the lines that answer a question, within a token budget.

    Example: qmd memory_search "why did we drop Redis last month?" --also "moved sessions off Redis" --budget 400
    """
    if not query and not any(map(options.get, ("tags", "since", "until", "where"))):
        raise QmdError("Usage: qmd memory_search [options] <question>")
    text = " ".join(query or [])
    out = invocation_of(context)
    index = out.open(reveal=options.get("reveal", False))
    found = search_passages.memory_search(index, text, options)
    if json:
        out.print_json(found.to_json() | ({"text": text_with_warnings(found)} if with_text else {}))
    elif out.terminals[0] or options.get("explain"):
        print_passages(out, read_question(text, index.environment.now().date()), found)
    else:
        out.print(found.as_text())


@app.command("get")
def memory_get(
    context: Context,
    path: Annotated[
        str, Argument(metavar="<path>", help="A path, a citation, PATH#Heading, a [[wikilink]] or an alias.")
    ],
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
