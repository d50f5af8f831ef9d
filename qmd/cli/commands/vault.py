"""`qmd memory vault`: the only way to the vault."""

import getpass
import os
import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from indexer.errors import QmdError
from qmd.cli.invocation import Invocation
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.config.layouts import PLAIN_VAULT
from qmd.memory import Workspace

if TYPE_CHECKING:
    from qmd.memory.vault import Vault

app = new_app("Keep credentials encrypted. Each access is confirmed and logged.")

Name = Annotated[str, Argument(metavar="<name>")]
Yes = Annotated[bool, Option("--yes", help="Confirm without being asked, as in a script.")]


def _opened(context: Context, name: str, yes: bool) -> tuple[Invocation, "Vault"]:
    from qmd.memory.vault import Vault

    out = invocation_of(context)
    action = str(context.command.name)
    workspace = Workspace(out.open())
    vault = Vault(workspace)
    if action != "import" and vault.plain_file():
        out.notice(
            f"{PLAIN_VAULT} is not encrypted; `qmd memory vault import` copies it into the vault and leaves it as it is"
        )
    questions = [f"Vault: {action} {name}?".replace(" ?", "?")]
    if workspace.config.triple_confirm and action == "get":
        questions += ["Is it for this task alone?", "Will it stay out of logs and notes?"]
    if yes:
        vault.log(action, name, "confirmed by --yes")
    elif all(out.confirm(question) for question in questions):
        vault.log(action, name, "confirmed")
    else:
        vault.log(action, name, "refused")
        raise QmdError("the vault needs confirmation: answer at a terminal, or pass --yes")
    return out, vault


@app.command("set")
def set_item(context: Context, name: Name, yes: Yes = False) -> None:
    """Store a value. It is asked for, or read from stdin, so that no shell history holds it."""
    out, vault = _opened(context, name, yes)
    if os.isatty(0):
        value = getpass.getpass(f"Value of {name}: ")
    else:
        value = sys.stdin.buffer.read().decode(errors="surrogateescape").removesuffix("\n")
    if not value:
        raise QmdError("the value is empty, so nothing was stored")
    vault.change({name: value})
    out.print(f"✓ Stored '{name}'")


@app.command()
def get(context: Context, name: Name, yes: Yes = False) -> None:
    """Print a value."""
    out, vault = _opened(context, name, yes)
    if out.terminals[0]:
        out.print(vault.get(name))
    else:
        out.write_out(f"{vault.get(name)}\n".encode(errors="surrogateescape"))


@app.command("list")
def list_items(context: Context, yes: Yes = False) -> None:
    """List the names."""
    out, vault = _opened(context, "", yes)
    out.print(*(sorted(vault.items()) or ["The vault is empty."]))


@app.command()
def remove(context: Context, name: Name, yes: Yes = False) -> None:
    """Remove a value."""
    out, vault = _opened(context, name, yes)
    vault.get(name)
    vault.change({name: None})
    out.print(f"✓ Removed '{name}'")


@app.command("import")
def import_plain(context: Context, yes: Yes = False) -> None:
    """Copy a plain 30-VAULT.md into the vault. The file stays, for you to delete."""
    out, vault = _opened(context, "", yes)
    names = vault.import_plain()
    out.print(
        f"✓ Imported {len(names)} items. Check them with `qmd memory vault list`, then delete {PLAIN_VAULT} yourself."
    )
