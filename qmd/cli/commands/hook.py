"""`qmd hook`, once `run_hook` has read stdin."""

from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Context

from indexer.errors import QmdError
from qmd.cli.invocation import Invocation
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.hooks import finding
from qmd.hooks.payload import Payload, read_payload
from qmd.index.opened import Index

app = new_app()
hook = new_app("For a client's hooks, which send JSON on stdin. Always exits 0. See `qmd setup claude --hooks`.")
app.add_typer(hook, name="hook")

Input = Annotated[str, Argument(metavar="[json]", help="The client's JSON, if it is not on stdin.", show_default=False)]


@hook.command()
def prompt(context: Context, text: Input = "") -> None:
    """Print the few lines of memory that bear on a prompt, or nothing."""
    from qmd.hooks.prompt import recall_for

    out = invocation_of(context)
    payload = read_payload(text)
    for index, is_the_clients in _memories(out, payload):
        recalled = recall_for(index, payload.prompt, payload.session_id, is_all_memory=is_the_clients)
        if recalled:
            out.print(recalled)
            return


@hook.command()
def start(context: Context, text: Input = "") -> None:
    """Print the notes that a conversation starts with, and load the models."""
    from qmd.hooks.start import begin, booted

    out = invocation_of(context)
    payload = read_payload(text)
    memories = list(_memories(out, payload))
    for index, _ in memories:
        begin(index, payload.source, payload.session_id)
    index, is_the_clients = memories[0]
    notes = "" if is_the_clients else booted(index, payload.session_id)  # a client loads its own
    if notes:
        out.print(notes)


def _memories(out: Invocation, payload: Payload) -> Iterator[tuple[Index, bool]]:
    """That of the conversation's folder, and then the client's own. With each, whether it is the latter."""
    directory = out.environment.path(payload.cwd or ".")
    out.environment = out.environment._replace(directory=directory)
    index = out.open()
    has_a_memory = index.has_a_memory()
    if has_a_memory:
        yield index, False
    folder = finding.clients_own_memory(index, payload)
    if folder:
        out.environment = out.environment.with_variables(QMD_WORKSPACE=str(folder))
        yield out.open(), True
    elif not has_a_memory:
        raise QmdError(f"there is no memory for {directory}; `qmd init --layout daily` starts one there")
