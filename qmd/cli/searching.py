"""Running `search`, `vsearch` and `query`, and the shortcut by which a plain `search` goes without Typer."""

from collections.abc import Sequence

from qmd.argv import Split
from qmd.cli.invocation import Invocation
from qmd.cli.output.hits import Presentation, print_hits
from qmd.operations import search_files
from qmd.search_options import QueryOptions
from retrieval.query.request import Mode

_HITS_FOR_PEOPLE = 5
_HITS_FOR_SCRIPTS = 20
_READABLE_SNIPPET_CHARS = 500
_PLAIN_FLAGS = {"--index", "--json", "-n", "-c", "--collection"}


def print_search(
    out: Invocation,
    mode: Mode,
    words: Sequence[str],
    options: QueryOptions,
    format_name: str,
    *,
    line_numbers: bool = False,
    full_path: bool = False,
) -> None:
    if not options.get("limit"):
        options["limit"] = _HITS_FOR_SCRIPTS if format_name in ("json", "files") else _HITS_FOR_PEOPLE
    snippet_chars = search_files.SNIPPET_CHARS if format_name == "json" else _READABLE_SNIPPET_CHARS
    index = out.open(reveal=options.get("reveal", False))
    question = search_files.read(index, " ".join(words), mode, options)
    hits = search_files.search(index, question, mode, options, snippet_chars)
    print_hits(Presentation(out, index, question, line_numbers, full_path), hits, format_name)


def try_plain_search(out: Invocation, given: Split) -> bool:
    """Run `search` if it has only the commonest flags, and say whether it ran.

    Importing Typer would make it a fifth slower, which is more than `make speed` allows with nothing resident.
    """
    limit = given.value("-n") if given.has("-n") else "0"
    is_plain = {flag for flag, _ in given.flags} <= _PLAIN_FLAGS and not (given.unknown or given.lacks_value)
    if not (is_plain and given.words[1:] and limit and limit.isdecimal()):
        return False
    out.index_name = given.value("--index")
    collections = [value for flag, value in given.flags if flag in ("-c", "--collection") and value is not None]
    options: QueryOptions = {"limit": int(limit), "collections": collections}
    print_search(out, "keyword", given.words[1:], options, "json" if given.has("--json") else "cli")
    return True
