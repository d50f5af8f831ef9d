"""The resident process's entry point, and what it does with each kind of request.

The handlers import what they need when they first run, so that the process listens as early as it can.
"""

from typing import Any

from qmd.resident import server
from qmd.resident.server import Caller


def main(path: str) -> None:
    server.detach()
    server.serve(path, HANDLERS)


def _run_command(caller: Caller, request: Any) -> None:
    from qmd.cli.dispatch import dispatch
    from qmd.cli.invocation import Invocation, RunInCallerError
    from qmd.config.environment import Environment, spelled_directory

    argv, directory, variables, terminals, started = request
    invocation = Invocation(
        Environment(spelled_directory(directory, variables), variables),
        lambda data: caller.send("out", data),
        lambda data: caller.send("err", data),
        terminals,
        started,
        check=caller.check,
    )
    try:
        caller.send("exit", dispatch(argv, invocation))
    except RunInCallerError:
        caller.send("declined", None)


def _run_search(caller: Caller, request: Any) -> None:
    from indexer.monitor import Monitor
    from qmd.mcp_server.delegation import answer

    monitor = Monitor(notify=lambda notice: caller.send("err", notice.encode(errors="replace")), check=caller.check)
    output = answer(request, monitor)
    if output is None:
        caller.send("declined", "running without the resident process: qmd was upgraded; restart this server")
        return
    caller.send("out", output)
    caller.send("exit", 0)


HANDLERS: server.Handlers = {"run": _run_command, "search": _run_search}
