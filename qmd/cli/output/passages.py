"""The text of `memory_search` for a terminal, which also shows each passage's layer and score."""

from functools import partial

from qmd.cli.invocation import Invocation
from qmd.cli.output.hits import explained, highlighted
from qmd.operations.recalled import Recall, text_of
from retrieval.query.question import Question
from retrieval.reply import text_form
from retrieval.reply.quoting import quoted, retired_mark
from retrieval.reply.text_form import Quote


def print_passages(out: Invocation, question: Question, found: Recall) -> None:
    out.print_styled(text_of(found, partial(_styled, out, question, found)))


def _styled(out: Invocation, question: Question, found: Recall, quote: Quote, previous: Quote | None) -> str:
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
