"""Telling flags from words, so that flags may stand anywhere and a query may start with `-`. Imports nothing."""

GLOBAL_FLAGS = {
    "--index": True, "--deadline": True, "--no-gpu": False,
    "-h": False, "--help": False, "-v": False, "--version": False, "--skill": False,
}  # fmt: skip
"""Each flag, and whether it takes a value."""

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
"""`--also` takes any text, which must never be read as a command or a flag."""


def word_places(argv: list[str], known: dict[str, bool]) -> list[int]:
    """Where the words stand that are neither flags nor their values. The first is a command."""
    places: list[int] = []
    place = 0
    while place < len(argv):
        if argv[place] == "--":
            return [*places, *range(place + 1, len(argv))]
        if not argv[place].startswith("-"):
            places.append(place)
        if known.get(argv[place]):
            place += 1
        place += 1
    return places


def command_words(argv: list[str], names: frozenset[str] = frozenset()) -> list[str]:
    """A guess at the command and its subcommand, for a caller that cannot afford to load the commands' own flags.

    Such a flag is taken to have a value, unless one of the `names` that the caller is looking for follows it.
    """
    guessed = {
        word: after not in names for word, after in zip(argv, [*argv[1:], ""], strict=False) if _is_bare_flag(word)
    }
    return [argv[place] for place in word_places(argv, {**guessed, **COMMON_FLAGS})[:2]]


def option_value(argv: list[str], flag: str) -> str | None:
    return dict(Split(argv, {flag: True}).flags).get(flag)


def _is_bare_flag(word: str) -> bool:
    return _looks_like_a_flag(word) and "=" not in word


def _looks_like_a_flag(word: str) -> bool:
    if word.startswith("--"):
        name = word[2:].partition("=")[0]
        return name[:1].isalpha() and name.isascii() and name.replace("-", "").isalnum()
    return len(word) == 2 and word[0] == "-" and word.isascii() and word[1].isalpha()


class Split:
    def __init__(self, argv: list[str], known: dict[str, bool]) -> None:
        self.flags: list[tuple[str, str | None]] = []
        self.words: list[str] = []
        self.unknown: list[str] = []
        self.lacks_value: str | None = None
        rest = iter(argv)
        for word in rest:
            name, equals, value = word.partition("=")
            if word == "--":
                self.words += rest
            elif known.get(word):
                following = next(rest, None)
                if following is None:
                    self.lacks_value = word
                self.flags.append((word, following))
            elif word in known:
                self.flags.append((word, None))
            elif equals and name.startswith("--") and known.get(name):
                self.flags.append((name, value))
            elif known.get(word[:2]) and word[2:].isdecimal():
                self.flags.append((word[:2], word[2:]))
            elif _looks_like_a_flag(word):
                self.unknown.append(word)
            else:
                self.words.append(word)
