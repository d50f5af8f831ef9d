"""`qmd memory VERB`."""

import inspect
import sys
from collections.abc import Callable
from typing import Annotated, Any

from typer import Argument, Context, Option

from indexer.limits import MAX_REQUEST_BYTES
from qmd.cli.commands import memory_search, vault
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.memory.registry import VERBS, Verb
from qmd.memory.workspace import Workspace

app = new_app()
memory = new_app("Recall, write and tidy memory. Every verb takes --json. Give text as - to read it from stdin.")
app.add_typer(memory, name="memory")
memory.command("search")(memory_search.memory_search)
memory.command("get")(memory_search.memory_get)

_SINGULAR = {"tags": "tag", "options": "option", "steps": "step", "entities": "entity", "properties": "property"}
_FROM_STDIN = ("text", "content", "words", "draft")
_ONE_WORD = ("format", "file", "path", "folder")
_HIDDEN = ("daily_append", "daily_get", "longterm_append", "longterm_search")


def _command(verb: Verb) -> Callable[..., None]:
    """Positional parameters become arguments and the others options. A last argument of text may be several words."""
    keyword = inspect.Parameter.KEYWORD_ONLY
    parameters = [inspect.Parameter("typer_context", keyword, annotation=Context)]
    positional = [parameter.name for parameter, _, _ in verb.parameters() if parameter.kind is not keyword]
    joined = positional[0] if len(positional) == 1 and positional[0] not in _ONE_WORD else None
    for parameter, kind, description in verb.parameters():
        name = parameter.name
        if parameter.kind is keyword:
            info = Option(
                f"--{_SINGULAR.get(name, name).replace('_', '-')}",
                help=description + " Repeatable." * (name in _SINGULAR),
            )
        else:
            info = Argument(
                metavar=f"<{name}>" if parameter.default is parameter.empty else f"[{name}]",
                help=description,
                show_default=False,
            )
            kind = list[str] | None if name == joined else kind
        parameters.append(parameter.replace(kind=keyword, annotation=Annotated[kind, info]))
    for name, description in (("json", "Print JSON."), ("reveal", "Show secrets rather than covering them.")):
        flag = Annotated[bool, Option(f"--{name}", help=description)]
        parameters.append(inspect.Parameter(name, keyword, default=False, annotation=flag))

    def run(typer_context: Context, json: bool, reveal: bool, **arguments: Any) -> None:
        out = invocation_of(typer_context)
        if joined:
            arguments[joined] = " ".join(arguments[joined]) if arguments[joined] else None
        if joined in _FROM_STDIN and arguments[joined] == "-":
            arguments[joined] = sys.stdin.buffer.read(4 * MAX_REQUEST_BYTES + 1).decode(errors="replace")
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


for declared in sorted(VERBS.values(), key=lambda each: (each.writes, each.name)):
    memory.command(declared.name, help=declared.summary, hidden=declared.name in _HIDDEN)(_command(declared))
memory.add_typer(vault.app, name="vault")
