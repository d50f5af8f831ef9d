"""`memory_search` and `memory_get`, which are also `memory search` and `memory get`."""

from functools import partial
from typing import Annotated, Unpack

from typer import Argument, Context, Option

from indexer.errors import QmdError
from qmd.cli import options as shared
from qmd.cli.invocation import Invocation
from qmd.cli.output.hits import explained, highlighted
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.operations import get_note, search_passages
from qmd.operations.recalled import Recall, quote_of, text_of, text_with_warnings
from qmd.search_options import PassageOptions
from retrieval import text_form
from retrieval.question import Question, read_question
from retrieval.text_form import Quote

app = new_app()


@app.command("search")
@shared.with_flags(PassageOptions)
def memory_search(
    context: Context,
    query: Annotated[
        list[str] | None, Argument(metavar="<question>", help="Any text. Optional with a tag or date filter.")
    ] = None,
    *,
    reveal: shared.Reveal = False,
    json: shared.Json = False,
    with_text: Annotated[bool, Option("--with-text", help="With --json: add the text form, as `text`.")] = False,
    **options: Unpack[PassageOptions],
) -> None:
    """Return the lines that answer a question, within a token budget.

    Example: qmd memory_search "what did we decide about caching last month?" --budget 400
    """
    if not query and not any(map(options.get, ("tags", "since", "until"))):
        raise QmdError("Usage: qmd memory_search [options] <question>")
    out = invocation_of(context)
    index = out.open(reveal=reveal)
    text = " ".join(query or [])
    found = search_passages.memory_search(index, text, options)
    if json:
        as_text = {"text": text_with_warnings(found)} if with_text else {}
        out.print_json(found.to_json() | as_text)
    elif out.terminals[0] or options.get("explain"):
        question = read_question(text, index.environment.now().date())
        out.print_styled(text_of(found, partial(_styled, out, question, found)))
    else:
        out.print(found.as_text())


def _styled(out: Invocation, question: Question, found: Recall, quote: Quote, previous: Quote | None) -> str:
    """For people, with the layer and the score."""
    passage = next(each for each in found.results if quote_of(each) == quote)
    details = f"{passage.layer}, {passage.score:.0%}"
    if passage.explain:
        details += f"  {explained(passage.explain)}"
    label = text_form.label(quote, previous)
    first_line = [out.style(quote.citation, "cyan"), label and out.style(label, "bold"), out.style(details, "dim")]
    lines = ["  ".join(filter(None, first_line))]
    if quote.header:
        lines.append(out.style(quote.header, "dim"))
    lines.append(highlighted(out, quote.snippet, question))
    return "\n".join(lines + [out.style(note, "dim") for note in text_form.footnotes(quote)])


@app.command("get")
def memory_get(
    context: Context,
    path: Annotated[str, Argument(metavar="<path>", help="A path, a citation, or PATH#Heading.")],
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
