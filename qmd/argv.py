"""Telling flags from words, so that flags may stand anywhere and a query may start with `-`; and reading their values.

The launcher uses this module before it loads a command, so it imports nothing.
"""

GLOBAL_FLAGS = {
    "--index": True, "--deadline": True, "--no-gpu": False,
    "-h": False, "--help": False, "-v": False, "--version": False, "--skill": False,
}  # fmt: skip
"""The flags of every command, and whether each takes a value."""

PEER_FLAGS = {
    **dict.fromkeys(
        ("-n", "-c", "--collection", "--min-score", "--format", "-C", "--candidate-limit", "--intent", "-l", "--from",
         "--max-bytes", "--name", "--mask", "--glob", "--chunk-strategy", "--max-docs-per-batch", "--max-batch-mb",
         "--timeout", "--port", "--host", "--context"),
        True,
    ),
    **dict.fromkeys(
        ("--all", "--full", "--json", "--csv", "--md", "--xml", "--files", "--explain", "--no-rerank", "--line-numbers",
         "--no-line-numbers", "--full-path", "-f", "--force", "--pull", "--refresh", "--progress", "--dry-run",
         "--http", "--daemon", "--global", "--yes"),
        False,
    ),
}  # fmt: skip
"""tobi/qmd takes any of its flags with any command, so scripts may pass one where it means nothing."""

COMMON_FLAGS = {**PEER_FLAGS, **GLOBAL_FLAGS, "--also": True}
"""The flags that are known without loading a command. `--also` takes any text, which must never be read as a flag."""
_LONGEST_DEADLINE = 1e6


class Split:
    """Arguments, sorted into flags and words. `known` says of each flag whether it takes a value."""

    def __init__(self, argv: list[str], known: dict[str, bool] = COMMON_FLAGS) -> None:
        self.flags: list[tuple[str, str | None]] = []
        self.unknown: list[str] = []
        self.word_places: list[int] = []
        rest = iter(enumerate(argv))
        for place, argument in rest:
            name, equals, value = argument.partition("=")
            if argument == "--":
                self.word_places += [later for later, _ in rest]
            elif argument in known:
                self.flags.append((argument, next(rest, (0, None))[1] if known[argument] else None))
            elif equals and name.startswith("--") and known.get(name):
                self.flags.append((name, value))
            elif known.get(argument[:2]) and argument[2:].isdecimal():  # as in -n5
                self.flags.append((argument[:2], argument[2:]))
            elif _looks_like_a_flag(argument):
                self.unknown.append(argument)
            else:
                self.word_places.append(place)
        self.words = [argv[place] for place in self.word_places]
        self.lacks_value = next((flag for flag, value in self.flags if known[flag] and value is None), None)

    def has(self, *flags: str) -> bool:
        return any(flag in flags for flag, _ in self.flags)

    def value(self, flag: str) -> str | None:
        return dict(self.flags).get(flag)


def _looks_like_a_flag(argument: str) -> bool:
    """True of `-x` and `--dry-run`, but not of `-redis` or `-- why`, which may be part of a query."""
    if argument.startswith("--"):
        name = argument[2:].partition("=")[0]
        return name[:1].isalpha() and name.isascii() and name.replace("-", "").isalnum()
    return len(argument) == 2 and argument[0] == "-" and argument.isascii() and argument[1].isalpha()


def command_words(argv: list[str], names: frozenset[str] = frozenset()) -> list[str]:
    """Guess the command and its subcommand, without loading any command to learn its flags.

    An unknown flag is taken to have a value, unless one of the `names` that the caller is looking for follows it.
    """
    guessed = {
        flag: following not in names
        for flag, following in zip(argv, [*argv[1:], ""], strict=False)
        if _looks_like_a_flag(flag) and "=" not in flag
    }
    return Split(argv, guessed | COMMON_FLAGS).words[:2]


def is_on(switch: str, *, default: bool) -> bool:
    value = switch.strip().lower()
    return value not in ("0", "false", "no", "off") if value else default


def deadline_in(text: str) -> float | None:
    """The seconds of a deadline, or None for 0 and for no text. Raises `ValueError` with a message for the user."""
    try:
        seconds = float(text or 0)
    except ValueError:
        seconds = -1
    if not 0 <= seconds < _LONGEST_DEADLINE:
        raise ValueError(f"the deadline must be a number of seconds, not '{text}'")
    return seconds or None
