"""`qmd hook`, once `run_hook` has read stdin."""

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
    index, _ = _open_memory(out, payload)
    _print(out, recall_for(index, payload.prompt, payload.session_id))


@hook.command()
def start(context: Context, text: Input = "") -> None:
    """Print the notes that a conversation starts with, and load the models."""
    from qmd.hooks.start import start

    out = invocation_of(context)
    payload = read_payload(text)
    index, is_the_clients = _open_memory(out, payload)
    _print(out, start(index, payload.source, payload.session_id, has_long_term_memory=is_the_clients))


def _open_memory(out: Invocation, payload: Payload) -> tuple[Index, bool]:
    """Also says whether it is the client's own."""
    directory = out.environment.path(payload.cwd or ".")
    out.environment = out.environment._replace(directory=directory)
    index = out.open()
    if index.has_a_memory():
        return index, False
    folder = finding.clients_own_memory(out.environment, payload)
    if folder is None:
        raise QmdError(f"there is no memory for {directory}; `qmd init --layout daily` starts one there")
    out.environment = out.environment.with_variables(QMD_WORKSPACE=str(folder))
    return out.open(), True


def _print(out: Invocation, text: str) -> None:
    if text:
        out.print(text)
