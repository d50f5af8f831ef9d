"""Options that several commands share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from typer import Argument, Option

from indexer.errors import QmdError
from qmd.search_options import fields_of, type_in_text
from qmd.signatures import Function, keyword, spelled_out

FORMATS = ("cli", "json", "csv", "md", "xml", "files")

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
FullPath = Annotated[bool, Option("--full-path", help="Show paths on disk in place of qmd:// URIs and docids.")]
MaxLines = Annotated[int | None, Option("-l", "--lines", help="At most this many lines.")]
FromLine = Annotated[int | None, Option("--from", help="The first line, counted from 1.")]
LineNumbers = Annotated[bool, Option("--line-numbers/--no-line-numbers", help="Number the lines.")]
Budget = Annotated[int | None, Option("--budget", help="The most tokens to return. [default: 900]")]
Reveal = Annotated[bool, Option("--reveal", help="Show secrets rather than covering them.")]


def chosen_format(name: str | None, **shorthands: bool) -> str:
    """`shorthands` come strongest first."""
    if name is None:
        return next((shorthand for shorthand, is_set in shorthands.items() if is_set), "cli")
    if name.lower() not in FORMATS:
        raise QmdError(f"Unknown --format value: {name}. Valid: {', '.join(FORMATS)}")
    return name.lower()


def with_flags(declared: type, **described_defaults: str) -> Callable[[Function], Function]:
    """A decorator that offers a command's `**options` as flags. The command gets only those that were given."""
    parameters = []
    switched_to = {}
    for name, python_type, option in fields_of(declared):
        help_text = option.help
        if python_type == Sequence[str]:
            help_text += " Repeatable."
        if python_type is bool:
            switched_to[name] = not option.default
        elif name in described_defaults or option.default:
            help_text += f" [default: {described_defaults.get(name, option.default)}]"
        flag = Option(*option.flags.split(), help=help_text)
        parameters.append(keyword(name, Annotated[type_in_text(python_type) | None, flag], None))

    def given(values: dict[str, Any]) -> dict[str, Any]:
        return {name: switched_to.get(name, value) for name, value in values.items() if value is not None}

    return spelled_out(parameters, given)
