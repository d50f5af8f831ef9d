"""Connecting agents: `mcp` and `skill`; and `daemon`."""

import os
import time
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from indexer.errors import QmdError
from indexer.monitor import Monitor
from qmd.cli import options as shared
from qmd.cli.invocation import Invocation
from qmd.cli.options import FORMATS
from qmd.cli.typer_bridge import invocation_of, new_app
from qmd.mcp_server import background
from qmd.resident import client, wire
from qmd.texts import text

app = new_app()

# Scripts for tobi/qmd may pass one of its formats to any command. Here those mean text.
_REPLY_FORMATS = ("text", *FORMATS)
skill = new_app("The skill that teaches an agent to use qmd.\n\nUsage: qmd skill <show|install> [options]")
app.add_typer(skill, name="skill")


@app.command()
def mcp(
    context: Context,
    action: Annotated[str, Argument(metavar="[stop]")] = "",
    http: Annotated[bool, Option("--http", help="Serve HTTP rather than stdio.")] = False,
    port: Annotated[int, Option("--port", min=0, max=65535)] = 8181,
    host: Annotated[
        str, Option("--host", help="Any but a loopback address needs QMD_MCP_TOKEN. [default: localhost]")
    ] = "",
    daemon: Annotated[
        bool, Option("--daemon", help="With --http: run in the background, until `qmd mcp stop`.")
    ] = False,
    write: Annotated[bool, Option("--write", help="Also offer the tools that write memory.")] = False,
    reply_format: Annotated[
        str, Option("--format", help="How the memory tools reply: text, for a model, or json, for a program.")
    ] = "text",
) -> None:
    """Serve memory to agents over the Model Context Protocol."""
    out = invocation_of(context)
    host = host or out.environment.get("QMD_HOST") or "localhost"
    if action not in ("", "stop") or (daemon and not http):
        raise QmdError("Usage: qmd mcp [--write] [--http [--port N] [--host H] [--daemon]], or qmd mcp stop")
    if reply_format not in _REPLY_FORMATS:
        raise QmdError(f"unknown format '{reply_format}'; choose text or json")
    if action:
        out.print(background.stop(out.open()))
    elif daemon:
        arguments = ["--host", host, "--port", str(port), "--format", reply_format, *["--write"] * write]
        pid, log = background.start(out.open(), arguments)
        out.print(f"Started on http://{host}:{port}/mcp (PID {pid})", f"Logs: {log}")
    else:
        _serve(out, (host, port) if http else None, may_write=write, as_text=reply_format != "json")


def _serve(out: Invocation, address: tuple[str, int] | None, *, may_write: bool, as_text: bool) -> None:
    """Serve HTTP at the address or, without one, stdio."""
    from qmd.mcp_server import transports
    from qmd.mcp_server.backend import Backend
    from qmd.mcp_server.server import build_server

    environment = out.environment if address else out.environment.with_variables(QMD_CLIENT_PID=str(os.getppid()))
    backend = Backend(environment, out.index_name, Monitor(out.notice))
    server = build_server(backend, may_write=may_write, as_text=as_text, follows_callers=not address)
    if not address:
        transports.serve_stdio(server, out.results_descriptor)
        return
    listener = transports.listen(*address, environment)
    out.error(f"QMD MCP server listening on http://{address[0]}:{listener.getsockname()[1]}/mcp")
    with background.registered(backend.open()) if environment.flag(background.IS_BACKGROUND) else nullcontext():
        transports.serve_http(server, listener, backend)


@skill.command()
def show(context: Context) -> None:
    """Print the QMD skill."""
    invocation_of(context).print("QMD Skill", "", text("skill.md").rstrip())


@skill.command()
def install(
    context: Context,
    for_user: Annotated[bool, Option("--global", help="Install into ~/.agents/skills/qmd.")] = False,
    link: Annotated[bool, Option("--yes", help="Also link .claude/skills/qmd to it.")] = False,
    force: Annotated[bool, Option("-f", "--force", help="Replace an existing skill or link.")] = False,
) -> None:
    """Install the QMD skill into ./.agents/skills/qmd."""
    out = invocation_of(context)
    base = out.environment.home if for_user else out.environment.directory
    folder = base / ".agents/skills/qmd"
    claude = base / ".claude/skills/qmd"
    if folder.exists() and not force:
        raise QmdError(f"Skill already exists: {folder} (use --force to replace it)")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "SKILL.md").write_text(text("skill.md"), encoding="utf-8")
    out.print(f"✓ Installed QMD skill to {folder}")
    if not link:
        out.print(f"Tip: create a Claude symlink manually at {claude}, or pass --yes")
    elif claude.resolve() == folder.resolve():
        out.print(f"✓ Claude already sees the skill via {claude.parent}")
    else:
        _link(claude, folder, force=force)
        out.print(f"✓ Linked Claude skill at {claude}")


def _link(link: Path, folder: Path, *, force: bool) -> None:
    if os.path.lexists(link) and not (force and link.is_symlink()):
        raise QmdError(f"Claude skill path already exists: {link} (move it away; --force replaces a link)")
    link.parent.mkdir(parents=True, exist_ok=True)
    link.unlink(missing_ok=True)
    link.symlink_to(os.path.relpath(folder.resolve(), link.parent.resolve()), target_is_directory=True)


@app.command()
def daemon(
    context: Context, action: Annotated[str, Argument(metavar="<start|stop|status>")], json: shared.Json = False
) -> None:
    """Control the resident process, which keeps the models loaded. It starts and leaves by itself."""
    if action not in ("start", "stop", "status"):
        raise QmdError("Usage: qmd daemon <start|stop|status>")
    if not wire.is_supported:
        raise QmdError("this platform has no resident process; commands load the models themselves")
    out = invocation_of(context)
    path = wire.address()
    if action == "start" and not client.ask(path, "status"):
        client.start(path, time.monotonic() + client.START_SECONDS)
    state = client.ask(path, "status")
    if action == "start" and not state:
        raise QmdError("the resident process did not start; QMD_DAEMON=0 runs commands without it")
    if action == "stop" and state:
        client.ask(path, "stop")
    is_running = bool(state) and action != "stop"
    if json:
        facts = state if is_running else {}
        out.print_json({"running": is_running, "socket": path, **facts})
    elif is_running:
        out.print(f"Running (PID {state['pid']}).")
    elif state:
        out.print(f"Stopped (PID {state['pid']}).")
    else:
        out.print("Not running.")
