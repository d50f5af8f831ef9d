"""`qmd memory VERB`."""

import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Context, Option
from typer.core import TyperGroup

from indexer.errors import QmdError
from indexer.limits import MAX_REQUEST_BYTES
from indexer.sources.decode import decode_verbatim
from qmd.cli import options as shared
from qmd.cli.commands import memory_search, vault
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.memory import VERBS, Group, Verb, Workspace
from qmd.signatures import keyword

_KEYWORD = inspect.Parameter.KEYWORD_ONLY
_MOST_BYTES_IN_A_CHARACTER = 4
_SINGULAR = {"tags": "tag", "options": "option", "steps": "step", "entities": "entity", "properties": "property"}
_FROM_STDIN = ("text", "content", "words", "draft")
_ONE_WORD = ("format", "file", "path", "folder")


class _GroupedHelp(TyperGroup):
    """Typer groups commands only when it prints with Rich, which is slow to import."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        shown: list[Any] = [command for _, command in sorted(self.commands.items()) if not command.hidden]
        width = max(len(command.name) for command in shown)
        room = formatter.width - width - 6
        for group in Group:
            commands = [command for command in shown if command.rich_help_panel == group.value]
            if commands:
                with formatter.section(group.value):
                    formatter.write_dl([(each.name.ljust(width), each.get_short_help_str(room)) for each in commands])


def _joined_parameter(verb: Verb) -> str | None:
    """A verb's only argument may be given as several words, unless it is a name."""
    positional = [parameter.name for parameter, _, _ in verb.parameters() if parameter.kind is not _KEYWORD]
    if len(positional) == 1 and positional[0] not in _ONE_WORD:
        return positional[0]
    return None


def _option(name: str, description: str) -> Any:
    if name in _SINGULAR:
        return Option(f"--{_SINGULAR[name]}", help=f"{description} Repeatable.")
    return Option(f"--{name.replace('_', '-')}", help=description)


def _argument(parameter: inspect.Parameter, description: str) -> Any:
    is_required = parameter.default is parameter.empty
    metavar = f"<{parameter.name}>" if is_required else f"[{parameter.name}]"
    return Argument(metavar=metavar, help=description, show_default=False)


def _read_stdin() -> str:
    data = sys.stdin.buffer.read(_MOST_BYTES_IN_A_CHARACTER * (MAX_REQUEST_BYTES + 1))
    decoded = decode_verbatim(data)
    if decoded.is_guess:
        raise QmdError("the encoding of the text on stdin is ambiguous, so nothing was saved; send it as UTF-8")
    return decoded.text


def _command(verb: Verb) -> Callable[..., None]:
    """Make a command of a verb. Positional parameters become arguments, and the others options."""
    joined = _joined_parameter(verb)
    parameters = [inspect.Parameter("typer_context", _KEYWORD, annotation=Context)]
    for parameter, kind, description in verb.parameters():
        is_option = parameter.kind is _KEYWORD
        info = _option(parameter.name, description) if is_option else _argument(parameter, description)
        if parameter.name == joined:
            kind = list[str] | None
        parameters.append(parameter.replace(kind=_KEYWORD, annotation=Annotated[kind, info]))
    parameters += [keyword("json", shared.Json, False), keyword("reveal", shared.Reveal, False)]

    def run(typer_context: Context, json: bool, reveal: bool, **arguments: Any) -> None:
        out = invocation_of(typer_context)
        if verb.writes:
            out.needs_caller()
        if joined:
            arguments[joined] = " ".join(arguments[joined]) if arguments[joined] else None
        for name in _FROM_STDIN:
            if arguments.get(name) == "-":
                arguments[name] = _read_stdin()
        reply = verb.run(Workspace(out.open(reveal=reveal)), **arguments)
        if reply.is_file_content and not out.terminals[0]:
            out.write_out(reply.text.encode())
        elif json:
            out.print_json(reply.to_json())
        else:
            out.print(reply.text)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


memory = new_app("Recall, write and tidy memory. Every verb takes --json. Give text as - to read it from stdin.")
memory.command("search", rich_help_panel=Group.RECALL.value)(memory_search.memory_search)
memory.command("get", rich_help_panel=Group.RECALL.value)(memory_search.memory_get)
memory.add_typer(vault.app, name="vault", rich_help_panel=Group.TIDY.value)
for each in VERBS.values():
    add = memory.command(
        each.name, help=each.summary, hidden=each.group is Group.HIDDEN, rich_help_panel=each.group.value
    )
    add(_command(each))

app = new_app()
app.add_typer(memory, name="memory", cls=_GroupedHelp)
