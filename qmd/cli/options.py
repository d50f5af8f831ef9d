"""Options that several commands share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from typer import Option

from indexer.errors import QmdError
from qmd.search_options import fields_of, type_in_text
from qmd.signatures import Function, keyword, spelled_out

_SHORTHANDS = ("csv", "md", "xml", "files", "json")
"""The formats that have a flag of their own. Where several are given, the first of these wins."""
FORMATS = ("cli", "json", "csv", "md", "xml", "files")

Json = Annotated[bool, Option("--json", help="Print JSON.")]
Collections = Annotated[list[str] | None, Option("-c", "--collection", help="Only this collection. Repeatable.")]
FullPath = Annotated[bool, Option("--full-path", help="Show paths on disk in place of qmd:// URIs and docids.")]
MaxLines = Annotated[int | None, Option("-l", "--lines", help="At most this many lines.")]
FromLine = Annotated[int | None, Option("--from", help="The first line, counted from 1.")]
LineNumbers = Annotated[bool, Option("--line-numbers/--no-line-numbers", help="Number the lines.")]
Budget = Annotated[int | None, Option("--budget", help="The most tokens to return. [default: 900]")]
Reveal = Annotated[bool, Option("--reveal", help="Show secrets rather than masking them.")]


def with_formats(command: Function) -> Function:
    """A decorator that fills a command's `format_name` from `--format`, or from `--json`, `--csv` and the like."""
    flag = Option("--format", help="cli, json, csv, md, xml or files; or say --json, --csv and so on.")
    parameters = [keyword("format_name", Annotated[str | None, flag], None)]
    parameters += [keyword(name, Annotated[bool, Option(f"--{name}", hidden=True)], False) for name in _SHORTHANDS]

    def chosen(values: dict[str, Any]) -> dict[str, str]:
        name = values["format_name"]
        if name is None:
            name = next(filter(values.get, _SHORTHANDS), "cli")
        if name.lower() not in FORMATS:
            raise QmdError(f"Unknown --format value: {name}. Valid: {', '.join(FORMATS)}")
        return {"format_name": name.lower()}

    return spelled_out(parameters, chosen)(command)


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
