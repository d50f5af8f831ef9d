"""From arguments to a command, and from its errors to one line and an exit status."""

import errno
from contextlib import suppress
from typing import Any

from indexer.errors import QmdError
from indexer.support.strings import encodable
from qmd import __version__
from qmd.argv import Split
from qmd.cli.invocation import Invocation
from qmd.index.crashes import cause_of
from qmd.texts import text

_MODULES = {
    "search": ("search", "vsearch", "vector-search", "query", "deep-search"),
    "memory_search": ("memory_search", "memory_get"),
    "documents": ("get", "multi-get", "ls"),
    "update": ("update",),
    "indexing": ("embed", "pull", "cleanup", "status", "doctor", "init", "trust"),
    "collections": ("collection", "context"),
    "agents": ("mcp", "skill", "daemon"),
    "setup": ("setup", "conversations"),
    "hook": ("hook",),
    "evaluation": ("eval", "bench"),
    "memory": ("memory",),
}
"""The commands in each module of `qmd.cli.commands`. Only the module of the command that runs is imported."""
_MODULE_OF = {name: module for module, names in _MODULES.items() for name in names}
_ALIASES = {"vector-search": "vsearch", "deep-search": "query", "memory_search": "search", "memory_get": "get"}


def dispatch(argv: list[str], invocation: Invocation) -> int:
    message, status = "", 1
    try:
        status = _run(list(map(_as_text, argv)), invocation)
    except QmdError as error:
        message = str(error)
        status = getattr(error, "status", 1)  # a failed update hook passes on its own
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "; free some space and run the command again" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        message = f"{error.filename or 'qmd'}: {error.strerror or error}{remedy}"
    except MemoryError as error:
        message = cause_of(error)
    except Exception as error:
        if invocation.environment.flag("QMD_DEBUG"):
            import traceback

            invocation.error(traceback.format_exc())
        message = f"{cause_of(error)}, with the output of QMD_DEBUG=1"
    invocation.flush_warnings()
    if message:
        invocation.error(message)
    return status


def _as_text(argument: str) -> str:
    """In an ASCII locale, as cron's may be, Python hands over each byte of a UTF-8 argument as a surrogate."""
    with suppress(UnicodeError):
        return argument.encode(errors="surrogateescape").decode()
    return encodable(argument)


def _run(argv: list[str], invocation: Invocation) -> int:
    given = Split(argv)
    if given.words[:1] == ["search"]:
        from qmd.cli.searching import try_plain_search

        if try_plain_search(invocation, given):
            return 0
    from qmd.cli.typer_bridge import commands_in, invoke, take_command

    def load(name: str) -> Any:
        return commands_in(_MODULE_OF[name]).commands[_ALIASES.get(name, name)]

    name, rest = take_command("qmd", argv, _MODULE_OF, load)
    if name in _MODULE_OF:
        return invoke(load(name), f"qmd {name}", rest, invocation)
    if name not in ("", "help"):
        raise QmdError(f"Unknown command: {name}. Run 'qmd --help' for usage.")
    if given.has("--skill"):
        return _run(["skill", "show"], invocation)
    if given.has("-v", "--version"):
        invocation.print(f"qmd {__version__}")
        return 0
    invocation.print(text("help.txt").rstrip())
    return 0 if name or given.has("-h", "--help") else 1
