"""Options that several commands share."""

from typing import Annotated

from typer import Argument, Option

Query = Annotated[list[str], Argument(metavar="<query>", help="Any text. Several words are joined.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Format = Annotated[
    str | None, Option("--format", help="cli, json, csv, md, xml or files; or say --json, --csv and so on.")
]
Csv = Annotated[bool, Option("--csv", hidden=True)]
Markdown = Annotated[bool, Option("--md", hidden=True)]
Xml = Annotated[bool, Option("--xml", hidden=True)]
Files = Annotated[bool, Option("--files", hidden=True)]
Collections = Annotated[list[str] | None, Option("-c", "--collection", help="Only this collection. Repeatable.")]
Layers = Annotated[list[str] | None, Option("--layer", help="working, semantic, episodic or raw. Repeatable.")]
Tags = Annotated[list[str] | None, Option("--tag", help="Only entries with this tag. Repeatable; all must hold.")]
Since = Annotated[
    str | None, Option("--since", help="Only entries from this day on: 2026-03-05, 7d, 'last week', 上周三.")
]
Until = Annotated[str | None, Option("--until", help="Only entries up to this day.")]
NoRerank = Annotated[bool, Option("--no-rerank", help="Skip the reranker.")]
Explain = Annotated[bool, Option("--explain", help="Show each signal's part in a score.")]
FullPath = Annotated[bool, Option("--full-path", help="Show paths on disk in place of qmd:// URIs and docids.")]
MaxLines = Annotated[int | None, Option("-l", "--lines", help="At most this many lines.")]
FromLine = Annotated[int | None, Option("--from", help="The first line, counted from 1.")]
LineNumbers = Annotated[bool, Option("--line-numbers/--no-line-numbers", help="Number the lines.")]
Budget = Annotated[int | None, Option("--budget", help="The most tokens to return. [default: 900]")]
Reveal = Annotated[bool, Option("--reveal", help="Show secrets rather than covering them.")]
Apply = Annotated[bool, Option("--apply", help="Carry out the plan, rather than only showing it.")]
