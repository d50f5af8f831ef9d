"""`setup`, and `conversations`."""

from collections.abc import Callable
from typing import Annotated

from typer import Argument, Context, Option

from indexer.errors import QmdError
from qmd.cli import options as shared
from qmd.cli.invocation import Invocation
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.clients import CLIENTS
from qmd.clients.base import Client
from qmd.conversations import folders, removing
from qmd.conversations.choices import read_choices
from qmd.operations import maintenance
from qmd.setup import install, printing
from qmd.setup.install import Change

app = new_app()
conversations = new_app("Choose the projects whose conversations qmd reads and keeps.")
app.add_typer(conversations, name="conversations")

Folder = Annotated[
    str,
    Argument(metavar="[folder]", help="A project, or a folder of projects. [default: this one]", show_default=False),
]


@app.command()
def setup(
    context: Context,
    target: Annotated[str, Argument(metavar=f"[{'|'.join(printing.TARGETS)}]", show_default=False)] = "",
    apply: Annotated[bool, Option("--apply", help="Install the tools, hooks and rules, and fetch the models.")] = False,
    remove: Annotated[bool, Option("--remove", help="With --apply: undo that.")] = False,
    read_only: Annotated[bool, Option("--read-only", help="With --apply: no tools that write memory.")] = False,
    json: shared.Json = False,
    hooks: Annotated[bool, Option("--hooks", help="Print the hooks, and not the tools.")] = False,
    legacy: Annotated[bool, Option("--legacy", help="Print for OpenClaw up to 2026.7.35.")] = False,
    zone: Annotated[str | None, Option("--tz", help="For jobs: their time zone. [default: yours]")] = None,
    model: Annotated[str | None, Option("--model", help="For jobs: their chat model. [default: the agent's]")] = None,
) -> int:
    """Give a client, or every client that is found, a memory. Without --apply it only prints, and changes no file."""
    out = invocation_of(context)
    if target and not (apply or remove):
        where, content = printing.instructions(out.open(), target, legacy=legacy, zone=zone, model=model, hooks=hooks)
        _print_instructions(out, target, where, content, json=json)
        return 0
    if legacy or json or (target and target not in CLIENTS):
        clients = ", ".join(CLIENTS)
        raise QmdError(f"--apply and --remove are for {clients}, or for all that are found, without --legacy or --json")
    if remove:
        return _remove(out, target, apply=apply)
    return _install(out, target, may_write=not read_only, apply=apply)


def _print_instructions(out: Invocation, target: str, where: str, content: object, *, json: bool) -> None:
    if target == "agents-md":
        out.notice(where)  # on stderr, so that the rules can be appended to a file
    elif not json:
        out.print(where, "")
    if not isinstance(content, str):
        out.print_json(content)
    elif json:
        out.print_json({"text": content})
    else:
        out.print(content)


def _for_each(
    out: Invocation, clients: list[Client], work: Callable[[Client], list[Change]], *, apply: bool
) -> list[Client]:
    """Do the work for each client, and return those where it succeeded. One's broken file does not stop the rest."""
    succeeded = []
    for client in clients:
        try:
            changes = work(client)
        except (QmdError, OSError) as error:
            out.error(f"{client.title}: {error}")
            continue
        succeeded.append(client)
        out.print(f"{client.title}:{'' if changes else ' nothing to change'}")
        for file, action, subjects in changes:
            place = " ".join([out.environment.abbreviated(file), *[f"({', '.join(subjects)})"] * bool(subjects)])
            out.print(f"  {action if apply else f'to be {action}:'} {place}")
    return succeeded


def _install(out: Invocation, target: str, *, may_write: bool, apply: bool) -> int:
    environment = out.environment
    clients = [CLIENTS[target]] if target else install.installed_clients(environment)
    if not clients:
        raise QmdError(f"no client was found; name one of {', '.join(CLIENTS)}")
    index = out.open()
    done = _for_each(
        out, clients, lambda each: install.install(index, each, may_write=may_write, apply=apply), apply=apply
    )
    if not done:
        return 1
    out.print("", "qmd will read these conversations, past and future, of all your projects:")
    out.print(*(f"  {each.title}: {each.conversations or 'all but those of subagents'}" for each in done))
    out.print(
        "It keeps what was said and the shell commands that worked, with secrets masked, for you alone, in",
        f"{environment.abbreviated(folders.all_conversations(environment))}. Each project recalls only its own.",
        "What is recalled from one client, or from its own notes, reaches the model of any other that uses qmd.",
        "To leave a project out, run `qmd conversations exclude` in it. To undo: `qmd setup --remove --apply`.",
        "",
    )
    if not apply:
        out.print("Nothing was changed. Add --apply to do it.")
        return int(done != clients)
    try:
        maintenance.pull(index)
    except QmdError as error:
        out.error(f"The models could not be fetched: {error}. qmd answers from keywords until `qmd pull` succeeds")
        return 1
    out.print(*(each.advice for each in done if each.advice), "✓ Ready. Start a new conversation.")
    return int(done != clients)


def _remove(out: Invocation, target: str, *, apply: bool) -> int:
    environment = out.environment
    clients = [CLIENTS[name] for name in ([target] if target else read_choices(environment).clients)]
    done = _for_each(out, clients, lambda each: install.remove(environment, each, apply=apply), apply=apply)
    if not clients:
        out.print("No client is set up.")
    if not apply:
        out.print("Nothing was changed. Add --apply to do it.")
        return int(done != clients)
    for client in CLIENTS.values():
        if target in ("", client.name) and client.has_the_plugin(environment):
            out.print(
                f"{client.title} still has the qmd plugin, and qmd keeps its conversations until you uninstall that."
            )
        elif client in done:
            out.print(f"qmd no longer reads or keeps the conversations of {client.title}.")
    kept, caches = (
        environment.abbreviated(each(environment)) for each in (folders.all_conversations, folders.all_caches)
    )
    out.print(
        f"What was kept is in {kept}, by project and client. To delete it, remove that folder",
        f"and {caches}, and run `qmd cleanup` in each project that has notes of its own.",
    )
    return int(done != clients)


@conversations.command()
def exclude(context: Context, folder: Folder = ".") -> None:
    """Leave a project out, and delete the copies of its conversations that the clients still have."""
    out = invocation_of(context)
    path = out.environment.path(folder)
    if not path.is_dir():
        raise QmdError(f"{path} is not a folder")
    out.environment = out.environment._replace(directory=path)
    staying = removing.exclude(path, out.environment)
    index = out.open()
    if index.paths.catalog.exists():
        maintenance.cleanup(index)
    out.print(f"✓ qmd neither reads nor keeps the conversations of {index.found.project}, or of any project in it.")
    if staying:
        out.print(
            "These copies are all that is left of their conversations. They are not searched; delete them if you wish:"
        )
        out.print(*(f"  {out.environment.abbreviated(copy)}" for copy in staying))


@conversations.command()
def include(context: Context, folder: Folder = ".") -> None:
    """Take in again a project that was left out."""
    out = invocation_of(context)
    path = out.environment.path(folder)
    if above := removing.include(path, out.environment):
        raise QmdError(f"all of {above} is left out; name that folder")
    out.print(f"✓ The conversations in {path} count again.")
