"""An edit that is refused since it could be meant in several ways, and the commands that would leave no doubt."""

import re
import shlex
from typing import NamedTuple

from indexer.errors import QmdError
from qmd.config.location import DEFAULT_INDEX
from qmd.memory.editing.wording import Span


class Offer(NamedTuple):
    """How the request could be put. What is None stays as it was given."""

    purpose: str
    words: Span | None = None
    text: str | None = None
    whole: bool | None = None


class DoubtError(QmdError):
    def __init__(self, reason: str, *offers: Offer) -> None:
        """Of the offers with one purpose, the first that works is shown."""
        super().__init__(reason)
        self.offers = offers


def _quoted(argument: str) -> str:
    if "'" in argument and not re.search(r'["$`\\!]', argument):
        return f'"{argument}"'  # which an MCP caller can read too
    return shlex.quote(argument)


def command(index: str | None, verb: str, arguments: list[str], options: dict[str, str | bool]) -> str:
    """A line for a shell. What starts with a dash must not pass for an option."""
    flags = [] if index is None or index == DEFAULT_INDEX else ["--index", _quoted(index)]
    for name, value in options.items():
        if isinstance(value, str):
            flags.append(f"--{name}{'=' if value.startswith('-') else ' '}{_quoted(value)}")
        elif value:
            flags.append(f"--{name}")
    quoted = list(map(_quoted, arguments))
    has_a_dash = any(each.startswith("-") and each != "-" for each in arguments)
    return " ".join(["  qmd memory", verb, *([*flags, "--", *quoted] if has_a_dash else [*quoted, *flags])])
