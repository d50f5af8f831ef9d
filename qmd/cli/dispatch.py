"""From arguments to a command, and from its errors to one line and an exit status."""

import errno
from importlib import import_module

from indexer.errors import QmdError
from qmd import __version__
from qmd.argv import GLOBAL_FLAGS, PEER_FLAGS, Split, command_places
from qmd.cli.invocation import Invocation

_MODULES = {
    "search": ("search", "vsearch", "vector-search", "query", "deep-search"),
    "memory_search": ("memory_search", "memory_get"),
    "documents": ("get", "multi-get", "ls"),
    "indexing": ("update", "embed", "pull", "cleanup", "status", "doctor", "init", "trust"),
    "collections": ("collection", "context"),
    "agents": ("mcp", "setup", "skill", "daemon"),
    "evaluation": ("eval", "bench"),
    "memory": ("memory",),
}
_ALIASES = {"vector-search": "vsearch", "deep-search": "query", "memory_search": "search", "memory_get": "get"}
_PLAIN_SEARCH_FLAGS = {"--json": False, "-n": True, "-c": True, "--collection": True, "--index": True}


def dispatch(argv: list[str], invocation: Invocation) -> int:
    message = None
    try:
        status = _run(argv, invocation)
    except QmdError as error:
        message, status = str(error), getattr(error, "status", 1)
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "; free some space and run the command again" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        message, status = f"{error.filename or 'qmd'}: {error.strerror or error}{remedy}", 1
    except MemoryError:
        message, status = "out of memory; the index is intact. Split the largest notes, or allow more memory", 1
    except Exception as error:
        if invocation.environment.flag("QMD_DEBUG"):
            import traceback

            invocation.error(traceback.format_exc())
        message, status = f"internal error ({error!r}); please report it, with the output of QMD_DEBUG=1", 1
    invocation.flush_warnings()
    if message:
        invocation.error(message)
    return status


def _run(argv: list[str], invocation: Invocation) -> int:
    argv = [word.encode(errors="replace").decode() for word in argv]
    places = command_places(argv)
    name, rest = (argv[places[0]], argv[: places[0]] + argv[places[0] + 1 :]) if places else ("", argv)
    if name in ("search", "update") and (status := _run_plainly(name, rest, invocation)) is not None:
        return status
    flags = dict(Split(argv, {**PEER_FLAGS, **GLOBAL_FLAGS}).flags)
    if not name and flags.keys() & {"-v", "--version"}:
        invocation.print(f"qmd {__version__}")
        return 0
    if "--skill" in flags:
        name, rest = "skill", ["show"]
    if name in ("", "help"):
        from qmd.texts import text

        invocation.print(text("help.txt").rstrip())
        return 0 if name or flags.keys() & {"-h", "--help"} else 1
    module = next((module for module, names in _MODULES.items() if name in names), None)
    if module is None:
        raise QmdError(f"Unknown command: {name}. Run 'qmd --help' for usage.")
    from qmd.cli.typer_bridge import invoke

    app = import_module(f"qmd.cli.commands.{module}").app
    return invoke(app, _ALIASES.get(name, name), f"qmd {name}", rest, invocation)


def _run_plainly(name: str, argv: list[str], invocation: Invocation) -> int | None:
    """Importing Typer takes longer than a keyword search, so the commonest calls go without it."""
    split = Split(argv, _PLAIN_SEARCH_FLAGS if name == "search" else {"--index": True})
    flags = dict(split.flags)
    if (
        split.unknown
        or split.lacks_value
        or bool(split.words) != (name == "search")
        or not (flags.get("-n") or "1").isdecimal()
    ):
        return None
    if any(word[:1] == "-" and word[2:].isdecimal() for word in split.words):
        return None
    invocation.index_name = flags.get("--index")
    if name == "update":
        from qmd.cli.plain.update import run_update

        return run_update(invocation)
    from qmd.cli.plain.search import SearchOptions, run_search

    collections = [value for flag, value in split.flags if flag in ("-c", "--collection") and value is not None]
    limit = flags.get("-n")
    options = SearchOptions("json" if "--json" in flags else "cli", int(limit) if limit else None, collections)
    run_search(invocation, "keyword", split.words, options)
    return 0
