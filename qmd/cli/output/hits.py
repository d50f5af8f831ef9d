"""The six output formats of the search commands."""

import os
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from indexer.text.analysis import WORD_MARK, lowered_in_place
from qmd.cli.invocation import Invocation, printable
from qmd.cli.output.escaping import csv_row, disk_path, quoted, xml_text
from qmd.config.location import DEFAULT_INDEX
from qmd.index.opened import Index
from qmd.operations.search_files import SearchHit, SearchResults, rounded_score
from qmd.operations.snippets import numbered
from retrieval.query.question import Question, literal
from retrieval.reply import quoting

_LEAST_HIGHLIGHTED_WEIGHT = 0.5


class Presentation(NamedTuple):
    invocation: Invocation
    source: Index
    question: Question
    line_numbers: bool = False
    full_path: bool = False

    def names(self, hit: SearchHit) -> tuple[str, str | None]:
        """The hit's URI and docid; or, with `--full-path`, its path on disk and no docid."""
        on_disk = self.full_path and disk_path(self.source, hit.collection, hit.path)
        if on_disk:
            return on_disk, None
        index_name = self.source.location.name
        if index_name != DEFAULT_INDEX:
            return f"{hit.uri}?index={index_name}", hit.docid
        return hit.uri, hit.docid

    def text(self, hit: SearchHit, escape: Callable[[str], str] = str) -> str:
        if hit.body is not None:
            if self.source.collections[hit.collection].transcripts:  # a conversation has its own line numbers
                return hit.body
            return numbered(hit.body) if self.line_numbers else escape(hit.body)
        snippet = numbered(hit.snippet, hit.start_line) if self.line_numbers else escape(hit.snippet)
        return f"{hit.header}\n{snippet}"

    def marked(self, hit: SearchHit, escape: Callable[[str], str] = str) -> str:
        """The text with any mark of retirement. A whole note then gets the header, which says what lines are meant."""
        text = self.text(hit, escape)
        return f"{hit.header}\n{text}" if hit.retired and hit.body is not None else text


def print_hits(view: Presentation, hits: SearchResults, format_name: str) -> None:
    out = view.invocation
    if format_name == "json":
        out.print_json([_json(view, hit) for hit in hits])
    elif format_name == "csv":
        out.print("docid,score,file,title,context,line,snippet", *(_csv(view, hit) for hit in hits))
    elif not hits:
        _print_no_hits(out, hits, format_name)
    elif format_name == "xml":
        out.print("<results>", *(_xml(view, hit) for hit in hits), "</results>")
    elif format_name == "md":
        out.print(*(_markdown(view, hit) for hit in hits))
    elif format_name == "files":
        out.print(*(_files(view, hit) for hit in hits))
    else:
        out.print_styled("\n\n".join(_terminal(view, hit) for hit in hits))


def _print_no_hits(out: Invocation, hits: SearchResults, format_name: str) -> None:
    if format_name == "xml":
        out.print("<results></results>")
    elif format_name == "cli" and hits.below_min_score:
        out.print("No results found above minimum score threshold.")
    elif format_name == "cli":
        out.print("No results found.")


def _json(view: Presentation, hit: SearchHit) -> dict[str, Any]:
    file, docid = view.names(hit)
    fields = {
        "docid": docid,
        "score": rounded_score(hit),
        "file": file,
        "line": hit.line,
        "startLine": hit.start_line,
        "endLine": hit.end_line,
        "title": hit.title,
        "date": hit.date and hit.date.isoformat(),
        "context": hit.context,
        "retired": hit.retired,
        "snippet" if hit.body is None else "body": view.text(hit),
        "explain": hit.explain,
    }
    return {key: value for key, value in fields.items() if value is not None}


def _csv(view: Presentation, hit: SearchHit) -> str:
    file, docid = view.names(hit)
    return csv_row(docid, f"{hit.score:.4f}", file, hit.title, hit.context, hit.line, view.marked(hit))


def _files(view: Presentation, hit: SearchHit) -> str:
    file, docid = view.names(hit)
    last = [hit.context] if hit.context else []
    if hit.retired:
        last = [hit.context or "", quoting.retired_mark(hit.retired)]
    return ",".join(filter(None, [docid, f"{hit.score:.2f}", file, *map(quoted, last)]))


def _markdown(view: Presentation, hit: SearchHit) -> str:
    file, docid = view.names(hit)
    labels = [f"**file:** `{file}`", docid and f"**docid:** `{docid}`", hit.context and f"**context:** {hit.context}"]
    return "\n".join(["---", f"# {hit.title}", *filter(None, labels), "", view.marked(hit), ""])


def _xml(view: Presentation, hit: SearchHit) -> str:
    file, docid = view.names(hit)
    attributes = {"docid": docid, "name": file, "title": hit.title, "context": hit.context}
    listed = " ".join(f'{key}="{xml_text(value)}"' for key, value in attributes.items() if value)
    return f"<file {listed}>\n{xml_text(view.marked(hit))}\n</file>"


def _terminal(view: Presentation, hit: SearchHit) -> str:
    style = view.invocation.style
    file, docid = view.names(hit)
    line_suffix = f":{hit.line}" if hit.is_literal else ""
    location = _linked(view, hit, style(file, "cyan") + style(line_suffix, "dim"))
    if docid:
        location += f" {style(docid, 'dim')}"
    lines = [location, style(f"Title: {hit.title}", "bold")]
    if hit.context:
        lines.append(style(f"Context: {hit.context}", "dim"))
    if hit.date and str(hit.date) not in hit.path + hit.title:
        lines.append(f"Date: {hit.date}")
    lines.append("Score: " + style(f"{hit.score * 100:3.0f}%", "green"))
    if hit.explain:
        lines.append(style(f"Explain: {explained(hit.explain['signals'])}", "dim"))
    text = highlighted(view.invocation, view.marked(hit, quoting.quoted), view.question).rstrip("\n")
    return quoting.without_frame_tags("\n".join([*lines, "", text]))


def explained(signals: dict[str, float]) -> str:
    return " ".join(f"{name} {part:+.2f}" for name, part in sorted(signals.items(), key=lambda item: -abs(item[1])))


def _linked(view: Presentation, hit: SearchHit, label: str) -> str:
    """A terminal hyperlink that opens the line in an editor."""
    template = view.source.environment.get("QMD_EDITOR_URI") or view.source.config.editor_uri
    if not (template and view.invocation.in_colour):
        return label
    from urllib.parse import quote

    path = quote(os.path.join(view.source.collections[hit.collection].root, hit.path))
    target = re.sub(r"\{col(?:umn)?\}", "1", template).replace("{line}", str(hit.line)).replace("{path}", path)
    return f"\x1b]8;;{printable(target)}\x07{label}\x1b]8;;\x07"


def highlighted(invocation: Invocation, text: str, question: Question) -> str:
    if not invocation.in_colour:
        return printable(text)
    strong = [
        literal(term.lstrip(WORD_MARK))
        for term, weight in question.terms.items()
        if weight >= _LEAST_HIGHLIGHTED_WEIGHT
    ]
    wanted = [term for term in strong if len(term) > 1] or strong
    patterns = [
        rf"(?<![a-z]){re.escape(term)}[a-z]*" if term.isascii() else term
        for term in sorted(wanted, key=len, reverse=True)
    ]
    folded = lowered_in_place(text)
    pieces = []
    position = 0
    for match in re.finditer("|".join(patterns) or "(?!)", folded):
        pieces += [
            printable(text[position : match.start()]),
            invocation.style(text[match.start() : match.end()], "match"),
        ]
        position = match.end()
    return "".join([*pieces, printable(text[position:])])
