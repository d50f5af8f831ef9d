"""From arguments to a command, and from its errors to one line and an exit status."""

import errno
from contextlib import suppress

from indexer.errors import QmdError
from qmd import __version__
from qmd.argv import COMMON_FLAGS, Split, word_places
from qmd.cli.invocation import Invocation

_MODULES = {
    "search": ("search", "vsearch", "vector-search", "query", "deep-search"),
    "memory_search": ("memory_search", "memory_get"),
    "documents": ("get", "multi-get", "ls"),
    "indexing": ("update", "embed", "pull", "cleanup", "status", "doctor", "init", "trust"),
    "collections": ("collection", "context"),
    "agents": ("mcp", "skill", "daemon"),
    "setup": ("setup", "conversations"),
    "hook": ("hook",),
    "evaluation": ("eval", "bench"),
    "memory": ("memory",),
}
_ALIASES = {"vector-search": "vsearch", "deep-search": "query", "memory_search": "search", "memory_get": "get"}
_PLAIN_SEARCH_FLAGS = {"--json": False, "--reveal": False} | dict.fromkeys(
    ("-n", "-c", "--collection", "--path", "--index"), True
)
_PLAIN_RECALL_FLAGS = {"--json": False, "--with-text": False, "--index": True, "--also": True}


def dispatch(argv: list[str], invocation: Invocation) -> int:
    message = None
    try:
        status = _run(argv, invocation)
    except QmdError as error:
        message = str(error)
        status = getattr(error, "status", 1)
    except BrokenPipeError:
        raise
    except OSError as error:
        remedy = "; free some space and run the command again" if error.errno in (errno.ENOSPC, errno.EDQUOT) else ""
        message = f"{error.filename or 'qmd'}: {error.strerror or error}{remedy}"
        status = 1
    except MemoryError:
        message = "out of memory; the index is intact. Split the largest notes, or allow more memory"
        status = 1
    except Exception as error:
        if invocation.environment.flag("QMD_DEBUG"):
            import traceback

            invocation.error(traceback.format_exc())
        message = f"internal error ({error!r}); please report it, with the output of QMD_DEBUG=1"
        status = 1
    invocation.flush_warnings()
    if message:
        invocation.error(message)
    return status


def _as_text(argument: str) -> str:
    """In an ASCII locale, as cron's may be, Python hands over each byte of a UTF-8 argument as a surrogate."""
    with suppress(UnicodeError):
        return argument.encode(errors="surrogateescape").decode()
    return argument.encode(errors="replace").decode()


def _run(argv: list[str], invocation: Invocation) -> int:
    argv = list(map(_as_text, argv))
    known = _flags_to_expect(argv)
    places = word_places(argv, known)
    rest = list(argv)
    name = rest.pop(places[0]) if places else ""
    if name in _PLAIN_COMMANDS:
        status = _PLAIN_COMMANDS[name](rest, invocation)
        if status is not None:
            return status
    flags = dict(Split(argv, known).flags)
    if not name and flags.keys() & {"-v", "--version"}:
        invocation.print(f"qmd {__version__}")
        return 0
    if "--skill" in flags:
        name = "skill"
        rest = ["show"]
    if name in ("", "help"):
        from qmd.texts import text

        invocation.print(text("help.txt").rstrip())
        was_asked_for = name == "help" or flags.keys() & {"-h", "--help"}
        return 0 if was_asked_for else 1
    module = next((module for module, names in _MODULES.items() if name in names), None)
    if module is None:
        strays = Split(argv[: places[0]], known).unknown
        problem = f"Unknown option: {strays[0]}" if strays else f"Unknown command: {name}"
        raise QmdError(f"{problem}. Run 'qmd --help' for usage.")
    from qmd.cli.typer_bridge import commands_in, invoke

    return invoke(commands_in(module).commands[_ALIASES.get(name, name)], f"qmd {name}", rest, invocation)


def _flags_to_expect(argv: list[str]) -> dict[str, bool]:
    """Only the commands know whether a flag of theirs takes a value. They are loaded if one stands before its own."""
    places = word_places(argv, COMMON_FLAGS)
    if not places or not Split(argv[: places[0]], COMMON_FLAGS).unknown:
        return COMMON_FLAGS
    from qmd.cli.typer_bridge import commands_in, flags_of

    known = dict(COMMON_FLAGS)
    for module in _MODULES:
        known |= flags_of(commands_in(module))
    return known


def _update_plainly(argv: list[str], invocation: Invocation) -> int | None:
    split = Split(argv, {"--index": True})
    if split.unknown or split.lacks_value or split.words:
        return None
    from qmd.cli.plain.update import run_update

    invocation.index_name = dict(split.flags).get("--index")
    return run_update(invocation)


def _is_a_plain_question(split: Split) -> bool:
    may_hold_another_flag = any(word.startswith("-") and word[2:].isdecimal() for word in split.words)  # such as -C5
    return bool(split.words) and not (split.unknown or split.lacks_value or may_hold_another_flag)


def _values(split: Split, *names: str) -> list[str]:
    return [value for flag, value in split.flags if flag in names and value is not None]


def _search_plainly(argv: list[str], invocation: Invocation) -> int | None:
    split = Split(argv, _PLAIN_SEARCH_FLAGS)
    flags = dict(split.flags)
    limit = flags.get("-n") or "0"
    if not _is_a_plain_question(split) or not limit.isdecimal():
        return None
    from qmd.cli.plain.search import run_search
    from qmd.search_options import QueryOptions

    invocation.index_name = flags.get("--index")
    format_name = "json" if "--json" in flags else "cli"
    options: QueryOptions = {
        "limit": int(limit),
        "collections": _values(split, "-c", "--collection"),
        "paths": _values(split, "--path"),
        "reveal": "--reveal" in flags,
    }
    run_search(invocation, "keyword", split.words, options, format_name)
    return 0


def _recall_plainly(argv: list[str], invocation: Invocation) -> int | None:
    split = Split(argv, _PLAIN_RECALL_FLAGS)
    if not _is_a_plain_question(split):
        return None
    from qmd.cli.plain.memory_search import run_memory_search

    flags = dict(split.flags)
    invocation.index_name = flags.get("--index")
    text = " ".join(split.words)
    also = _values(split, "--also")
    run_memory_search(invocation, text, {"also": also}, json="--json" in flags, with_text="--with-text" in flags)
    return 0


_PLAIN_COMMANDS = {"search": _search_plainly, "memory_search": _recall_plainly, "update": _update_plainly}
"""Importing Typer takes longer than a keyword search, so the commonest calls go without it. None leaves one to it."""
