"""`qmd hook`, once `run_hook` has read stdin."""

from typing import Annotated

from typer import Argument, Context

from indexer.errors import QmdError
from qmd.cli.invocation import Invocation
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.conversations import under_way
from qmd.hooks.caller import Caller, caller_of
from qmd.index.given import Given
from qmd.index.opened import Index
from qmd.texts import NO_MEMORY

app = new_app()
hook = new_app("For a client's hooks, which send JSON on stdin. Always exits 0. `qmd setup --apply` installs them.")
app.add_typer(hook, name="hook")

Input = Annotated[str, Argument(metavar="[json]", help="The client's JSON, if it is not on stdin.", show_default=False)]


@hook.command()
def prompt(context: Context, text: Input = "") -> None:
    """Print the few lines of memory that bear on a prompt, or nothing."""
    from qmd.hooks.prompt import recall_for

    out = invocation_of(context)
    caller, index = _opened(out, text)
    _print(out, caller, "prompt", recall_for(index, caller.payload.prompt, Given(index, caller.payload.context_id)))


@hook.command()
def start(context: Context, text: Input = "") -> None:
    """Print where the last conversations left off and the notes to start with, and load the models."""
    from qmd.hooks.start import opening

    out = invocation_of(context)
    caller, index = _opened(out, text)
    given = Given(index, caller.payload.context_id)
    _print(
        out, caller, "start", opening(index, caller.payload.source, given, with_notes=not caller.client.loads_the_notes)
    )


@hook.command()
def end(context: Context, text: Input = "") -> None:
    """Have the conversation that has ended kept and indexed, in the background."""
    from qmd.index.background import backlog

    _, index = _opened(invocation_of(context), text, has_ended=True)
    if index.found.kept:
        backlog.start(index)


def _opened(out: Invocation, text: str, *, has_ended: bool = False) -> tuple[Caller, Index]:
    """Open the memory of the caller's project. One set of hooks runs in every project, so there may be none."""
    caller = caller_of(text, out.environment)
    out.environment = caller.environment
    index = out.open()
    if index.has_a_memory():
        index.adopt_workspace()
    index.adopt_conversations()
    if not index.scope():
        raise QmdError(f"{NO_MEMORY}{index.environment.directory}; `qmd init --layout daily` starts one there")
    if index.collections != index.note_collections and caller.payload.session_id:
        under_way.note(index.found.project, index.environment, has_ended=has_ended)
    return caller, index


def _print(out: Invocation, caller: Caller, event: str, recalled: str) -> None:
    if output := caller.client.hook_output(event, recalled):
        out.print(output)
