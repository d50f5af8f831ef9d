"""Running a Typer command with qmd's rules for flags, and without touching the process's own streams."""

import inspect
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import cache
from importlib import import_module
from typing import Any

import typer

from indexer.errors import QmdError
from qmd import __version__
from qmd.argv import COMMON_FLAGS, GLOBAL_FLAGS, Split
from qmd.cli.invocation import Invocation

_SUBCOMMAND_ALIASES = {"info": "show", "rm": "remove", "mv": "rename", "set-update": "update-cmd"}
_WITHOUT_PEER_FLAGS = ("qmd memory", "qmd eval", "qmd setup")
"""No script for tobi/qmd calls these commands, so a flag that means nothing to one of them is a mistake."""
_HELP_WIDTH = 110


def new_app(help_text: str = "") -> typer.Typer:
    return typer.Typer(help=help_text, add_completion=False, rich_markup_mode=None, pretty_exceptions_enable=False)


def invocation_of(context: typer.Context) -> Invocation:
    invocation: Invocation = context.obj
    return invocation


@cache
def commands_in(module: str) -> Any:
    return typer.main.get_group(import_module(f"qmd.cli.commands.{module}").app)


def flags_of(command: Any) -> dict[str, bool]:
    """The flags of a command and of all its subcommands, and whether each takes a value."""
    options = [parameter for parameter in command.params if parameter.param_type_name == "option"]
    flags = {flag: not option.is_flag for option in options for flag in (*option.opts, *option.secondary_opts)}
    for subcommand in getattr(command, "commands", {}).values():
        flags |= flags_of(subcommand)
    return flags


def take_command(
    path: str, argv: list[str], names: Collection[str], load: Callable[[str], Any]
) -> tuple[str, list[str]]:
    """The first word, which should be one of `names` and is empty if there is none; and the other arguments."""
    known = dict(COMMON_FLAGS)
    if Split(argv[: _first_word(argv, known)], known).unknown:  # only a command knows whether its flag takes a value
        for name in [name for name in names if name in argv] or names:
            known |= flags_of(load(name))
    place = _first_word(argv, known)
    if unknown := Split(argv[:place], known).unknown:
        raise QmdError(f"Unknown option: {unknown[0]}. Run '{path} --help' for usage.")
    return "".join(argv[place : place + 1]), argv[:place] + argv[place + 1 :]


def _first_word(argv: list[str], known: dict[str, bool]) -> int:
    return min(Split(argv, known).word_places, default=len(argv))


def invoke(command: Any, path: str, argv: list[str], invocation: Invocation) -> int:
    """Run a command, or one of its subcommands. `path` is its name as typed, such as `qmd memory`."""
    context = typer.Context(
        command, info_name=path, obj=invocation, max_content_width=_HELP_WIDTH, terminal_width=_HELP_WIDTH
    )
    if hasattr(command, "commands"):
        return _invoke_subcommand(context, argv)
    given = _split_for(command, argv)
    if given.has("-h", "--help"):
        invocation.print(context.get_help())
        return 0
    if given.has("-v", "--version"):
        invocation.print(f"qmd {__version__}")
        return 0
    try:
        arguments = _parse(context, _own_arguments(context, given))
    except typer.TyperException as error:
        raise _mistake(context, " ".join(error.format_message().split()).rstrip(".")) from error
    _apply_global_flags(invocation, given)
    # Typer's wrapper collects the arguments of all calls in one dict, so the resident process's threads would mix them.
    function = command.callback.__wrapped__
    context_name = next(iter(inspect.signature(function).parameters))
    return function(**{context_name: context}, **arguments) or 0


def _invoke_subcommand(context: typer.Context, argv: list[str]) -> int:
    path = context.command_path
    subcommands = context.command.commands  # type: ignore[attr-defined]
    name, rest = take_command(path, argv, subcommands, subcommands.get)
    if subcommand := subcommands.get(name) or subcommands.get(_SUBCOMMAND_ALIASES.get(name)):
        return invoke(subcommand, f"{path} {name}", rest, context.obj)
    if name not in ("", "help"):
        raise QmdError(f"Unknown subcommand: {name}. Run '{path} --help' for usage.")
    if path == "qmd context" and not name and not Split(rest).has("-h", "--help"):  # as in tobi/qmd
        raise QmdError("Usage: qmd context <add|list|rm>")
    invocation_of(context).print(context.get_help())
    return 0


def _split_for(command: Any, argv: list[str]) -> Split:
    """A search that lacks a query takes a first flag that is not its own as one: an agent may ask about `--dry-run`."""
    own = flags_of(command)
    known = COMMON_FLAGS | own
    given = Split(argv, known)
    if given.words or not any(parameter.name == "query" for parameter in command.params):
        return given
    if Split(argv[:1], GLOBAL_FLAGS | own).unknown:
        given = Split(argv[1:], known)
        given.words.insert(0, argv[0])
    return given


def _own_arguments(context: typer.Context, given: Split) -> list[str]:
    """The command's own flags, then `--` and the words. Typer would read `-cache` as `-c ache`, but not after `--`."""
    path = context.command_path
    own = flags_of(context.command)
    idle = [flag for flag in dict(given.flags) if flag not in own and flag not in GLOBAL_FLAGS]
    if given.unknown:
        raise QmdError(
            f"Unknown option: {given.unknown[0]}; see `{path} --help`, or put text that starts with - after --"
        )
    if idle and path.startswith(_WITHOUT_PEER_FLAGS):
        raise _mistake(context, f"Unknown option: {idle[0]}")
    if given.lacks_value:
        raise _mistake(context, f"{given.lacks_value} needs a value")
    if idle:
        invocation_of(context).notice(f"{', '.join(idle)}: no effect on `{path}`")
    flags = [part for flag in given.flags if flag[0] in own for part in flag if part is not None]
    return [*flags, "--", *given.words]


def _parse(context: typer.Context, argv: list[str]) -> dict[str, Any]:
    """The value of each of the command's parameters."""
    command = context.command
    texts, extra, _ = command.make_parser(context).parse_args(argv)
    positional = [each for each in command.params if each.param_type_name == "argument"]
    usage = " ".join([f"Usage: {context.command_path} [options]", *(each.metavar or each.name for each in positional)])
    if extra:
        raise _mistake(context, f"{usage} (Got unexpected extra argument(s) ({' '.join(extra)}))")
    if any(each.required and texts[each.name] is None for each in positional):
        raise _mistake(context, usage)
    return {each.name: _converted(context, each, texts.get(each.name)) for each in command.params}


def _converted(context: typer.Context, parameter: Any, text: Any) -> Any:
    """Typer converts values with pydantic, whose import takes as long as a keyword search. So plain ones go without."""
    kind = parameter.type_descriptor.annotation
    if text is None and not parameter.required:
        return parameter.default
    if text is not None and kind in (str, bool, list[str], int, float) and not parameter.type_descriptor.is_ranged:
        with suppress(ValueError):  # Typer says what is wrong
            return kind(text)
    return parameter.process_value(context, text)


def _mistake(context: typer.Context, problem: str) -> QmdError:
    return QmdError(f"{problem}; see `{context.command_path} --help`")


def _apply_global_flags(invocation: Invocation, given: Split) -> None:
    invocation.index_name = given.value("--index")
    if deadline := given.value("--deadline"):
        invocation.environment = invocation.environment.with_variables(QMD_DEADLINE=deadline)
    if given.has("--no-gpu"):
        invocation.environment = invocation.environment.with_variables(QMD_FORCE_CPU="1")
