"""Running `memory_search` for the command line."""

from functools import partial

from qmd.cli.invocation import Invocation
from qmd.operations import search_passages
from qmd.operations.recalled import Recall, text_of, text_with_warnings
from qmd.search_options import PassageOptions
from retrieval.query.question import Question, read_question
from retrieval.reply import text_form
from retrieval.reply.quoting import quoted, retired_mark
from retrieval.reply.text_form import Quote


def run_memory_search(out: Invocation, text: str, options: PassageOptions, *, json: bool, with_text: bool) -> None:
    index = out.open(reveal=options.get("reveal", False))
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
    from qmd.cli.output.hits import explained, highlighted

    passage = next(each for each in found.results if (each.citation, each.snippet) == (quote.citation, quote.snippet))
    details = f"{passage.layer}, {passage.score:.0%}"
    if passage.explain:
        details += f"  {explained(passage.explain)}"
    label = text_form.label(quote, previous)
    first_line = [out.style(quote.citation, "cyan"), label and out.style(label, "bold"), out.style(details, "dim")]
    lines = ["  ".join(filter(None, first_line))]
    if quote.retired:
        lines.append(out.style(retired_mark(quote.retired), "bold"))
    if quote.header:
        lines.append(out.style(quote.header, "dim"))
    lines.append(highlighted(out, quoted(quote.snippet), question))
    return "\n".join(lines + [out.style(note, "dim") for note in text_form.footnotes(quote)])
