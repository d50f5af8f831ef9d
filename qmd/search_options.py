"""The options of the searches, each declared once. The command line, MCP and Python build their own from these."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from typing import Annotated, Any, Literal, NamedTuple, TypedDict, TypeVar, cast

When = date | str | None
SortOrder = Literal["relevance", "time", "heat"]
Options = TypeVar("Options", bound=Mapping[str, object])


class Option(NamedTuple):
    """How an option is offered. Its name and type in Python are those of the field that it annotates."""

    flags: str
    """The flags on the command line, with spaces between them. A boolean's flag turns its default round."""
    help: str
    default: object = None
    mcp_name: str | None = None
    """The argument's name over MCP and HTTP, if it is offered there."""
    mcp_type: object = None
    """The argument's type there, if it differs from the flag's."""
    mcp_minimum: int | None = None


class FilterOptions(TypedDict, total=False):
    """The options of every search, which `qmd.index.scope.filters` reads."""

    collections: Annotated[Sequence[str], Option("-c --collection", "Only these collections.", (), "collections")]
    layers: Annotated[
        Sequence[str],
        Option("--layer", "working, semantic, episodic or raw; several with commas.", (), "layer", str | None),
    ]
    tags: Annotated[Sequence[str], Option("--tag", "Only entries with all of these tags.", (), "tags")]
    since: Annotated[
        When,
        Option(
            "--since",
            "The first day: a date (2026-03-05), an age (7d) or words (last week, 上周三). Leaves out undated notes.",
            mcp_name="since",
        ),
    ]
    until: Annotated[When, Option("--until", "The last day, in the same forms.", mcp_name="until")]
    paths: Annotated[
        Sequence[str],
        Option("--path", "Only notes in these folders, files or globs, such as memory/2026-09-*.md.", (), "paths"),
    ]
    where: Annotated[
        Sequence[str],
        Option("--where", "Only notes whose front matter has all of these, such as status=published.", (), "where"),
    ]


_MinScore = Annotated[float, Option("--min-score", "Leave out lower scores. They lie in 0..1.", 0.0, "minScore")]
_Explain = Annotated[bool, Option("--explain", "Show each feature's part in a score.", False)]
_Reveal = Annotated[bool, Option("--reveal", "Show secrets rather than masking them.", False)]
_AllProjects = Annotated[
    bool, Option("--all-projects", "Search the past conversations of every project.", False, "allProjects")
]
_RERANK = Option("--no-rerank", "Skip the reranker.", True)


class FileOptions(FilterOptions, total=False):
    """The options of `search` and `vsearch`."""

    limit: Annotated[int, Option("-n", "How many results.", 5, "limit")]
    min_score: _MinScore
    all_projects: _AllProjects
    passages: Annotated[bool, Option("--passages", "More than one hit from a file.", False)]
    full: Annotated[bool, Option("--full", "Whole documents in place of snippets.", False)]
    explain: _Explain
    reveal: _Reveal


class QueryOptions(FileOptions, total=False):
    """The options of `query`."""

    rerank: Annotated[bool, _RERANK._replace(mcp_name="rerank")]
    rerank_depth: Annotated[
        int | None, Option("-C --candidate-limit", "How many entries to rerank.", mcp_name="candidateLimit")
    ]
    intent: Annotated[
        str | None, Option("--intent", "Background that helps the reranker; it is not searched.", mcp_name="intent")
    ]


class PassageOptions(FilterOptions, total=False):
    """The options of `memory_search`."""

    also: Annotated[
        Sequence[str], Option("--also", "The question in other words, searched together with it.", (), "also")
    ]
    budget: Annotated[
        int | None, Option("--budget", "The most tokens to return; 900 by default.", mcp_name="budget", mcp_minimum=1)
    ]
    limit: Annotated[
        int | None,
        Option(
            "-n",
            "At most this many passages. By default only the budget limits them.",
            None,
            "maxResults",
            mcp_minimum=1,
        ),
    ]
    min_score: _MinScore
    all_projects: _AllProjects
    sort: Annotated[str, Option("--sort", "relevance, time or heat.", "relevance", "sort", SortOrder)]
    rerank: Annotated[bool, _RERANK]
    explain: _Explain
    reveal: _Reveal


def fields_of(declared: type) -> Iterator[tuple[str, Any, Option]]:
    """Each option's name in Python, its type there, and the rest of its declaration."""
    for name, annotation in declared.__annotations__.items():
        yield name, annotation.__origin__, annotation.__metadata__[0]


def type_in_text(python_type: Any) -> Any:
    """The matching type on a command line or in JSON, which hold no dates, and no sequences but lists."""
    return {When: str | None, Sequence[str]: list[str] | None}.get(python_type, python_type)


def with_defaults(declared: type[Options], given: Mapping[str, object]) -> Options:
    defaults = {name: option.default for name, _, option in fields_of(declared)}
    return cast(Options, {**defaults, **given})
