"""Running `search`, `vsearch` and `query` for the command line."""

from collections.abc import Sequence

from qmd.cli.invocation import Invocation
from qmd.cli.output.hits import Presentation, print_hits
from qmd.operations import search_files
from qmd.search_options import QueryOptions
from retrieval.request import Mode

_HITS_FOR_PEOPLE = 5
_HITS_FOR_SCRIPTS = 20
_READABLE_SNIPPET_CHARS = 500


def run_search(
    invocation: Invocation,
    mode: Mode,
    words: Sequence[str],
    options: QueryOptions,
    format_name: str,
    *,
    line_numbers: bool = False,
    full_path: bool = False,
) -> None:
    index = invocation.open(reveal=options.get("reveal", False))
    question = search_files.read(index, " ".join(words), mode, options)
    if not options.get("limit"):
        options["limit"] = _HITS_FOR_SCRIPTS if format_name in ("json", "files") else _HITS_FOR_PEOPLE
    snippet_chars = search_files.SNIPPET_CHARS if format_name == "json" else _READABLE_SNIPPET_CHARS
    results = search_files.search(index, question, mode, options, snippet_chars)
    print_hits(Presentation(invocation, index, question, line_numbers, full_path), results, format_name)
